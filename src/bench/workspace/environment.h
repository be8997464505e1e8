/* The variables of a build or a benchmark. In a checkout, those that lead into the working tree are
 * turned to the copy. */
#pragma once

#include "bench/workspace/workspace.h"

/** The name, in a checkout's home, of the build's TMPDIR. */
#define RK_BUILD_TMPDIR "tmp"

/** `benchmark` is NULL for the build. */
GStrv rk_workspace_environment(const RkWorkspace *workspace, const RkBenchmark *benchmark);

/** Lets each variable lead to the working tree again whose turned path lacked one of the `missed`
 * names: it names a tool that git ignores. Returns whether there was any. */
bool rk_workspace_keep_tools(const RkWorkspace *workspace, const GPtrArray *missed);
