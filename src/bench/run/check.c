/* `reckon check`: two sides, each in a checkout. */
#include "base/fd.h"
#include "bench/results/comparison.h"
#include "bench/run/benchmarks.h"
#include "bench/workspace/build.h"
#include "bench/workspace/cache.h"

#include <string.h>
#include <sys/file.h>

/* They have one length, because a program's path changes its count and its layout. */
static const char *const side_names[] = {[RK_OLD] = "old", [RK_NEW] = "new"};

static bool find_repository(RkRepository *repository, const RkSuite *suite, GError **error)
{
    if (!rk_repository_find(repository, NULL, error)) {
        g_prefix_error(error, "`reckon check` works in a git repository; elsewhere, use `reckon "
                              "bench` and `reckon gate`. ");
        return false;
    }
    return rk_path_below(repository->root, suite->folder) ||
           rk_fail(error, RK_ERROR_USAGE,
                   "the suite's folder %s is outside the repository, so both sides would be built "
                   "there",
                   suite->folder);
}

static bool stage(RkSuiteRun *run, const char *folder)
{
    for (RkSideId id = RK_OLD; id <= RK_NEW; id++) {
        g_autofree char *path = g_build_filename(folder, side_names[id], NULL);
        run->sides[id].staging = rk_staging_new(path, run->owner, run->names, run->error);
        if (!run->sides[id].staging)
            return false;
    }
    return true;
}

static bool check_out(RkSuiteRun *run, const RkRepository *repository, const RkCache *cache,
                      RkSources *const sources[2])
{
    for (RkSideId id = RK_OLD; id <= RK_NEW; id++) {
        RkCheckout *checkout = rk_checkout_open(cache->place, side_names[id], repository->root,
                                                sources[id], run->error);
        if (!checkout)
            return false;
        run->sides[id].workspace = rk_workspace_new(run->plan->suite, repository, checkout);
        if (!rk_checkout_update(checkout, run->error))
            return false;
    }
    return true;
}

static void load_old_suite(RkSuiteRun *run)
{
    RkSide *old = &run->sides[RK_OLD];
    g_autofree char *name = g_path_get_basename(run->plan->suite_path);
    g_autofree char *path = rk_workspace_path(old->workspace, NULL, name);
    g_autoptr(GError) error = NULL;
    if (rk_path_exists(path))
        old->suite = rk_suite_load(path, &error);
    if (error)
        old->complaint = g_strdup(error->message + strlen(path) - strlen(name));
}

static bool build(RkSuiteRun *run, RkSide *side, const char *command)
{
    rk_suite_run_show(run, side, "building");
    return rk_build_checkout(side->workspace, command, &side->build, run->error);
}

/* Each side is built as its own files say, since that may be the change. */
static bool build_both(RkSuiteRun *run)
{
    const RkRunPlan *plan = run->plan;
    RkSide *old = &run->sides[RK_OLD];
    RkSide *new = &run->sides[RK_NEW];
    if (plan->suite_path)
        load_old_suite(run);
    const char *command =
        old->suite && !plan->has_own_build ? old->suite->build : plan->suite->build;
    return build(run, new, plan->suite->build) && (new->build.failure || build(run, old, command));
}

static bool judge(RkSuiteRun *run, const char *folder, RkGate *gate)
{
    /* Another check may be finishing too. */
    rk_autofd int lock = open(folder, O_RDONLY | O_CLOEXEC);
    flock(lock, LOCK_EX);
    g_autofree char *old = g_build_filename(folder, side_names[RK_OLD], NULL);
    g_autofree char *new = g_build_filename(folder, side_names[RK_NEW], NULL);
    RkGateInput input = {{old, new}, .names = run->names};
    for (RkSideId id = RK_OLD; id <= RK_NEW; id++) {
        if (!rk_staging_commit(run->sides[id].staging, run->names, run->error))
            return false;
        input.source_folders[id] = run->sides[id].workspace->mirror.tree;
    }
    return rk_gate_read(gate, &input, run->error);
}

bool rk_check(const RkRunPlan *plan, const char *revision, char **folder, RkGate *gate,
              GError **error)
{
    g_auto(RkRepository) repository = {0};
    g_autofree char *commit = find_repository(&repository, plan->suite, error)
                                  ? rk_repository_baseline(&repository, revision, error)
                                  : NULL;
    if (!commit)
        return false;
    if (!*folder) {
        g_autofree char *here = rk_path_resolve(".", true);
        const char *near = rk_path_below(here, repository.git_folder);
        *folder = g_build_filename(near && *near ? near : repository.git_folder, "reckon", NULL);
    }
    g_autofree char *results = g_canonicalize_filename(*folder, NULL);
    g_autofree char *excluded = rk_path_resolve(results, true);
    g_autoptr(RkSources) new = rk_sources_of_working_tree(
        &repository, commit, g_str_equal(excluded, repository.root) ? "/dev/null" : excluded,
        error);
    g_autoptr(RkSources) old = new ? rk_sources_of_commit(&repository, commit, new, error) : NULL;
    g_autoptr(RkCache) cache =
        old ? rk_cache_open(repository.root, plan->suite->folder, error) : NULL;
    if (!cache)
        return false;

    g_auto(RkSuiteRun) run = rk_suite_run(plan, 2, error);
    run.owner = g_strdup(RK_OWNER_CHECK);
    run.pairing = g_uuid_string_random();
    run.sides[RK_OLD].label = revision;
    run.sides[RK_NEW].label = "the working tree";
    rk_suite_run_show(&run, NULL, "copying the sources");
    return stage(&run, *folder) && check_out(&run, &repository, cache, (RkSources *[]){old, new}) &&
           build_both(&run) && rk_run_benchmarks(&run) && judge(&run, *folder, gate);
}
