/* Notes that go with a verdict. Each function adds to the gate's notes if it has something to
 * say. */
#pragma once

#include "analysis/gate/compare/run_table.h"
#include "analysis/gate/verdict/gate.h"

/** Reasons to doubt a benchmark's finding `whole`, which was made from `table`. */
void rk_notes_add_caveats(RkGate *gate, const RkFinding *whole, const RkRunTable *table,
                          RkMeasure measure, bool is_interleaved);

/** Growth in a metric without a threshold, so that "no change" does not hide a leak or churn. */
void rk_notes_add_unjudged_growth(RkGate *gate, const char *benchmark, const RkProfile *old,
                                  const RkProfile *new, const char *metric);

/** Thresholds that the user has set for metrics that were not recorded. The benchmark's findings
 * start at `first_finding`. */
void rk_notes_add_unused_thresholds(RkGate *gate, const RkResult *new, guint first_finding);

/** For a metric that has a `setting`, "threshold" or "limit", and that the result lacks. */
void rk_notes_add_unrecorded(RkGate *gate, const RkResult *result, const char *metric,
                             const char *setting);
