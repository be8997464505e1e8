/* A second build of a side, in which every function starts at a boundary. A function that has only
 * moved then lies alike on both sides.
 *
 * No variable reaches the flags of every build system, so the compilers on PATH are wrapped. The
 * build has a copy of its own beside the side's, and is kept as that is. */
#pragma once

#include "bench/workspace/workspace.h"

/** Returns whether it has built. Sets `*aligned` in any case, unless there is an error. */
bool rk_aligned_build(const RkWorkspace *side, const char *command, bool is_fresh,
                      RkWorkspace **aligned, GError **error);
