/* Giving both sides of a check the same work: the files that a benchmark's command names. */
#pragma once

#include "bench/workspace/workspace.h"

/** After both builds, copies from the working tree what neither build made and a side lacks: what
 * git ignores, and what is newer than the revision. A built program's data is the working tree's on
 * both sides. `notes` say what was done. */
bool rk_supply_files(const RkSite sites[2], const RkSuite *suite, const RkBenchmark *benchmark,
                     GPtrArray *notes, GError **error);
