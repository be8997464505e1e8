/* Benchmarks whose amount of work depends on the clock. Made slower, they do less in the same time,
 * which would pass for an improvement.
 *
 * The test is to count a benchmark once more while slowing it down: only then does its count fall.
 * If it does, one round takes the place of the counted runs, or else the benchmark fails. A program
 * that has not looked at the time is never tested, and others only if the verdict could be wrong.
 * On a processor that cannot count, slowed_runs.h has the test. */
#pragma once

#include "bench/run/suite_run.h"

/** Call it before all measures. It tests a benchmark that is timed and not counted. */
void rk_clock_loops_test_uncounted(RkSuiteRun *run);

/** Call it after the first counted runs. */
void rk_clock_loops_test_counted(RkSuiteRun *run);

/** Call it after all measures. A loop that doubles its rounds can stop at the same step in the
 * counted runs of both sides, and at different ones in their timed runs. */
void rk_clock_loops_test_late(RkSuiteRun *run);
