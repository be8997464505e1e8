/* What a larger environment or a longer path costs a program before any of its own code runs. */
#pragma once

#include "analysis/diff/diff.h"
#include "profile/runtime.h"

/** The most that this could explain of a change in `metric`, with its sign. */
double rk_start_up_bound(const RkProfile *old, const RkProfile *new, const char *metric);

/** How much of a diff's change to put down to it: no more than the bound, and nothing in the
 * user's own source. */
double rk_start_up_change(const RkDiff *diff, double bound);

bool rk_is_own_source(RkRuntimeTest *test, const RkDiff *diff, const RkDiffRow *row);
