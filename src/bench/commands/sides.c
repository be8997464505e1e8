#include "bench/commands/sides.h"

#include "base/fd.h"
#include "base/units.h"
#include "bench/commands/benchmarks.h"
#include "bench/launchers/build_commands.h"
#include "bench/results/changed_files.h"
#include "bench/results/comparison.h"
#include "bench/workspace/build.h"
#include "bench/workspace/build_cache.h"
#include "bench/workspace/checkpoint.h"

#include <string.h>
#include <sys/file.h>

/* The names have the same length, since the length of a program's path changes its instruction
 * count and its memory layout. */
static const char *const side_names[] = {[RK_OLD] = "old", [RK_NEW] = "new"};

bool rk_sides_find_repository(RkRepository *repository, const RkSuite *suite, const char *command,
                              GError **error)
{
    if (!rk_repository_find(repository, NULL, error)) {
        /* For a repository that it does not trust, git's own message says what to do. */
        if (!strstr((*error)->message, "safe.directory"))
            g_prefix_error(error,
                           "`reckon %s` works in a git repository; elsewhere, use `reckon "
                           "bench` and `reckon gate`. ",
                           command);
        return false;
    }
    return rk_path_below(repository->root, suite->folder) ||
           rk_fail(error, RK_ERROR_USAGE,
                   "the suite's folder %s is outside the repository, so both sides would be built "
                   "there",
                   suite->folder);
}

/* A side that is alone uses the new side's copy. */
static const char *name_of(const RkSuiteRun *run, unsigned id)
{
    return side_names[id + 2 - run->side_count];
}

static bool stage(RkSuiteRun *run, const char *folder)
{
    for (unsigned id = 0; id < run->side_count; id++) {
        g_autofree char *path = g_build_filename(folder, name_of(run, id), NULL);
        run->sides[id].staging = rk_staging_new(path, run->owner, run->error);
        if (!run->sides[id].staging)
            return false;
    }
    return true;
}

static bool check_out(RkSuiteRun *run, const RkRepository *repository, const RkBuildCache *cache,
                      const RkSources *current, RkSources *const *sources)
{
    for (unsigned id = 0; id < run->side_count; id++) {
        RkCheckout *checkout = rk_checkout_open(cache->slot, name_of(run, id), repository->root,
                                                sources[id], run->error);
        if (!checkout)
            return false;
        run->sides[id].workspace =
            rk_workspace_new(run->plan->suite, repository, current, checkout);
        rk_checkpoint_remove_all(checkout);
        if (!rk_checkout_update(checkout, run->error))
            return false;
        const RkSourceRepository *top = sources[id]->repositories->pdata[0];
        run->sides[id].origin.commit = g_strdup(top->commit);
        run->sides[id].origin.sources =
            g_strdup_printf("%016" G_GINT64_MODIFIER "x", rk_checkout_whole_digest(checkout));
    }
    run->changes = rk_checkout_changes(run->sides[RK_OLD].workspace->checkout,
                                       rk_suite_run_new_side(run)->workspace->checkout);
    for (RkSide *side = run->sides; side < run->sides + run->side_count; side++) {
        const RkPathMap *path_map = &side->workspace->path_map;
        side->origin.root = g_strdup(repository->root);
        rk_origin_note_changes(&side->origin, run->changes, path_map->prefix, path_map->tree);
    }
    return true;
}

static void load_own_suite(RkSuiteRun *run, RkSide *side)
{
    g_autofree char *name = g_path_get_basename(run->plan->suite_path);
    g_autofree char *path = rk_workspace_path(side->workspace, NULL, name);
    g_autoptr(GError) error = NULL;
    if (rk_path_exists(path))
        side->suite = rk_suite_load(path, &error);
    /* The change adds the suite, so all its benchmarks are new. */
    else if (g_hash_table_contains(run->changes, rk_workspace_name(side->workspace, path)))
        side->suite = rk_suite_new(run->plan->suite->folder);
    if (error)
        side->suite_error = g_strdup(error->message + strlen(path) - strlen(name));
}

static char *describe_build(const RkSide *side, int64_t duration_ns)
{
    const RkBuildReport *report = &side->build;
    g_autofree char *duration = rk_format_duration(duration_ns);
    if (report->rebuild_reason)
        return g_strdup_printf("%s in %s, from nothing: %s", side->label, duration,
                               report->rebuild_reason);
    if (report->was_current)
        return g_strdup_printf("%s earlier, and nothing has changed", side->label);
    return g_strdup_printf("%s in %s, with %u files kept", side->label, duration,
                           report->kept_files);
}

static bool build(RkSuiteRun *run, RkSide *side, const char *own_command)
{
    rk_suite_run_show(run, side, "building");
    side->is_built = true;
    side->origin.build = g_strdup(own_command);
    side->build_command = rk_build_commands_join(own_command, run->plan->suite, side->suite);
    const char *command = side->build_command;
    int64_t start_ns = rk_now_ns();
    const RkBuildReport *report = &side->build;
    if (!rk_build_checkout(side->workspace, command, run->plan->is_fresh, &side->build, run->error))
        return false;
    g_autofree char *text = describe_build(side, rk_now_ns() - start_ns);
    if (command && !report->outcome.failure)
        run->plan->progress.built(run->plan->progress.data, text);
    return true;
}

/* A commit is built with the command in its own suite, since that command may be the change. */
static const char *build_command_of(RkSuiteRun *run, RkSide *side)
{
    const RkRunPlan *plan = run->plan;
    if (plan->suite_path)
        load_own_suite(run, side);
    bool has_own = side->suite && side->suite->benchmarks->len && !plan->has_own_build;
    return has_own ? side->suite->build : plan->suite->build;
}

static bool build_all(RkSuiteRun *run, bool is_working_tree)
{
    const RkRunPlan *plan = run->plan;
    RkSide *old = run->sides;
    RkSide *new = rk_suite_run_new_side(run);
    const char *old_command = old == new ? NULL : build_command_of(run, old);
    return build(run, new, is_working_tree ? plan->suite->build : build_command_of(run, new)) &&
           (old == new || new->build.outcome.failure ||
            build(run, old, plan->old_build ? plan->old_build : old_command));
}

static bool judge(RkSuiteRun *run, const char *folder, RkGate *gate)
{
    /* Another check may be committing its results to the same folder. */
    rk_autofd int lock = open(folder, O_RDONLY | O_CLOEXEC);
    flock(lock, LOCK_EX);
    g_autofree char *old = g_build_filename(folder, side_names[RK_OLD], NULL);
    g_autofree char *new = g_build_filename(folder, side_names[RK_NEW], NULL);
    RkGateInput input = {.paths = {old, new}, .names = run->names};
    for (RkSideId id = RK_OLD; id <= RK_NEW; id++) {
        if (!rk_staging_commit(run->sides[id].staging, run->names, run->error))
            return false;
        input.source_folders[id] = run->sides[id].workspace->path_map.tree;
    }
    return rk_gate_read(gate, &input, run->error);
}

char *rk_sides_default_folder(const RkRepository *repository)
{
    g_autofree char *here = rk_path_resolve(".", true);
    const char *near = rk_path_below(here, repository->git_folder);
    return g_build_filename(near && *near ? near : repository->git_folder, "reckon", NULL);
}

bool rk_sides_run(RkSuiteRun *run, const RkSidesRequest *request)
{
    g_autoptr(RkBuildCache) cache =
        rk_build_cache_open(request->repository->root, run->plan->suite->folder, run->error);
    run->owner = g_strdup(RK_OWNER_CHECK);
    run->check_id = g_uuid_string_random();
    rk_suite_run_show(run, NULL, "copying the sources");
    if (!cache || !stage(run, request->folder) ||
        !check_out(run, request->repository, cache, request->current, request->sources))
        return false;
    bool is_done = build_all(run, request->sources[run->side_count - 1] == request->current) &&
                   rk_benchmarks_run(run) &&
                   (!request->gate || judge(run, request->folder, request->gate));
    for (const RkSide *side = run->sides; side < run->sides + run->side_count; side++) {
        if (side->is_built)
            rk_build_tidy(side->workspace);
        if (side->aligned)
            rk_build_tidy(side->aligned);
    }
    return is_done;
}
