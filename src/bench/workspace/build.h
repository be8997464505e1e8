/* Building a side. Each fails only as rk_job_run() does; the build's own failure is in `outcome`.
 */
#pragma once

#include "bench/workspace/workspace.h"

bool rk_build_in_place(const RkWorkspace *workspace, const char *command, RkOutcome *outcome,
                       GError **error);

/** `command` may be NULL. */
bool rk_build_checkout(RkWorkspace *workspace, const char *command, RkOutcome *outcome,
                       GError **error);
