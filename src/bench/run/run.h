/* One run of a benchmark at one site, under a recorder or plain. */
#pragma once

#include "bench/workspace/workspace.h"

/* No program or library from the checkout ran. */
#define RK_FACT_NO_OWN_CODE "no_own_code"

typedef struct {
    const RkSite *site;
    const RkSuite *suite;
    const RkBenchmark *benchmark;
    const char *input; /* Absolute, or NULL. */
    RkMeasure measure;
    const char *option; /* A further one for the recorder. May be NULL. */
    unsigned number;    /* From 1, or RK_DETAIL_RUN. */
    double time_limit_s;
} RkRunRequest;

/** Sets `run` if it went well, and has saved its profile then; `outcome` says otherwise. The
 * profile names the working tree's paths, not the checkout's. Fails as rk_job_run() does. */
bool rk_run_benchmark(const RkRunRequest *request, RkRun *run, RkOutcome *outcome, GError **error);
