/* What the project's own programs say of their build. */
#pragma once

#include "bench/run/suite_run.h"

/** Names the compilers of those that the traced run loaded in the side's result, notes a lack
 * of debug information, and in the user's own folder looks for a source that is newer. */
void rk_inspect_programs(RkSide *side);
