#include "analysis/gate/evidence.h"

#include "analysis/gate/start_up.h"
#include "analysis/gate/statistics.h"
#include "profile/merge.h"

#include <math.h>

enum {
    MOST_LINES = 5
};

/* A compiler moves a little cost about after any edit, which should not share the blame. */
static const double least_share_of_first = 0.2;
static const double enough_share_of_change = 0.9;

static bool is_sampled(const RkProfile *profile)
{
    return rk_profile_metric(profile, 0)->flags & RK_METRIC_SAMPLED;
}

/* The count of samples stays whole, since it tells how noisy the rest is. */
static RkProfile *average_of(const RkSeries *series)
{
    g_autoptr(RkMerger) merger = rk_merger_new(NULL);
    for (guint i = 0; i < series->runs->len; i++)
        if (!rk_merger_add(merger, rk_series_run(series, i)->profile, NULL, NULL))
            return NULL;
    RkProfile *sum = rk_merger_finish(merger, NULL);
    for (guint i = 0; sum && i < sum->values->len; i++)
        if (!g_str_equal(rk_profile_metric_name(sum, i % sum->metrics->len), "samples"))
            g_array_index(sum->values, int64_t, i) /= series->runs->len;
    return sum;
}

static const RkRun *typical_run(const RkSeries *series, const char *metric)
{
    g_autofree double *totals = g_new0(double, series->runs->len);
    for (guint i = 0; i < series->runs->len; i++)
        rk_find_total(rk_series_run(series, i)->profile, metric, &totals[i]);
    double centre = rk_trimmed_mean(totals, series->runs->len);
    guint best = 0;
    for (guint i = 1; i < series->runs->len; i++)
        best = fabs(totals[i] - centre) < fabs(totals[best] - centre) ? i : best;
    return rk_series_run(series, best);
}

static const RkProfile *choose_profile(RkEvidence *evidence, RkSideId side, RkMeasure measure,
                                       const char *metric)
{
    const RkSeries *series = &evidence->results[side]->series[measure];
    const RkRun *run = &series->detail;
    if (!run->profile || !evidence->results[!side]->series[measure].detail.profile) {
        if (!series->runs->len || !rk_series_run(series, 0)->profile)
            return NULL;
        run = typical_run(series, metric);
        if (is_sampled(run->profile) && series->runs->len > 1)
            evidence->averages[side] = average_of(series);
    }
    evidence->paths[side] = run->path;
    return evidence->averages[side] ? evidence->averages[side] : run->profile;
}

RkEvidence *rk_evidence_new(RkResult *const results[2], RkMeasure measure, const char *metric,
                            const GPtrArray *folders)
{
    g_autoptr(RkEvidence) evidence = g_rc_box_new0(RkEvidence);
    const RkProfile *profiles[2];
    for (RkSideId side = RK_OLD; side <= RK_NEW; side++)
        evidence->results[side] = rk_result_ref(results[side]);
    for (RkSideId side = RK_OLD; side <= RK_NEW; side++) {
        g_autoptr(GPtrArray) own =
            folders ? g_ptr_array_copy((GPtrArray *)folders, NULL, NULL) : g_ptr_array_new();
        if (results[side]->source_folder)
            g_ptr_array_insert(own, 0, results[side]->source_folder);
        if (!(profiles[side] = choose_profile(evidence, side, measure, metric)) ||
            !(evidence->libraries[side] = rk_source_library_new(profiles[side], own, NULL)))
            return NULL;
    }
    RkDiffOptions options = {
        .query.metric = metric,
        .by = rk_measures[measure].runs_command ? RK_BY_LINE : RK_BY_FUNCTION,
        .libraries = {evidence->libraries[RK_OLD], evidence->libraries[RK_NEW]}};
    evidence->diff = rk_diff(profiles[RK_OLD], profiles[RK_NEW], &options, NULL);
    return evidence->diff ? g_steal_pointer(&evidence) : NULL;
}

RkEvidence *rk_evidence_ref(RkEvidence *evidence)
{
    return g_rc_box_acquire(evidence);
}

static void evidence_clear(void *data)
{
    RkEvidence *evidence = data;
    g_clear_pointer(&evidence->diff, rk_diff_free);
    for (RkSideId side = RK_OLD; side <= RK_NEW; side++) {
        g_clear_pointer(&evidence->libraries[side], rk_source_library_free);
        g_clear_pointer(&evidence->averages[side], rk_profile_free);
        rk_result_unref(evidence->results[side]);
    }
}

void rk_evidence_unref(RkEvidence *evidence)
{
    g_rc_box_release_full(evidence, evidence_clear);
}

static char *process_name(const RkProfile *profile, uint32_t id)
{
    RkString name = rk_profile_process(profile, id)->name;
    RkString origin = rk_profile_process(profile, id)->origin;
    unsigned place = 1;
    for (uint32_t earlier = 1; earlier < id; earlier++)
        place += rk_profile_process(profile, earlier)->name == name &&
                 rk_profile_process(profile, earlier)->origin == origin;
    GString *text = g_string_new(NULL);
    g_string_printf(text, "process %s", rk_profile_string(profile, name));
    if (place > 1)
        g_string_append_printf(text, " (%u)", place);
    if (origin)
        g_string_append_printf(text, " in %s", rk_profile_string(profile, origin));
    return g_string_free(text, FALSE);
}

char *rk_part_name(const RkDiff *diff, const RkDiffRow *row)
{
    if (diff->is_by_process)
        return row->subjects[RK_NEW].process
                   ? process_name(rk_diff_profile(diff, RK_NEW), row->subjects[RK_NEW].process)
                   : g_strdup("processes that are gone");
    RkSideId side = row->subjects[RK_NEW].function ? RK_NEW : RK_OLD;
    const RkProfile *profile = rk_diff_profile(diff, side);
    RkString name = rk_profile_function(profile, row->subjects[side].function)->name;
    if (name)
        return g_strdup(rk_profile_string(profile, name));
    side = rk_diff_row_side(row);
    profile = rk_diff_profile(diff, side);
    RkString module = rk_profile_module(profile, row->subjects[side].module)->path;
    return module ? g_path_get_basename(rk_profile_string(profile, module))
                  : g_strdup(RK_NAME_UNATTRIBUTED);
}

GPtrArray *rk_evidence_blame(RkEvidence *evidence, int direction, const char *part)
{
    const RkDiff *diff = evidence->diff;
    g_autoptr(GPtrArray) candidates = g_ptr_array_new();
    double whole_change = 0;
    double start_up =
        fabs(rk_start_up_bound(rk_diff_profile(diff, RK_OLD), rk_diff_profile(diff, RK_NEW),
                               rk_diff_metric(diff, diff->metric)->name));
    for (guint i = 0; i < diff->rows->len; i++) {
        const RkDiffRow *row = rk_diff_row(diff, i);
        g_autofree char *name = part ? rk_part_name(diff, row) : NULL;
        if (g_strcmp0(name, part) != 0 ||
            (fabs((double)rk_diff_change(diff, row)) <= start_up && rk_is_start_up(diff, row)))
            continue;
        double change = direction * (double)rk_diff_change(diff, row);
        whole_change += change;
        if (change > 0 && !row->is_noise)
            g_ptr_array_add(candidates, (void *)row);
    }
    GPtrArray *lines = g_ptr_array_new();
    double explained = 0;
    for (guint i = 0; i < MIN(candidates->len, MOST_LINES); i++) {
        const RkDiffRow *row = candidates->pdata[i];
        double size = fabs((double)rk_diff_change(diff, row));
        if (i &&
            (explained >= enough_share_of_change * whole_change ||
             size < least_share_of_first * fabs((double)rk_diff_change(diff, lines->pdata[0]))))
            break;
        explained += size;
        g_ptr_array_add(lines, (void *)row);
        for (RkSideId side = RK_OLD; side <= RK_NEW; side++) {
            rk_source_library_find(evidence->libraries[side], row->subjects[side].file);
            if (row->edited_call)
                rk_source_library_find(evidence->libraries[side],
                                       row->edited_call->subjects[side].file);
        }
    }
    return lines;
}
