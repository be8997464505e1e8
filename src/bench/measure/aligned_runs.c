#include "bench/measure/aligned_runs.h"

#include "base/units.h"
#include "bench/measure/series.h"
#include "bench/same_work/programs.h"
#include "bench/workspace/aligned_build.h"

/* The folder in a checkout's home that has its own programs meanwhile. */
#define ASIDE "aside"

static bool build(RkSuiteRun *run, RkSide *side)
{
    if (side->aligned || !side->build_command)
        return side->is_aligned;
    rk_suite_run_show(run, side, "building with aligned functions");
    int64_t start_ns = rk_now_ns();
    side->is_aligned = rk_aligned_build(side->workspace, side->build_command, run->plan->is_fresh,
                                        &side->aligned, run->error);
    g_autofree char *duration = rk_format_duration(rk_now_ns() - start_ns);
    g_autofree char *text = g_strdup_printf(
        "%s again in %s, with aligned functions, to test for placement", side->label, duration);
    if (side->is_aligned)
        run->plan->progress.built(run->plan->progress.data, text);
    return side->is_aligned;
}

/* Adds to `names` those of the programs and libraries that it has replaced. */
static bool replace_programs(const RkSuiteRun *run, const RkSide *side, GPtrArray *names)
{
    const RkCheckout *checkout = side->workspace->checkout;
    for (guint i = 0; i < side->uses->files->len; i++) {
        const RkFileUse *use = side->uses->files->pdata[i];
        const char *name = rk_workspace_name(side->workspace, use->path);
        if (!name || !(use->flags & RK_USE_LOADED) || (use->flags & RK_USE_WRITTEN) ||
            !g_hash_table_contains(side->workspace->graph->products, use->path))
            continue;
        g_autofree char *aligned = rk_folder_path(side->aligned->checkout->files, name);
        if (!rk_path_exists(aligned) || rk_programs_have_same_layout(use->path, aligned))
            continue;
        g_autofree char *aside = g_build_filename(ASIDE, name, NULL);
        if (!rk_folder_move(checkout->files, name, checkout->home, aside, run->error))
            return false;
        g_ptr_array_add(names, (char *)name);
        if (!rk_folder_copy(aligned, checkout->files, name, run->error))
            return false;
    }
    return names->len > 0;
}

static void put_back(const RkSuiteRun *run, const RkSide *side, const GPtrArray *names)
{
    const RkCheckout *checkout = side->workspace->checkout;
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *aside = g_build_filename(ASIDE, names->pdata[i], NULL);
        rk_folder_move(checkout->home, aside, checkout->files, names->pdata[i],
                       *run->error ? NULL : run->error);
    }
    rk_folder_remove(checkout->home, ASIDE);
}

bool rk_aligned_runs_add(RkSuiteRun *run)
{
    RkSide *old = &run->sides[RK_OLD];
    RkSide *new = &run->sides[RK_NEW];
    /* Only a traced run shows which programs to replace, and Go's compiler cannot be asked. */
    if (!new->uses || new->runs_go || !build(run, new) || !build(run, old))
        return false;
    g_autoptr(GPtrArray) of_old = g_ptr_array_new();
    g_autoptr(GPtrArray) of_new = g_ptr_array_new();
    bool is_made = replace_programs(run, old, of_old) && replace_programs(run, new, of_new) &&
                   rk_series_extend(run, rk_series_of(run, RK_NEW)->runs->len + 1);
    put_back(run, old, of_old);
    put_back(run, new, of_new);
    return is_made && !*run->error;
}
