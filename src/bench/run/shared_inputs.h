/* Giving both sides of a check the same work. */
#pragma once

#include "bench/run/suite_run.h"

/** After both builds, copies from the working tree the files that the command names and a side
 * lacks, and then makes a traced run of each side. Notes say what was done. */
void rk_share_inputs(RkSuiteRun *run);
