#include "bench/workspace/build.h"

#include "bench/workspace/environment.h"

static bool run_build(const RkWorkspace *workspace, const char *command, RkTraceObserver observer,
                      RkOutcome *outcome, GError **error)
{
    g_autofree char *own = rk_mirror_redirect(&workspace->mirror, command);
    RkJob job = {(char *[]){(char *)"/bin/sh", (char *)"-c", own, NULL},
                 .time_limit_s = workspace->suite->build_time_limit_s, .observer = observer};
    return rk_workspace_run(workspace, NULL, job, outcome, error);
}

bool rk_build_in_place(const RkWorkspace *workspace, const char *command, RkOutcome *outcome,
                       GError **error)
{
    return run_build(workspace, command, (RkTraceObserver){0}, outcome, error);
}

static bool allow(G_GNUC_UNUSED void *data, G_GNUC_UNUSED const RkTraceEvent *event)
{
    return true;
}

bool rk_build_checkout(RkWorkspace *workspace, const char *command, RkOutcome *outcome,
                       GError **error)
{
    RkCheckout *checkout = workspace->checkout;
    g_autofree char *folder = rk_mirror_name(&workspace->mirror, workspace->suite->folder);
    rk_folder_remove(checkout->home, RK_BUILD_TMPDIR);
    return rk_checkout_reset(checkout, error) && rk_folder_make(checkout->files, folder, error) &&
           rk_folder_make(checkout->home, RK_BUILD_TMPDIR, error) &&
           (!command || run_build(workspace, command,
                                  (RkTraceObserver){workspace->suite->is_traced ? allow : NULL},
                                  outcome, error));
}
