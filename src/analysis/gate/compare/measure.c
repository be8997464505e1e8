#include "analysis/gate/compare/measure.h"

#include "analysis/gate/compare/built_processes.h"
#include "analysis/gate/compare/comparable.h"
#include "analysis/gate/compare/notes.h"
#include "analysis/gate/compare/placement.h"
#include "analysis/gate/compare/reasons.h"
#include "analysis/gate/compare/run_table.h"
#include "analysis/gate/compare/steadiness.h"
#include "base/units.h"
#include "profile/conditions.h"
#include "profile/timeline.h"

#include <math.h>
#include <string.h>

static const double min_share_to_list = 0.001;
/* Shells and small helpers vary by less than this, and nobody would act on it. */
static const double min_process_growth = 64 * 1024;
static const double min_new_process = 1024 * 1024;

typedef struct {
    RkGate *gate;
    RkResult *const *results;
    RkMeasure measure;
    GHashTable *thresholds;
    const char *mismatch;
    bool depends_on_scheduling;
    /* These two are for the metric that is being added. */
    const RkRunTable *table;
    RkBlameContext *blame_context;
} Comparison;

/* How many rounds a harness's counted batch had; otherwise 0. */
static int64_t rounds_of(const Comparison *comparison, RkSideId side)
{
    const RkProfile *profile = rk_first_profile(comparison->results[side], comparison->measure);
    return profile ? rk_profile_number_fact(profile, RK_FACT_ROUNDS) : 0;
}

/* In one round of a harness's benchmark, less than this comes from what a batch does only once.
 * With other rounds on each side, a call or two in the batch weigh differently too. */
static double absolute_threshold_per_round(const Comparison *comparison, const char *metric)
{
    static const struct {
        const char *metric;
        double amount;
        double in_batch;
    } least[] = {{.metric = "Ir", .amount = 0.5},
                 {.metric = "cycles", .amount = 0.25},
                 {.metric = "syscalls", .amount = 0.1, .in_batch = 2},
                 {.metric = "allocations", .amount = 0.25, .in_batch = 2},
                 {.metric = "allocated_bytes", .amount = 12}};
    int64_t old = rounds_of(comparison, RK_OLD);
    int64_t new = rounds_of(comparison, RK_NEW);
    double weight = old && new ? fabs(1 / (double)old - 1 / (double)new) : 0;
    for (size_t i = 0; i < G_N_ELEMENTS(least); i++)
        if (g_str_equal(metric, least[i].metric))
            return MAX(least[i].amount, least[i].in_batch * weight) * RK_ROUND_FACTOR;
    return 0;
}

/* There is none where the user counts only a part of the run, since every instruction there
 * matters. */
static double absolute_threshold(const Comparison *comparison, const char *metric)
{
    const RkResult *new = comparison->results[RK_NEW];
    const RkProfile *profile = rk_first_profile(new, comparison->measure);
    const char *scope = profile ? rk_profile_fact(profile, RK_FACT_SCOPE) : NULL;
    if (g_strcmp0(scope, RK_SCOPE_OF_ROUND) == 0 ||
        (rk_result_is_per_round(new) &&
         rk_measures[comparison->measure].selected_by != RK_MEASURE_HEAP))
        return absolute_threshold_per_round(comparison, metric);
    return scope ? 0
                 : rk_threshold_in_measure(comparison->thresholds, comparison->measure, metric)
                       .absolute;
}

static RkEstimate estimate_of(const Comparison *comparison, const RkRunTable *table,
                              const RkRunTableRow *row, double threshold_percent)
{
    const double *old = row->values[RK_OLD];
    const double *new = row->values[RK_NEW];
    const guint *runs = table->runs;
    bool is_interleaved =
        rk_results_are_interleaved(comparison->results) && runs[RK_OLD] == runs[RK_NEW];
    double minimum = absolute_threshold(comparison, table->metric);
    if (!comparison->table->is_timed &&
        rk_stats_are_stable(old, runs[RK_OLD], threshold_percent, minimum) &&
        rk_stats_are_stable(new, runs[RK_NEW], threshold_percent, minimum)) {
        double centres[] = {rk_stats_trimmed_mean(old, runs[RK_OLD]),
                            rk_stats_trimmed_mean(new, runs[RK_NEW])};
        return (RkEstimate){.centres = {centres[RK_OLD], centres[RK_NEW]},
                            .change = rk_stats_change(centres[RK_OLD], centres[RK_NEW]),
                            .degrees_of_freedom = INFINITY,
                            .allowance = rk_stats_spread(old, runs[RK_OLD]) +
                                         rk_stats_spread(new, runs[RK_NEW])};
    }
    RkEstimate estimate = is_interleaved
                              ? rk_estimate_paired(old, new, runs[RK_NEW])
                              : rk_estimate_unpaired(old, runs[RK_OLD], new, runs[RK_NEW]);
    if (comparison->table->is_timed && !is_interleaved)
        estimate.allowance += RK_MACHINE_DRIFT;
    /* Each run can be off by one sample, and all runs in the same direction. */
    if (table->is_sampled)
        estimate.allowance +=
            2 / MAX(row->samples[RK_OLD] / runs[RK_OLD] + row->samples[RK_NEW] / runs[RK_NEW], 1);
    return estimate;
}

static RkFinding finding_of(const Comparison *comparison, const RkRunTable *table,
                            const RkRunTableRow *row, double threshold_percent)
{
    RkFinding finding = {
        .benchmark = comparison->results[RK_NEW]->name,
        .symbol = row->name,
        .metric = table->metric,
        .unit = table->unit,
        .scale = table->scale,
        .threshold_percent = threshold_percent,
        .has_estimate = true,
        .measure = comparison->measure,
        .absolute_threshold = absolute_threshold(comparison, table->metric),
        .cannot_count = comparison->results[RK_NEW]->origin.cannot_count,
        .wanted = RK_NO_MEASURE,
        .estimate = estimate_of(comparison, table, row, threshold_percent),
        .interim_tests = comparison->results[RK_NEW]->series[comparison->measure].interim_tests};
    for (RkSideId side = RK_OLD; side <= RK_NEW; side++) {
        finding.values[side] = llround(finding.estimate.centres[side]);
        finding.has_value[side] = true;
        finding.spread = MAX(finding.spread, rk_stats_spread(row->values[side], table->runs[side]));
        finding.runs[side] = table->runs[side];
    }
    return finding;
}

static double change_of(const RkFinding *finding)
{
    return finding->estimate.centres[RK_NEW] - finding->estimate.centres[RK_OLD];
}

static void subtract_start_up(RkFinding *finding, const RkRunTable *table)
{
    double *centres = finding->estimate.centres;
    centres[RK_NEW] -= table->start_up;
    finding->estimate.change = rk_stats_change(centres[RK_OLD], centres[RK_NEW]);
    if (rk_finding_is_past_threshold(finding) &&
        finding->estimate.change * table->start_up_uncertainty > 0)
        finding->estimate.allowance +=
            rk_stats_change(centres[RK_OLD], centres[RK_OLD] + fabs(table->start_up_uncertainty));
}

static RkRunTable *tabulate_runs(const Comparison *comparison, const char *metric, bool with_parts,
                                 GError **error)
{
    const RkSeries *series[] = {&comparison->results[RK_OLD]->series[comparison->measure],
                                &comparison->results[RK_NEW]->series[comparison->measure]};
    return rk_run_table_new(series, metric, with_parts, error);
}

/* Removes the lines of functions whose change is within the noise. The lines come from one run of
 * each side, in which a spinning thread, for one, may differ by chance. */
static void drop_noisy_lines(const Comparison *comparison, RkFinding *whole)
{
    g_autoptr(RkRunTable) with_parts =
        comparison->table->parts->len ? NULL : tabulate_runs(comparison, whole->metric, true, NULL);
    const RkRunTable *table = with_parts ? with_parts : comparison->table;
    for (guint line = whole->lines->len; line--;) {
        g_autofree char *name =
            rk_blame_part_name(whole->blame_context->diff, whole->lines->pdata[line]);
        for (guint i = 0; i < table->parts->len; i++) {
            const RkRunTableRow *part = table->parts->pdata[i];
            if (!g_str_equal(part->name, name))
                continue;
            RkEstimate estimate = estimate_of(comparison, table, part, whole->threshold_percent);
            if (estimate.error > 0 && fabs(estimate.change) <= rk_estimate_margin(&estimate, 0.05))
                g_ptr_array_remove_index(whole->lines, line);
        }
    }
}

static void attach_lines(Comparison *comparison, RkFinding *finding)
{
    const RkGateOptions *options = &comparison->gate->options;
    if (options->needs_no_lines)
        return;
    /* If CPU time has grown, blame by CPU time. By wall time, threads that only wait for the extra
     * work would be blamed. */
    bool is_cpu_time = rk_measure_is_wall_time(comparison->measure) &&
                       rk_placement_is_cpu_time(comparison->results, finding->estimate.centres);
    if (!comparison->blame_context)
        comparison->blame_context =
            rk_blame_new(comparison->results, comparison->measure,
                         is_cpu_time ? "cpu_ns" : finding->metric, options->folders);
    if (!comparison->blame_context && rk_measure_is_wall_time(comparison->measure))
        comparison->blame_context =
            rk_blame_new(comparison->results, RK_MEASURE_CPU, "cpu_ns", options->folders);
    if (!comparison->blame_context)
        return;
    finding->blame_context = rk_blame_ref(comparison->blame_context);
    finding->lines = rk_blame_lines(comparison->blame_context,
                                    finding->estimate.change < 0 ? -1 : 1, finding->symbol);
    if (rk_measure_is_wall_time(comparison->measure) && change_of(finding) != 0)
        rk_blame_check_time_lines(comparison->blame_context, finding->lines,
                                  finding->estimate.centres);
}

/* A harness runs fewer rounds of what is dearer. If the count of one round says the opposite, then
 * that depends on how many rounds there are. */
static bool is_at_odds_with_rounds(const Comparison *comparison, const RkFinding *whole)
{
    const RkProfile *new = rk_first_profile(comparison->results[RK_NEW], comparison->measure);
    return new &&rk_profile_fact(new, RK_FACT_VIRTUAL_CLOCK) && g_str_equal(whole->metric, "Ir") &&
           rk_finding_is_past_threshold(whole) &&
           (double)(rounds_of(comparison, RK_NEW) - rounds_of(comparison, RK_OLD)) *
                   change_of(whole) >
               0;
}

static const char *reason_for_no_verdict(const Comparison *comparison, const RkFinding *whole)
{
    bool is_single = MIN(whole->runs[RK_OLD], whole->runs[RK_NEW]) == 1;
    if (is_single && comparison->table->is_timed)
        return "one run on a side cannot tell a change from a busy machine; `reckon check` repeats "
               "them";
    if (is_single && comparison->depends_on_scheduling && rk_finding_is_past_threshold(whole))
        return "the count depends on the scheduling of threads, and one run on a side does not "
               "show by how much; `reckon check` and `reckon bench` repeat them";
    if (whole->values[RK_OLD] && !whole->values[RK_NEW] &&
        (comparison->table->is_timed || g_str_equal(whole->metric, "Ir")))
        return "the new side recorded nothing";
    if (!comparison->mismatch && is_at_odds_with_rounds(comparison, whole))
        return "the two sides ran different numbers of rounds, and the cost of a round seems to "
               "depend on that; let each round do the same work, or fix their number";
    return comparison->mismatch;
}

/* For results that were recorded at different times. The machine may have been busier for one,
 * which slows all computing and most of all the start of a process. Where there is a count, that
 * shows small changes in CPU work, so the clock can be given a wide allowance. */
static void allow_for_drift(const Comparison *comparison, RkFinding *clock)
{
    static const double drift_of_computing = 0.25;
    const double *centres = clock->estimate.centres;
    if (!rk_result_is_per_round(comparison->results[RK_NEW]))
        clock->estimate.allowance +=
            RK_START_DRIFT_NS / MAX((centres[RK_OLD] + centres[RK_NEW]) / 2, 1);
    if (rk_first_profile(comparison->results[RK_OLD], RK_MEASURE_COUNT) &&
        rk_first_profile(comparison->results[RK_NEW], RK_MEASURE_COUNT) &&
        rk_placement_is_cpu_time(comparison->results, centres))
        clock->estimate.allowance += drift_of_computing;
}

static RkFinding *add_whole(Comparison *comparison, double threshold_percent)
{
    RkFinding finding =
        finding_of(comparison, comparison->table, &comparison->table->whole, threshold_percent);
    if (comparison->table->start_up_bound != 0)
        subtract_start_up(&finding, comparison->table);
    finding.has_outliers = rk_run_table_has_outliers(comparison->table);
    finding.cause = reason_for_no_verdict(comparison, &finding);
    if (finding.cause) {
        finding.verdict = RK_UNSURE;
        finding.is_unjudged = true;
        finding.has_estimate = false;
        rk_gate_advise(comparison->gate, finding.benchmark, "no verdict, because %s",
                       finding.cause);
    }
    const RkProfile *profile = rk_first_profile(comparison->results[RK_NEW], comparison->measure);
    finding.is_of_pages = profile && rk_profile_fact(profile, RK_FACT_PAGES);
    if (!profile && finding.has_estimate && !rk_results_are_interleaved(comparison->results))
        allow_for_drift(comparison, &finding);
    if (!profile && finding.has_estimate &&
        (rk_finding_is_past_threshold(&finding) || rk_results_are_identical(comparison->results)))
        rk_placement_find_cause(comparison->results, &finding);
    if (finding.has_estimate && rk_finding_is_past_threshold(&finding))
        finding.reasons = rk_reasons_find(comparison->results, &finding);
    if (!comparison->mismatch && (rk_finding_is_past_threshold(&finding) || finding.is_unjudged))
        attach_lines(comparison, &finding);
    if (finding.lines && finding.estimate.error > 0 && !comparison->table->is_timed &&
        rk_measures[comparison->measure].judges_parts)
        drop_noisy_lines(comparison, &finding);
    if (g_str_equal(finding.metric, "Ir") && finding.estimate.error > 0 &&
        !comparison->depends_on_scheduling)
        rk_gate_advise(comparison->gate, finding.benchmark,
                       "its count varies, which takes many more runs; fix any random seed");
    rk_notes_add_caveats(comparison->gate, &finding, comparison->table, comparison->measure,
                         rk_results_are_interleaved(comparison->results));
    return rk_gate_add(comparison->gate, finding);
}

static void add_process(Comparison *comparison, const RkRunTableRow *row, const RkFinding *whole)
{
    RkFinding finding = finding_of(comparison, comparison->table, row, whole->threshold_percent);
    double growth = change_of(&finding) - MAX(comparison->table->start_up_uncertainty, 0);
    double minimum =
        finding.values[RK_OLD]
            ? 0
            : MIN((double)whole->values[RK_OLD] * whole->threshold_percent / 100, min_new_process);
    if (growth < MAX(minimum, min_process_growth) || !rk_finding_is_past_threshold(&finding) ||
        memcmp(finding.values, whole->values, sizeof finding.values) == 0)
        return;
    finding.scope = RK_OF_PROCESS;
    attach_lines(comparison, &finding);
    rk_gate_add(comparison->gate, finding);
}

/* Adds a finding for each built program that has changed. Its `total_change` lets it pass if it has
 * only taken work over from its driver. */
static void add_built_processes(Comparison *comparison, RkFinding *whole)
{
    /* Code placement alone can change CPU time by a third, and the figure lacks whatever a process
     * used after it was last polled. So only a large change counts. */
    static const double min_cpu_percent = 50;
    static const double min_cpu_ns = 3 * RK_NS_PER_MS;
    bool is_timed = rk_measure_is_wall_time(comparison->measure);
    g_autoptr(GPtrArray) rows = rk_built_processes_rows(comparison->results, comparison->measure);
    for (guint i = 0; i < rows->len && whole->time_cause != RK_CAUSE_MACHINE; i++) {
        RkFinding finding =
            finding_of(comparison, comparison->table, rows->pdata[i],
                       MAX(whole->threshold_percent, is_timed ? min_cpu_percent : 0));
        finding.scope = RK_OF_PROCESS;
        finding.whole = whole;
        finding.metric = is_timed ? "cpu_ns" : finding.metric;
        finding.absolute_threshold = is_timed ? min_cpu_ns : finding.absolute_threshold;
        double unsure =
            rk_estimate_margin(&whole->estimate, 0.05) * whole->estimate.centres[RK_OLD];
        finding.total_change = change_of(whole) + copysign(unsure, change_of(&finding));
        if (!rk_finding_is_past_threshold(&finding) ||
            fabs(change_of(&finding)) <= fabs(comparison->table->start_up_bound))
            continue;
        finding.reasons = rk_reasons_find(comparison->results, &finding);
        /* Blame the lines of the whole benchmark, since they are not kept by process. */
        const char *name = g_steal_pointer(&finding.symbol);
        attach_lines(comparison, &finding);
        finding.symbol = name;
        rk_gate_add(comparison->gate, finding);
    }
}

static void add_symbol(Comparison *comparison, const RkRunTable *table, const RkRunTableRow *row,
                       RkFinding *whole)
{
    double threshold_percent = rk_threshold(comparison->thresholds, RK_THRESHOLD_SYMBOL).percent;
    if (threshold_percent < 0)
        return;
    RkFinding finding = finding_of(comparison, table, row, threshold_percent);
    double size = fabs(change_of(&finding));
    if (size <= fabs(row->is_start_up ? table->start_up_bound : table->start_up_uncertainty))
        return;
    finding.scope = RK_OF_SYMBOL;
    finding.whole = whole;
    finding.total_change = change_of(whole);
    finding.min_change = rk_threshold_min_symbol_change(
        whole->estimate.centres[RK_OLD], rk_threshold(comparison->thresholds, whole->metric));
    if (table->is_sampled)
        finding.sampling = rk_estimate_sampled(row->samples[RK_OLD], row->samples[RK_NEW]);
    bool is_notable = rk_finding_is_past_threshold(&finding) &&
                      size >= min_share_to_list * whole->estimate.centres[RK_OLD];
    if (is_notable) {
        attach_lines(comparison, &finding);
        finding.reasons = rk_reasons_find_in_count(row->events, &finding);
    }
    /* The others are added only to count towards the number of tests, and are not listed. */
    if (is_notable ||
        finding.estimate.centres[RK_OLD] + finding.estimate.centres[RK_NEW] >= finding.min_change)
        rk_gate_add(comparison->gate, finding);
}

/* A table of the two detail runs, or NULL. Their call stacks let the work of libraries be charged
 * to the functions that call them. One run can represent its side only if the runs do not vary. */
static RkRunTable *tabulate_detail_runs(const Comparison *comparison, const RkFinding *whole)
{
    RkSeries singles[2];
    if (whole->estimate.error > 0)
        return NULL;
    for (RkSideId side = RK_OLD; side <= RK_NEW; side++)
        if (!comparison->results[side]->series[comparison->measure].detail.profile)
            return NULL;
    for (RkSideId side = RK_OLD; side <= RK_NEW; side++)
        singles[side].runs =
            g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(RkRun)),
                                &comparison->results[side]->series[comparison->measure].detail, 1);
    RkRunTable *table = rk_run_table_new((const RkSeries *[]){&singles[RK_OLD], &singles[RK_NEW]},
                                         whole->metric, true, NULL);
    g_array_unref(singles[RK_OLD].runs);
    g_array_unref(singles[RK_NEW].runs);
    return table;
}

static void add_parts(Comparison *comparison, RkFinding *whole)
{
    g_autoptr(RkRunTable) detailed =
        comparison->table->parts->len ? tabulate_detail_runs(comparison, whole) : NULL;
    const RkRunTable *table = detailed ? detailed : comparison->table;
    for (guint i = 0; i < table->parts->len; i++) {
        if (table->is_by_process)
            add_process(comparison, table->parts->pdata[i], whole);
        else
            add_symbol(comparison, table, table->parts->pdata[i], whole);
    }
}

static void add_metric(Comparison *comparison, const char *metric, double threshold_percent,
                       bool is_first)
{
    const RkMeasureKind *kind = &rk_measures[comparison->measure];
    bool has_parts = is_first && kind->judges_parts;
    g_autoptr(GError) error = NULL;
    g_autoptr(RkRunTable) table = tabulate_runs(comparison, metric, has_parts, &error);
    if (!table) {
        rk_gate_add(comparison->gate, (RkFinding){.benchmark = comparison->results[RK_NEW]->name,
                                                  .metric = metric,
                                                  .verdict = RK_MISSING,
                                                  .cause = error->message});
        return;
    }
    comparison->table = table;
    RkFinding *whole = add_whole(comparison, threshold_percent);
    if (has_parts && whole->has_estimate)
        add_parts(comparison, whole);
    if (whole->has_estimate && kind->judges_built_programs && is_first)
        add_built_processes(comparison, whole);
    g_clear_pointer(&comparison->blame_context, rk_blame_unref);
    comparison->table = NULL;
}

/* The threshold of a metric in percent, or -1. By default only the first metric of a sampled
 * profile is judged, since the others say the same. A first metric that has no default, as in
 * another tool's profile, gets that of "samples". */
static double threshold_in(GHashTable *thresholds, RkMeasure measure, const RkProfile *profile,
                           uint32_t id)
{
    const char *metric = rk_profile_metric_name(profile, id);
    RkThreshold threshold = rk_threshold_in_measure(thresholds, measure, metric);
    if (!threshold.is_default)
        return threshold.percent;
    /* The default is for estimated cycles, and not for those that perf has sampled. */
    if (g_str_equal(metric, "cycles") && !rk_profile_fact(profile, RK_FACT_CYCLES_MODEL))
        threshold.percent = -1;
    if (id && rk_profile_metric(profile, id)->flags & RK_METRIC_SAMPLED)
        return -1;
    return !id && threshold.percent < 0 ? rk_threshold(thresholds, "samples").percent
                                        : threshold.percent;
}

/* The heap recorder has metrics of the same names, which lack Go's allocations. */
static bool is_left_to_another_measure(const Comparison *comparison, const char *metric)
{
    const RkDefaultThreshold *own = rk_measures[RK_MEASURE_ALLOCATIONS].thresholds;
    return comparison->measure != RK_MEASURE_ALLOCATIONS &&
           rk_first_profile(comparison->results[RK_OLD], RK_MEASURE_ALLOCATIONS) &&
           rk_first_profile(comparison->results[RK_NEW], RK_MEASURE_ALLOCATIONS) &&
           (g_str_equal(metric, own[0].metric) || g_str_equal(metric, own[1].metric));
}

static void add_profile_metrics(Comparison *comparison, const RkProfile *old, const RkProfile *new)
{
    const char *name = comparison->results[RK_NEW]->name;
    comparison->depends_on_scheduling = rk_profile_fact(old, RK_FACT_DEPENDS_ON_SCHEDULING) ||
                                        rk_profile_fact(new, RK_FACT_DEPENDS_ON_SCHEDULING);
    if (comparison->depends_on_scheduling)
        rk_gate_note(comparison->gate, "%s: it has threads, so its count depends on scheduling",
                     name);
    guint first = comparison->gate->findings->len;
    for (uint32_t id = 0; id < new->metrics->len; id++) {
        const char *metric = rk_profile_metric_name(new, id);
        if (is_left_to_another_measure(comparison, metric))
            continue;
        double threshold_percent =
            threshold_in(comparison->thresholds, comparison->measure, new, id);
        bool has_changed = first < comparison->gate->findings->len &&
                           rk_finding_is_past_threshold(rk_gate_finding(comparison->gate, first));
        if (threshold_percent >= 0)
            add_metric(comparison, metric, threshold_percent, id == 0);
        else if (rk_measures[comparison->measure].notes_unjudged_growth && !comparison->mismatch &&
                 !has_changed && rk_threshold(comparison->thresholds, metric).is_default)
            rk_notes_add_unjudged_growth(comparison->gate, name, old, new, metric);
    }
}

void rk_gate_add_measure(RkGate *gate, RkResult *const results[2], RkMeasure measure)
{
    g_autoptr(GHashTable) thresholds =
        rk_gate_thresholds(gate, results[RK_NEW]->name, results[RK_NEW]->thresholds);
    g_autofree char *mismatch = rk_comparable_check(results, measure, gate);
    Comparison comparison = {.gate = gate,
                             .results = results,
                             .measure = measure,
                             .thresholds = thresholds,
                             .mismatch = mismatch};
    rk_steadiness_add_notes(gate, results, measure);
    const RkProfile *new = rk_series_run(&results[RK_NEW]->series[measure], 0)->profile;
    if (new)
        add_profile_metrics(&comparison,
                            rk_series_run(&results[RK_OLD]->series[measure], 0)->profile, new);
    else if (rk_threshold(thresholds, "wall_ns").percent >= 0)
        add_metric(&comparison, "wall_ns", rk_threshold(thresholds, "wall_ns").percent, true);
}

bool rk_series_is_stable(const RkResult *result, RkMeasure measure)
{
    const RkSeries *series = &result->series[measure];
    const RkProfile *first = rk_series_run(series, 0)->profile;
    g_autofree double *totals = g_new(double, series->runs->len);
    for (uint32_t id = 0; id < first->metrics->len; id++) {
        double threshold_percent = threshold_in(result->thresholds, measure, first, id);
        for (guint i = 0; threshold_percent >= 0 && i < series->runs->len; i++)
            rk_select_total(rk_series_run(series, i)->profile, rk_profile_metric_name(first, id),
                            &totals[i]);
        if (threshold_percent >= 0 &&
            !rk_stats_are_stable(totals, series->runs->len, threshold_percent,
                                 rk_threshold_in_measure(result->thresholds, measure,
                                                         rk_profile_metric_name(first, id))
                                     .absolute))
            return false;
    }
    return true;
}
