/* The test of clock_loops.h for a processor that cannot count. CPU time stands in for the amount of
 * work: the benchmark is stopped for most of the time and shown a fast clock of CPU time, and only
 * one that runs by the clock then uses less. It fails, since it takes a count to judge one round.
 */
#pragma once

#include "bench/run/suite_run.h"

/** Call it after all measures. */
void rk_slowed_runs_test(RkSuiteRun *run);
