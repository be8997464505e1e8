/* `reckon bench`: one side, in the user's own folder. */
#include "bench/run/benchmarks.h"
#include "bench/workspace/build.h"

static char *owner_of(const RkRunPlan *plan, const char *root)
{
    if (!plan->suite_path)
        return g_strdup(RK_OWNER_COMMAND);
    g_autofree char *file = g_path_get_basename(plan->suite_path);
    g_autofree char *path = g_build_filename(plan->suite->folder, file, NULL);
    return g_strdup(rk_path_below(root, path));
}

bool rk_bench(const RkRunPlan *plan, const char *folder, GError **error)
{
    g_auto(RkRepository) repository = {0};
    const char *root = rk_repository_find(&repository, plan->suite->folder, NULL)
                           ? repository.root
                           : plan->suite->folder;
    g_auto(RkSuiteRun) run = rk_suite_run(plan, 1, error);
    RkSide *side = run.sides;
    run.owner = owner_of(plan, root);
    side->workspace = rk_workspace_in_place(plan->suite, root);
    side->staging = rk_staging_new(folder, run.owner, run.names, error);
    if (!side->staging)
        return false;
    if (plan->suite->build && run.names->len) {
        rk_suite_run_show(&run, NULL, "building");
        if (!rk_build_in_place(side->workspace, plan->suite->build, &side->build, error))
            return false;
    }
    return rk_run_benchmarks(&run) &&
           rk_staging_commit(side->staging, plan->is_whole_suite ? plan->names : NULL, error);
}
