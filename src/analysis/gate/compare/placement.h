/* Telling a real change in time from one that only comes from code placement, that is, from the
 * addresses at which the linker has put the code.
 *
 * Moving code by a few bytes can change a program's time by a third. Placement is taken to be the
 * cause only if every test points to it: the difference is CPU time; it lies in code that is the
 * same and ran as often; simulated caches and branches do not explain it; and it is gone under the
 * translator, which lays the code out anew.
 *
 * A processor without the translator cannot tell how often code ran. There the samples must show
 * the difference in code that is the same, and all of it must be gone once both sides have been
 * built again with aligned functions. */
#pragma once

#include "analysis/gate/verdict/finding.h"

/** Whether the traced runs show that both sides are the same program. */
bool rk_results_are_identical(RkResult *const results[2]);

/** Sets `time_cause` and `wanted` of a finding on wall time. If a test lacks the runs that it
 * needs, the cause is not placement, and `wanted` is the measure to run next; RK_MEASURE_TIME there
 * means its detail run. Otherwise `wanted` is RK_NO_MEASURE. */
void rk_placement_find_cause(RkResult *const results[2], RkFinding *clock);

/** Whether much of the difference between `times_ns` is CPU time, as opposed to waiting or the use
 * of more or fewer processors. */
bool rk_placement_is_cpu_time(RkResult *const results[2], const double times_ns[2]);

/** Sets `cpu_ns` to each side's estimated CPU time. */
void rk_placement_find_cpu_times(RkResult *const results[2], double cpu_ns[2]);

/** Each run's wall time, or its CPU time. The caller frees the array. */
double *rk_series_times(const RkSeries *series, bool is_cpu);
