#include "analysis/gate/results.h"

#include "analysis/gate/comparable.h"
#include "analysis/gate/tally.h"
#include "base/units.h"
#include "profile/conditions.h"
#include "profile/timeline.h"

#include <math.h>
#include <string.h>

/* Runs repeat if they lie within this share of the threshold. */
static const double repeating_share = 0.1;
/* Between two occasions, a shared machine's speed moves by about this much. */
static const double drift_between_occasions = 0.1;
static const double least_share_to_list = 0.001;
/* Shells and small helpers vary by less than this, and nobody would act on it. */
static const double least_process_growth = 64 * 1024;
static const double least_new_process = 1024 * 1024;
static const double straggler_factor = 1.5;
static const double unjudged_percent_to_mention = 3;

typedef struct {
    RkGate *gate;
    RkResult *const *results;
    RkMeasure measure;
    GHashTable *thresholds;
    const char *mismatch;
    bool depends_on_scheduling;
    /* Of the metric in hand. */
    const RkTally *tally;
    RkEvidence *evidence;
} Judge;

static bool is_timed(const Judge *judge)
{
    return judge->measure == RK_MEASURE_TIME || judge->tally->is_sampled;
}

static bool repeats(const double *values, size_t count, double threshold_percent)
{
    return 100 * rk_spread(values, count) <= repeating_share * threshold_percent;
}

static RkEstimate estimate_of(const Judge *judge, const RkTally *tally, const RkTallyRow *row,
                              double threshold_percent)
{
    const double *old = row->values[RK_OLD];
    const double *new = row->values[RK_NEW];
    const guint *runs = tally->runs;
    bool is_paired = rk_are_paired(judge->results) && runs[RK_OLD] == runs[RK_NEW];
    if (!is_timed(judge) && repeats(old, runs[RK_OLD], threshold_percent) &&
        repeats(new, runs[RK_NEW], threshold_percent)) {
        double centres[] = {rk_trimmed_mean(old, runs[RK_OLD]), rk_trimmed_mean(new, runs[RK_NEW])};
        return (RkEstimate){{centres[RK_OLD], centres[RK_NEW]},
                            rk_change(centres[RK_OLD], centres[RK_NEW]),
                            .freedom = INFINITY,
                            .allowance =
                                rk_spread(old, runs[RK_OLD]) + rk_spread(new, runs[RK_NEW])};
    }
    RkEstimate estimate = is_paired ? rk_estimate_paired(old, new, runs[RK_NEW])
                                    : rk_estimate_unpaired(old, runs[RK_OLD], new, runs[RK_NEW]);
    if (is_timed(judge) && !is_paired)
        estimate.allowance += drift_between_occasions;
    /* A run may be rounded by a sample, and every run the same way. */
    if (tally->is_sampled)
        estimate.allowance +=
            2 / MAX(row->samples[RK_OLD] / runs[RK_OLD] + row->samples[RK_NEW] / runs[RK_NEW], 1);
    return estimate;
}

static RkFinding finding_of(const Judge *judge, const RkTally *tally, const RkTallyRow *row,
                            double threshold_percent)
{
    RkFinding finding = {judge->results[RK_NEW]->name,
                         row->name,
                         tally->metric,
                         tally->unit,
                         tally->scale,
                         .threshold_percent = threshold_percent,
                         .is_open = true,
                         .estimate = estimate_of(judge, tally, row, threshold_percent),
                         .looks = judge->results[RK_NEW]->series[judge->measure].looks};
    for (RkSideId side = RK_OLD; side <= RK_NEW; side++) {
        finding.values[side] = llround(finding.estimate.centres[side]);
        finding.has_value[side] = true;
        finding.runs[side] = tally->runs[side];
    }
    return finding;
}

static double change_of(const RkFinding *finding)
{
    return finding->estimate.centres[RK_NEW] - finding->estimate.centres[RK_OLD];
}

static void excuse_start_up(RkFinding *finding, const RkTally *tally)
{
    double *centres = finding->estimate.centres;
    centres[RK_NEW] -= tally->start_up;
    finding->estimate.change = rk_change(centres[RK_OLD], centres[RK_NEW]);
    if (rk_is_past_threshold(finding) && finding->estimate.change * tally->start_up_doubt > 0)
        finding->estimate.allowance +=
            rk_change(centres[RK_OLD], centres[RK_OLD] + fabs(tally->start_up_doubt));
}

static bool has_stragglers(const RkTally *tally)
{
    double highest = 0;
    unsigned count = 0;
    for (guint i = 0; i < tally->runs[RK_OLD]; i++)
        highest = MAX(highest, tally->whole.values[RK_OLD][i]);
    for (guint i = 0; i < tally->runs[RK_NEW]; i++)
        count += tally->whole.values[RK_NEW][i] > straggler_factor * highest;
    return count >= 2 && count <= tally->runs[RK_NEW] / 2;
}

/* The lines are from one run of each side, in which a thread that spins may differ by chance. */
static void drop_noisy_lines(const Judge *judge, RkFinding *whole)
{
    for (guint line = whole->lines->len; line--;) {
        g_autofree char *name = rk_part_name(whole->evidence->diff, whole->lines->pdata[line]);
        for (guint i = 0; i < judge->tally->parts->len; i++) {
            const RkTallyRow *part = judge->tally->parts->pdata[i];
            if (!g_str_equal(part->name, name))
                continue;
            RkEstimate estimate = estimate_of(judge, judge->tally, part, whole->threshold_percent);
            if (estimate.error > 0 && fabs(estimate.change) <= rk_margin(&estimate, 0.05))
                g_ptr_array_remove_index(whole->lines, line);
        }
    }
}

static void attach_lines(Judge *judge, RkFinding *finding)
{
    const RkGateOptions *options = &judge->gate->options;
    if (options->needs_no_lines)
        return;
    if (!judge->evidence)
        judge->evidence =
            rk_evidence_new(judge->results, judge->measure, finding->metric, options->folders);
    if (!judge->evidence && judge->measure == RK_MEASURE_TIME)
        judge->evidence =
            rk_evidence_new(judge->results, RK_MEASURE_CPU, "cpu_ns", options->folders);
    if (!judge->evidence)
        return;
    finding->evidence = rk_evidence_ref(judge->evidence);
    finding->lines =
        rk_evidence_blame(judge->evidence, finding->estimate.change < 0 ? -1 : 1, finding->symbol);
}

static const char *obstacle_to(const Judge *judge, const RkFinding *whole)
{
    bool is_single = MIN(whole->runs[RK_OLD], whole->runs[RK_NEW]) == 1;
    if (is_single && is_timed(judge))
        return "one run on a side cannot tell a change from a busy machine; `reckon check` repeats "
               "them";
    if (is_single && judge->depends_on_scheduling && rk_is_past_threshold(whole))
        return "the count depends on the scheduling of threads, and one run on a side does not "
               "show "
               "by how much; `reckon check` and `reckon bench` repeat them";
    if (whole->values[RK_OLD] && !whole->values[RK_NEW] &&
        (is_timed(judge) || g_str_equal(whole->metric, "Ir")))
        return "the new side recorded nothing";
    return judge->mismatch;
}

static void explain_whole(const Judge *judge, const RkFinding *whole)
{
    const RkTally *tally = judge->tally;
    GPtrArray *notes = judge->gate->notes;
    if (100 * fabs(tally->start_up) >
        repeating_share * whole->threshold_percent * (double)whole->values[RK_OLD]) {
        g_autofree char *amount = rk_format_count(llround(fabs(tally->start_up)));
        rk_add_note(notes,
                    "%s: a difference of %s in %s is put down to start-up, since the runs' "
                    "environments or paths differ in size",
                    whole->benchmark, amount, whole->metric);
    }
    double spread = MAX(rk_spread(tally->whole.values[RK_OLD], tally->runs[RK_OLD]),
                        rk_spread(tally->whole.values[RK_NEW], tally->runs[RK_NEW]));
    if (!is_timed(judge) && 100 * spread > repeating_share * whole->threshold_percent)
        rk_add_note(
            notes,
            "%s: %s is unstable, with a spread of %.1f%% from run to run, so it is judged as noisy",
            whole->benchmark, whole->metric, 100 * spread);
    if (whole->is_open && tally->start_up_doubt != 0 && rk_is_past_threshold(whole))
        rk_add_note(notes,
                    "%s: the runs' environments or paths differ in size, which changes the "
                    "start-up of a shell or an interpreter",
                    whole->benchmark);
    if (whole->has_stragglers)
        rk_add_note(notes,
                    "%s: in some new runs, %s was over %.1f times the highest of the old ones",
                    whole->benchmark, whole->metric, straggler_factor);
    if (whole->is_open && MIN(whole->runs[RK_OLD], whole->runs[RK_NEW]) == 1 &&
        judge->measure != RK_MEASURE_SIZE && rk_is_past_threshold(whole))
        rk_add_note(notes, "one run on a side does not show that a program repeats its figures; "
                           "`reckon check` and `reckon bench` make several");
    if (is_timed(judge) && whole->is_open && !rk_are_paired(judge->results))
        rk_add_note(notes,
                    "times that were not measured in turns get %.0f%% more for the machine's "
                    "drift, which may be too little; `reckon check` measures in turns",
                    100 * drift_between_occasions);
}

static RkFinding *add_whole(Judge *judge, double threshold_percent)
{
    RkFinding finding = finding_of(judge, judge->tally, &judge->tally->whole, threshold_percent);
    if (judge->tally->start_up_bound != 0)
        excuse_start_up(&finding, judge->tally);
    finding.has_stragglers = has_stragglers(judge->tally);
    finding.cause = obstacle_to(judge, &finding);
    if (finding.cause) {
        finding.verdict = RK_UNSURE;
        finding.is_unjudged = true;
        finding.is_open = false;
        rk_add_note(judge->gate->notes, "%s: no verdict, because %s", finding.benchmark,
                    finding.cause);
    }
    if (!judge->mismatch && (rk_is_past_threshold(&finding) || finding.is_unjudged))
        attach_lines(judge, &finding);
    if (finding.lines && finding.estimate.error > 0 && !is_timed(judge))
        drop_noisy_lines(judge, &finding);
    explain_whole(judge, &finding);
    return rk_gate_add(judge->gate, finding);
}

static void add_process(Judge *judge, const RkTallyRow *row, const RkFinding *whole)
{
    RkFinding finding = finding_of(judge, judge->tally, row, whole->threshold_percent);
    double growth = change_of(&finding) - MAX(judge->tally->start_up_doubt, 0);
    double least = finding.values[RK_OLD]
                       ? 0
                       : MIN((double)whole->values[RK_OLD] * whole->threshold_percent / 100,
                             least_new_process);
    if (growth < MAX(least, least_process_growth) || !rk_is_past_threshold(&finding) ||
        memcmp(finding.values, whole->values, sizeof finding.values) == 0)
        return;
    finding.scope = RK_OF_PROCESS;
    attach_lines(judge, &finding);
    rk_gate_add(judge->gate, finding);
}

static void add_symbol(Judge *judge, const RkTally *tally, const RkTallyRow *row, RkFinding *whole)
{
    double threshold_percent = rk_threshold(judge->thresholds, RK_THRESHOLD_SYMBOL).percent;
    if (threshold_percent < 0)
        return;
    RkFinding finding = finding_of(judge, tally, row, threshold_percent);
    double size = fabs(change_of(&finding));
    if (size <= fabs(row->is_start_up ? tally->start_up_bound : tally->start_up_doubt))
        return;
    finding.scope = RK_OF_SYMBOL;
    finding.whole = whole;
    finding.total_change = change_of(whole);
    finding.least_change = rk_least_change_of_symbol(
        whole->estimate.centres[RK_OLD], rk_threshold(judge->thresholds, whole->metric));
    if (tally->is_sampled)
        finding.sampling = rk_estimate_sampled(row->samples[RK_OLD], row->samples[RK_NEW]);
    bool is_notable = rk_is_past_threshold(&finding) &&
                      size >= least_share_to_list * whole->estimate.centres[RK_OLD];
    if (is_notable)
        attach_lines(judge, &finding);
    /* The others are only counted among the tests. */
    if (is_notable ||
        finding.estimate.centres[RK_OLD] + finding.estimate.centres[RK_NEW] >= finding.least_change)
        rk_gate_add(judge->gate, finding);
}

/* With stacks, the runtime's work goes to the functions that ask for it. One run of each side can
 * stand for all only if they repeat. */
static RkTally *tally_details(const Judge *judge, const RkFinding *whole)
{
    RkSeries singles[2];
    if (whole->estimate.error > 0)
        return NULL;
    for (RkSideId side = RK_OLD; side <= RK_NEW; side++)
        if (!judge->results[side]->series[judge->measure].detail.profile)
            return NULL;
    for (RkSideId side = RK_OLD; side <= RK_NEW; side++)
        singles[side].runs =
            g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(RkRun)),
                                &judge->results[side]->series[judge->measure].detail, 1);
    RkTally *tally =
        rk_tally((const RkSeries *[]){&singles[RK_OLD], &singles[RK_NEW]}, whole->metric, NULL);
    g_array_unref(singles[RK_OLD].runs);
    g_array_unref(singles[RK_NEW].runs);
    return tally;
}

static void add_parts(Judge *judge, RkFinding *whole)
{
    g_autoptr(RkTally) detailed = judge->tally->parts->len ? tally_details(judge, whole) : NULL;
    const RkTally *tally = detailed ? detailed : judge->tally;
    for (guint i = 0; i < tally->parts->len; i++) {
        if (tally->is_by_process)
            add_process(judge, tally->parts->pdata[i], whole);
        else
            add_symbol(judge, tally, tally->parts->pdata[i], whole);
    }
}

static void add_metric(Judge *judge, const char *metric, double threshold_percent, bool has_parts)
{
    const RkSeries *series[] = {&judge->results[RK_OLD]->series[judge->measure],
                                &judge->results[RK_NEW]->series[judge->measure]};
    g_autoptr(GError) error = NULL;
    g_autoptr(RkTally) tally = rk_tally(series, metric, &error);
    if (!tally) {
        rk_gate_add(judge->gate, (RkFinding){judge->results[RK_NEW]->name, .metric = metric,
                                             .verdict = RK_MISSING, .cause = error->message});
        return;
    }
    judge->tally = tally;
    RkFinding *whole = add_whole(judge, threshold_percent);
    if (has_parts && whole->is_open)
        add_parts(judge, whole);
    g_clear_pointer(&judge->evidence, rk_evidence_unref);
    judge->tally = NULL;
}

/* A sampled profile's metrics all tell the same, and another tool's have no defaults. */
static double threshold_in(GHashTable *thresholds, const RkProfile *profile, uint32_t id)
{
    RkThreshold threshold = rk_threshold(thresholds, rk_profile_metric_name(profile, id));
    if (!threshold.is_default)
        return threshold.percent;
    if (id && rk_profile_metric(profile, id)->flags & RK_METRIC_SAMPLED)
        return -1;
    return !id && threshold.percent < 0 ? rk_threshold(thresholds, "samples").percent
                                        : threshold.percent;
}

static bool find_total(const RkProfile *profile, const char *metric, double *total)
{
    g_autoptr(RkSelection) selection = rk_select(profile, &(RkQuery){metric}, NULL);
    *total = selection ? (double)selection->totals[selection->metric] : 0;
    return selection != NULL;
}

/* So that "no change" does not hide a leak or churn. */
static void mention_unjudged(const Judge *judge, const RkProfile *old, const RkProfile *new,
                             const char *metric)
{
    double totals[2];
    if (judge->measure != RK_MEASURE_HEAP || judge->mismatch ||
        !rk_threshold(judge->thresholds, metric).is_default ||
        !find_total(old, metric, &totals[RK_OLD]) || !find_total(new, metric, &totals[RK_NEW]) ||
        rk_change_percent(rk_change(totals[RK_OLD], totals[RK_NEW])) <= unjudged_percent_to_mention)
        return;
    g_autofree char *before = rk_format_count(llround(totals[RK_OLD]));
    g_autofree char *after = rk_format_count(llround(totals[RK_NEW]));
    rk_add_note(judge->gate->notes,
                "%s: %s grew from %s to %s; it is judged only if it is given a threshold",
                judge->results[RK_NEW]->name, metric, before, after);
}

static void add_profile_metrics(Judge *judge, const RkProfile *old, const RkProfile *new)
{
    const char *name = judge->results[RK_NEW]->name;
    judge->depends_on_scheduling = rk_profile_fact(old, RK_FACT_DEPENDS_ON_SCHEDULING) ||
                                   rk_profile_fact(new, RK_FACT_DEPENDS_ON_SCHEDULING);
    if (judge->depends_on_scheduling)
        rk_add_note(judge->gate->notes, "%s: it has threads, so its count depends on scheduling",
                    name);
    guint first = judge->gate->findings->len;
    for (uint32_t id = 0; id < new->metrics->len; id++) {
        double threshold_percent = threshold_in(judge->thresholds, new, id);
        if (threshold_percent >= 0)
            add_metric(judge, rk_profile_metric_name(new, id), threshold_percent, id == 0);
        else if (first == judge->gate->findings->len ||
                 !rk_is_past_threshold(rk_gate_finding(judge->gate, first)))
            mention_unjudged(judge, old, new, rk_profile_metric_name(new, id));
    }
}

void rk_gate_add_measure(RkGate *gate, RkResult *const results[2], RkMeasure measure)
{
    g_autoptr(GHashTable) thresholds = rk_gate_thresholds(gate, results[RK_NEW]->thresholds);
    g_autofree char *mismatch = rk_explain_mismatch(results, measure, gate->notes);
    Judge judge = {gate, results, measure, thresholds, mismatch};
    const RkProfile *new = rk_series_run(&results[RK_NEW]->series[measure], 0)->profile;
    if (new)
        add_profile_metrics(&judge, rk_series_run(&results[RK_OLD]->series[measure], 0)->profile,
                            new);
    else if (rk_threshold(thresholds, "wall_ns").percent >= 0)
        add_metric(&judge, "wall_ns", rk_threshold(thresholds, "wall_ns").percent, false);
}

bool rk_series_repeats(const RkResult *result, RkMeasure measure)
{
    const RkSeries *series = &result->series[measure];
    const RkProfile *first = rk_series_run(series, 0)->profile;
    g_autofree double *totals = g_new(double, series->runs->len);
    for (uint32_t id = 0; id < first->metrics->len; id++) {
        double threshold_percent = threshold_in(result->thresholds, first, id);
        for (guint i = 0; threshold_percent >= 0 && i < series->runs->len; i++)
            find_total(rk_series_run(series, i)->profile, rk_profile_metric_name(first, id),
                       &totals[i]);
        if (threshold_percent >= 0 && !repeats(totals, series->runs->len, threshold_percent))
            return false;
    }
    return true;
}

static bool add_failures(RkGate *gate, RkResult *const results[2])
{
    const RkResult *old = results[RK_OLD];
    const RkResult *new = results[RK_NEW];
    const RkResult *failed = new->status == RK_RESULT_FAILED          ? new
                             : old && old->status == RK_RESULT_FAILED ? old
                                                                      : NULL;
    if (!failed)
        return false;
    bool has_both = old && old->status == RK_RESULT_FAILED && failed == new;
    g_autofree char *cause = g_strconcat(failed == old ? "in the baseline, " : "", failed->cause,
                                         has_both ? "; the baseline failed too" : "", NULL);
    rk_gate_add(gate, (RkFinding){new->name, .verdict = RK_FAILED, .cause = cause,
                                  .output = failed->output});
    return true;
}

static void mention_idle_thresholds(RkGate *gate, const RkResult *new, guint first_finding)
{
    g_autoptr(GHashTable) idle = rk_gate_thresholds(gate, new->thresholds);
    g_autoptr(GHashTable) none = rk_thresholds_new();
    for (guint i = first_finding; i < gate->findings->len; i++)
        if (rk_gate_finding(gate, i)->metric)
            g_hash_table_remove(idle, rk_gate_finding(gate, i)->metric);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, idle);
    for (void *metric, *percent; g_hash_table_iter_next(&iterator, &metric, &percent);)
        if (*(const double *)percent >= 0 && rk_threshold(none, metric).percent < 0)
            rk_add_note(gate->notes, "%s: %s has a threshold, but was not recorded", new->name,
                        (const char *)metric);
}

static void add_measures(RkGate *gate, const char *name, RkResult *const results[2])
{
    bool is_compared[RK_MEASURES];
    guint first_finding = gate->findings->len;
    for (RkMeasure measure = 0; measure < RK_MEASURES; measure++) {
        bool has_old = results[RK_OLD]->series[measure].runs->len;
        bool has_new = results[RK_NEW]->series[measure].runs->len;
        g_autofree char *cause =
            g_strdup_printf("only the %s side has the measure %s", has_old ? "old" : "new",
                            rk_measure_names[measure]);
        is_compared[measure] = has_old && has_new;
        if (is_compared[measure])
            rk_gate_add_measure(gate, results, measure);
        else if (has_old || has_new)
            rk_gate_add(gate, (RkFinding){name, .verdict = has_old ? RK_MISSING : RK_ADDED,
                                          .cause = cause});
    }
    mention_idle_thresholds(gate, results[RK_NEW], first_finding);
    if (is_compared[RK_MEASURE_COUNT] && !is_compared[RK_MEASURE_TIME])
        rk_add_note(gate->notes,
                    "time in the kernel and waiting are outside the count of instructions; "
                    "the measure time covers them");
}

void rk_gate_add_results(RkGate *gate, const char *name, RkResult *const results[2])
{
    const RkResult *old = results[RK_OLD];
    const RkResult *new = results[RK_NEW];
    if (!new || new->status == RK_RESULT_ABSENT) {
        rk_gate_add(gate, (RkFinding){name, .verdict = RK_MISSING,
                                      .cause = "the baseline has it, but it is gone"});
        return;
    }
    for (RkSideId side = RK_OLD; side <= RK_NEW; side++)
        for (guint i = 0; results[side] && i < results[side]->notes->len; i++)
            rk_add_note(gate->notes, "%s: %s", name, (const char *)results[side]->notes->pdata[i]);
    if (add_failures(gate, results))
        return;
    if (!old || old->status == RK_RESULT_ABSENT) {
        rk_gate_add(
            gate, (RkFinding){name, .verdict = RK_ADDED, .cause = "the baseline does not have it"});
        return;
    }
    if (g_strcmp0(old->command, new->command) != 0)
        rk_add_note(gate->notes, "%s: the command has changed, from `%s` to `%s`", name,
                    old->command, new->command);
    add_measures(gate, name, results);
}
