#include "bench/run/suite_run.h"

#include "base/fd.h"
#include "base/units.h"
#include "bench/results/comparison.h"
#include "bench/results/result_file.h"
#include "bench/results/results_folder.h"
#include "bench/run/repeats.h"
#include "bench/workspace/checkout.h"
#include "bench/workspace/files.h"
#include "bench/workspace/git.h"

#include <stdlib.h>
#include <string.h>
#include <sys/file.h>

typedef struct {
    const RkPlanOfRuns *plan;
    RkSite sites[2];
    unsigned site_count;
    char *folders[2]; /* For the results. */
    char *stagings[2];
    GPtrArray *mine; /* The names in this shard. */
    unsigned done;
    /* Of a check. */
    char *scratch;
    char *checkouts[2];
    RkSuite *old_suite;
    GError *old_suite_error;
} Work;

static Work work_for(const RkPlanOfRuns *plan, unsigned site_count)
{
    Work work = {plan, .site_count = site_count, .mine = g_ptr_array_new()};
    for (guint i = plan->shard - 1; i < plan->names->len; i += plan->shard_count)
        g_ptr_array_add(work.mine, plan->names->pdata[i]);
    return work;
}

static void work_clear(Work *work)
{
    for (unsigned id = 0; id < work->site_count; id++) {
        if (work->stagings[id]) {
            rk_remove_tree(work->stagings[id]);
            /* An empty shard leaves a folder all the same, for a script to copy. */
            if (work->done < work->mine->len)
                rmdir(work->folders[id]);
        }
        rk_outcome_clear(&work->sites[id].build);
        g_free(work->stagings[id]);
        g_free(work->folders[id]);
        g_free(work->checkouts[id]);
    }
    if (work->scratch)
        rk_remove_tree(work->scratch);
    g_free(work->scratch);
    g_clear_pointer(&work->old_suite, rk_suite_free);
    g_clear_error(&work->old_suite_error);
    g_ptr_array_unref(work->mine);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Work, work_clear)

static void show(void *data, const char *activity)
{
    const Work *work = data;
    const RkProgress *progress = &work->plan->progress;
    progress->show(progress->data, activity, work->done, work->mine->len);
}

static bool stage(Work *work, unsigned id, char *folder, GError **error)
{
    work->folders[id] = folder;
    work->sites[id].results = work->stagings[id] = rk_results_stage(folder, work->mine, error);
    return work->stagings[id] != NULL;
}

static bool build(Work *work, unsigned id, const char *command, GError **error)
{
    RkSite *site = &work->sites[id];
    if (!command || !work->mine->len)
        return true;
    g_autofree char *activity =
        g_strconcat("building", site->label ? " " : NULL, site->label, NULL);
    show(work, activity);
    return rk_site_build(site, work->plan->suite, command, error);
}

static unsigned count_noisy_totals(const RkPlanOfRuns *plan)
{
    unsigned count = 0;
    for (guint i = 0; i < plan->names->len; i++) {
        const RkBenchmark *benchmark = rk_suite_benchmark(plan->suite, plan->names->pdata[i]);
        count += benchmark->measures[RK_MEASURE_TIME] + benchmark->measures[RK_MEASURE_CPU];
    }
    return count;
}

/* The old side also expects what its own suite has, so that no benchmark is dropped unseen. */
static GPtrArray *expected_at(const Work *work, unsigned id)
{
    GPtrArray *names = g_ptr_array_copy(work->plan->names, NULL, NULL);
    g_ptr_array_set_free_func(names, NULL);
    const RkSuite *own = work->plan->is_whole_suite ? work->sites[id].suite : NULL;
    for (guint i = 0; own && i < own->benchmarks->len; i++) {
        char *name = ((RkBenchmark *)own->benchmarks->pdata[i])->name;
        if (!rk_suite_benchmark(work->plan->suite, name))
            g_ptr_array_add(names, name);
    }
    return names;
}

static bool measure(Work *work, const RkCampaign *campaign, const char *name, GError **error)
{
    RkResult *results[2] = {0};
    bool is_saved =
        rk_measure_benchmark(campaign, rk_suite_benchmark(campaign->suite, name), results, error);
    for (unsigned id = 0; is_saved && id < work->site_count; id++) {
        g_autoptr(GPtrArray) expected = expected_at(work, id);
        is_saved = rk_result_save(results[id], work->stagings[id], expected, error);
    }
    const RkProgress *progress = &work->plan->progress;
    unsigned shown = results[0]->status == RK_RESULT_FAILED ? 0 : work->site_count - 1;
    if (is_saved)
        progress->finish(progress->data, results[shown]);
    for (unsigned id = 0; id < work->site_count; id++)
        rk_result_unref(results[id]);
    return is_saved;
}

static bool measure_all(Work *work, GError **error)
{
    g_autofree char *pairing = work->site_count == 2 ? g_uuid_string_random() : NULL;
    RkCampaign campaign = {.suite = work->plan->suite,
                           .sites = work->sites,
                           .site_count = work->site_count,
                           .pairing = pairing,
                           .noisy_totals = count_noisy_totals(work->plan),
                           .activity = {show, work}};
    for (; work->done < work->mine->len; work->done++)
        if (!measure(work, &campaign, work->mine->pdata[work->done], error))
            return false;
    return true;
}

bool rk_bench(const RkPlanOfRuns *plan, const char *folder, GError **error)
{
    g_auto(Work) work = work_for(plan, 1);
    return stage(&work, 0, g_strdup(folder), error) && build(&work, 0, plan->suite->build, error) &&
           measure_all(&work, error) &&
           rk_results_commit(work.stagings[0], folder, plan->is_whole_suite ? plan->names : NULL,
                             error);
}

/* The names have one length, because a program's path changes its count and its layout. */
static bool check_out(Work *work, const RkRepository *repository, const char *revision,
                      const char *commit, GError **error)
{
    const char *root = repository->root;
    g_autofree char *scratch = g_dir_make_tmp("reckon-check-XXXXXX", error);
    if (!scratch)
        return false;
    work->scratch = realpath(scratch, NULL);
    for (RkSideId id = RK_OLD; id <= RK_NEW; id++) {
        RkSite *site = &work->sites[id];
        site->checkout = work->checkouts[id] =
            g_build_filename(work->scratch, id == RK_OLD ? "old" : "new", NULL);
        site->origin = root;
        site->alias = repository->alias;
        site->label = id == RK_OLD ? revision : "the working tree";
    }
    g_autofree char *folder = rk_site_folder(&work->sites[RK_NEW], work->plan->suite, NULL);
    if (g_str_equal(folder, work->plan->suite->folder))
        return rk_fail(
            error, RK_ERROR_USAGE,
            "the suite's folder %s is outside the repository, so both sides would be built there",
            folder);
    show(work, "copying the sources");
    return rk_check_out_working_tree(root, commit, work->checkouts[RK_NEW], error) &&
           rk_check_out_commit(root, commit, work->checkouts[RK_OLD], error);
}

/* Each side is built as its own files say, since that may be the change. */
static bool build_both(Work *work, GError **error)
{
    const RkPlanOfRuns *plan = work->plan;
    RkSite *old = &work->sites[RK_OLD];
    if (plan->suite_path) {
        g_autofree char *name = g_path_get_basename(plan->suite_path);
        g_autofree char *path = rk_site_path(old, plan->suite, NULL, name);
        if (rk_path_exists(path))
            old->suite = work->old_suite = rk_suite_load(path, &work->old_suite_error);
        if (work->old_suite_error)
            old->complaint = work->old_suite_error->message + strlen(path) - strlen(name);
    }
    const char *command =
        old->suite && !plan->has_own_build ? old->suite->build : plan->suite->build;
    int64_t start_ns = rk_clock_ns(CLOCK_REALTIME_COARSE);
    bool is_done = build(work, RK_NEW, plan->suite->build, error) &&
                   (work->sites[RK_NEW].build.failure || build(work, RK_OLD, command, error));
    for (RkSideId id = RK_OLD; id <= RK_NEW; id++) {
        work->sites[id].build_start_ns = start_ns;
        work->sites[id].build_end_ns = rk_clock_ns(CLOCK_REALTIME);
    }
    return is_done;
}

bool rk_check(const RkPlanOfRuns *plan, const char *revision, char **folder, RkGate *gate,
              GError **error)
{
    g_auto(RkRepository) repository = {0};
    g_autofree char *commit = rk_repository_find(&repository, error)
                                  ? rk_repository_resolve(&repository, revision, error)
                                  : NULL;
    if (!commit)
        return false;
    if (!*folder)
        *folder = g_build_filename(repository.git_folder, "reckon", NULL);
    g_auto(Work) work = work_for(plan, 2);
    if (!stage(&work, RK_OLD, g_build_filename(*folder, "old", NULL), error) ||
        !stage(&work, RK_NEW, g_build_filename(*folder, "new", NULL), error) ||
        !check_out(&work, &repository, revision, commit, error) || !build_both(&work, error) ||
        !measure_all(&work, error))
        return false;
    /* Another check may be finishing too. */
    rk_autofd int lock = open(*folder, O_RDONLY | O_CLOEXEC);
    flock(lock, LOCK_EX);
    for (RkSideId id = RK_OLD; id <= RK_NEW; id++)
        if (!rk_results_commit(work.stagings[id], work.folders[id], plan->names, error))
            return false;
    RkGateInput input = {{work.folders[RK_OLD], work.folders[RK_NEW]},
                         {work.checkouts[RK_OLD], work.checkouts[RK_NEW]}};
    return rk_gate_read(gate, &input, error);
}
