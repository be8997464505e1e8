/* Showing a job more CPU time than it has used, as a slower processor would. To stop a job does
 * that only for the clock on the wall. No clock of CPU time is in the vDSO, so a tracer sees each
 * reading. */
#pragma once

#include "bench/system/job.h"

typedef struct RkFastCpuClock RkFastCpuClock;

/** Makes `job` a traced one, whose clocks and interval timers of CPU time run `factor` times as
 * fast. The result must outlive its run. */
RkFastCpuClock *rk_fast_cpu_clock_new(RkJob *job, unsigned factor);
void rk_fast_cpu_clock_free(RkFastCpuClock *clock);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RkFastCpuClock, rk_fast_cpu_clock_free)
