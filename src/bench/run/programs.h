/* What the project's own programs say of their build. */
#pragma once

#include "bench/run/suite_run.h"

/** Names the compilers of those that the traced run loaded in the side's result, and notes a lack
 * of debug information. */
void rk_inspect_programs(const RkSide *side);
