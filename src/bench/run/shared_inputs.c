#include "bench/run/shared_inputs.h"

#include "bench/run/run.h"
#include "bench/workspace/file_kinds.h"

static void supply(RkSuiteRun *run, const char *word, bool runs_built_program)
{
    const RkWorkspace *old = run->sides[RK_OLD].workspace;
    const RkWorkspace *new = run->sides[RK_NEW].workspace;
    g_autofree char *old_path = rk_workspace_path(old, run->benchmark, word);
    g_autofree char *new_path = rk_workspace_path(new, run->benchmark, word);
    const char *name = rk_workspace_name(new, new_path);
    if (!name || *run->error || rk_is_compiled(new_path))
        return;
    GPtrArray *notes = run->sides[RK_NEW].result->notes;
    g_autofree char *original = rk_mirror_original(&new->mirror, name);
    bool is_ignored = !rk_path_exists(new_path) && !rk_path_exists(old_path) &&
                      rk_path_exists(original) && !rk_is_compiled(original);
    bool is_new = !rk_path_exists(old_path) && rk_checkout_has(new->checkout, name);
    bool has_changed =
        runs_built_program && rk_checkout_digest(new->checkout, name) &&
        rk_checkout_digest(old->checkout, name) != rk_checkout_digest(new->checkout, name);
    if (is_ignored && !rk_folder_copy(original, new->checkout->files, name, run->error))
        return;
    if (is_ignored || is_new)
        rk_add_note(notes, "both sides were given the working tree's %s", word);
    else if (has_changed)
        rk_add_note(notes, "%s has changed; both sides were given the new one", word);
    if (is_ignored || is_new || has_changed)
        rk_folder_copy(new_path, old->checkout->files, name, run->error);
}

static bool allow(G_GNUC_UNUSED void *data, G_GNUC_UNUSED const RkTraceEvent *event)
{
    return true;
}

void rk_share_inputs(RkSuiteRun *run)
{
    const RkBenchmark *benchmark = run->benchmark;
    if (!benchmark->command)
        return;
    g_auto(GStrv) words = g_strsplit_set(benchmark->command, " \t'\"=<>|;&()", -1);
    g_autofree char *program = rk_workspace_path(run->sides[RK_NEW].workspace, benchmark, words[0]);
    supply(run, ".", false);
    if (benchmark->input)
        supply(run, benchmark->input, false);
    for (char **word = words; *word; word++)
        supply(run, *word, rk_is_compiled(program));
    for (RkSideId id = RK_OLD; id <= RK_NEW && run->plan->suite->is_traced && rk_can_go_on(run);
         id++) {
        g_auto(RkOutcome) outcome = {0};
        RkJob job = {.time_limit_s = 1, .observer = {allow}};
        if (rk_run_command(run, &run->sides[id], job, &outcome) && outcome.failure)
            rk_side_fail(run, &run->sides[id], "run 1", &outcome);
    }
}
