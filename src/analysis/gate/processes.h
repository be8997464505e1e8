/* The processes that the project has built, each by itself, so that a driver or a load generator
 * cannot dilute them. */
#pragma once

#include "analysis/gate/tally.h"

/** For the count or the time, a RkTallyRow for each program of the project's that both sides ran
 * beside other processes: its instructions, or its CPU time. */
GPtrArray *rk_tally_built_processes(RkResult *const results[2], RkMeasure measure);
