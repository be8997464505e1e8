/* From two results of a benchmark to findings. */
#pragma once

#include "analysis/gate/gate.h"

/** Either result may be NULL, where that side has none. */
void rk_gate_add_results(RkGate *gate, const char *name, RkResult *const results[2]);

/** Only one measure, which both have runs of. */
void rk_gate_add_measure(RkGate *gate, RkResult *const results[2], RkMeasure measure);

/** Whether every judged total is as good as the same in each of the side's runs. */
bool rk_series_repeats(const RkResult *result, RkMeasure measure);
