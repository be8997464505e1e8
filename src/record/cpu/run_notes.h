/* What a CPU profile says about its own run: the facts, and all that was not seen. */
#pragma once

#include "record/cpu/collector.h"
#include "record/cpu/recorder.h"

typedef struct {
    const RkCpuRequest *request;
    int rate_hz;
    int64_t duration_ns;
    int wait_status;
    RkSamplerReport report;
    const RkCpuTotals *totals;
} RkCpuRun;

void rk_describe_cpu_run(RkProfile *profile, const RkCpuRun *run);
