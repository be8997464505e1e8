/* A counted run's facts, and the notes on what the counts leave out or depend on. */
#pragma once

#include "record/count/run.h"

/** Sets `error` if the translator had to end a process. */
void rk_describe_count_run(RkProfile *profile, const RkCountRun *run, GError **error);
