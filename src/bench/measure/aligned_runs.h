/* Timing both sides in another layout, on a processor whose lack of a translator leaves no cheaper
 * one: each side's programs are replaced, for the run, by those of its aligned build. */
#pragma once

#include "bench/run/suite_run.h"

/** Adds one run to each side's series of the current measure, and builds first if need be. Returns
 * false if there is no other layout, or a run has failed. */
bool rk_aligned_runs_add(RkSuiteRun *run);
