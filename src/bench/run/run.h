/* One run of the benchmark in hand on one side, under a recorder or plain. */
#pragma once

#include "bench/run/suite_run.h"

/** Runs its command after the words in `job.argv`, which may be NULL. The time limit is the
 * benchmark's, times `job.time_limit_s`. Fails as rk_job_run() does. */
bool rk_run_command(RkSuiteRun *run, RkSide *side, RkJob job, RkOutcome *outcome);

/** Makes a run of the measure in hand, and stages its profile. `number` is from 1, or
 * RK_DETAIL_RUN. Returns whether it went well; `outcome` or the run's error says otherwise. */
bool rk_make_run(RkSuiteRun *run, RkSide *side, unsigned number, RkRun *made, RkOutcome *outcome);
