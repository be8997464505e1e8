/* Measuring one benchmark: as many runs as a verdict needs, at one site or at two in turns. */
#pragma once

#include "bench/workspace/workspace.h"

typedef struct {
    void (*show)(void *data, const char *activity);
    void *data;
} RkActivity;

typedef struct {
    const RkSuite *suite;
    const RkSite *sites; /* With two, the old one comes first. */
    unsigned site_count;
    const char *pairing;
    unsigned noisy_totals; /* In the whole suite. */
    RkActivity activity;
} RkCampaign;

/** Sets a result for each site, also where the build or a run failed. Fails itself only for an
 * interrupt or where the results cannot be written. */
bool rk_measure_benchmark(const RkCampaign *campaign, const RkBenchmark *benchmark,
                          RkResult **results, GError **error);
