/* What the reader of a verdict should know besides it. Each adds to the gate's notes, if there is
 * something to say. */
#pragma once

#include "analysis/gate/gate.h"
#include "analysis/gate/tally.h"

/** How far a benchmark's finding, which was made from `tally`, can be trusted. */
void rk_note_doubts(RkGate *gate, const RkFinding *whole, const RkTally *tally, RkMeasure measure,
                    bool are_paired);

/** Growth in a metric without a threshold, so that "no change" does not hide a leak or churn. */
void rk_note_unjudged_growth(RkGate *gate, const char *benchmark, const RkProfile *old,
                             const RkProfile *new, const char *metric);

/** Thresholds for metrics that none of the findings from `first_finding` on is of. */
void rk_note_idle_thresholds(RkGate *gate, const RkResult *new, guint first_finding);
