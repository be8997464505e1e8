#include "bench/measure/rounds.h"

#include "base/units.h"
#include "bench/measure/extra_runs.h"
#include "bench/measure/repeats.h"
#include "bench/measure/series.h"
#include "bench/measure/timing.h"
#include "bench/run/shared_runs.h"
#include "bench/system/processor.h"
#include "profile/conditions.h"

#include <math.h>

/* The whole suite is timed this often, for as long as that has taken less than this. The clock gets
 * longer where no count can decide in its place. */
static const struct {
    unsigned runs;
    int64_t budget_ns;
    int64_t uncounted_ns;
} timed_runs[] = {
    {.runs = 2, .budget_ns = INT64_MAX, .uncounted_ns = INT64_MAX},
    {.runs = 4, .budget_ns = 30 * RK_NS_PER_S, .uncounted_ns = INT64_MAX},
    {.runs = 9, .budget_ns = 12 * RK_NS_PER_S, .uncounted_ns = 60 * RK_NS_PER_S},
    {.runs = 19, .budget_ns = 1 * RK_NS_PER_S, .uncounted_ns = 10 * RK_NS_PER_S},
};

static const int64_t isolation_budget_ns = 10 * RK_NS_PER_S;
static const int64_t uncounted_isolation_ns = 60 * RK_NS_PER_S;
static const double risk_of_hint = 0.05;
static const double change_beyond_doubt = 0.5;

/* One run gives both the count and the allocations, so the count's thresholds must cover both. */
static void set_thresholds(const RkSuiteRun *run)
{
    const RkDefaultThreshold *of_heap = rk_measures[RK_MEASURE_ALLOCATIONS].thresholds;
    const bool *measures = run->benchmark->measures;
    for (const RkSide *side = run->sides; side < run->sides + run->side_count; side++) {
        GHashTable *thresholds = side->result->thresholds;
        for (size_t i = 0; measures[RK_MEASURE_HEAP] && i < RK_MAX_JUDGED_METRICS; i++)
            if (!g_hash_table_contains(thresholds, of_heap[i].metric))
                rk_thresholds_set(thresholds, of_heap[i].metric, of_heap[i].percent);
        for (size_t i = 0; !measures[RK_MEASURE_COUNT] && i < RK_MAX_JUDGED_METRICS; i++)
            rk_thresholds_set(thresholds, rk_measures[RK_MEASURE_COUNT].thresholds[i].metric, -1);
    }
}

/* Where very many benchmarks have changed, to confirm each would take long. After a while, that is
 * done only until one regression is certain. */
static bool is_worth_isolating(const RkHarnessSuite *suite, bool is_worse)
{
    return rk_harness_suite_can_isolate(suite) &&
           (suite->alone_ns <
                (rk_processor_can_count() ? isolation_budget_ns : uncounted_isolation_ns) ||
            (is_worse && !suite->has_regression));
}

static bool has_finding(const RkSuiteRun *run, RkVerdict verdict)
{
    g_autoptr(RkGate) gate = rk_series_interim_verdict(run, RK_NO_MEASURE);
    for (guint i = 0; gate && i < gate->findings->len; i++)
        if (rk_gate_finding(gate, i)->verdict == verdict)
            return true;
    return false;
}

static void isolate(RkSuiteRun *run)
{
    rk_series_forget(run);
    run->harness_suite->is_alone = true;
}

/* The side whose counted batch had fewer rounds than the other's, or NULL. */
static RkSide *side_with_fewer_rounds(RkSuiteRun *run)
{
    if (!rk_suite_run_has_two_sides(run))
        return NULL;
    int64_t rounds[2];
    for (RkSideId id = RK_OLD; id <= RK_NEW; id++)
        rounds[id] = rk_profile_number_fact(
            rk_first_profile(run->sides[id].result, RK_MEASURE_COUNT), RK_FACT_ROUNDS);
    if (rounds[RK_OLD] == rounds[RK_NEW] || !run->benchmark->is_steady)
        return NULL;
    return &run->sides[rounds[RK_OLD] < rounds[RK_NEW] ? RK_OLD : RK_NEW];
}

/* What a round costs may depend on how many there are, so both sides get the same number: that of
 * the dearer side, which is quick to run on both. */
static void take_count(RkSuiteRun *run)
{
    RkHarnessSuite *suite = run->harness_suite;
    set_thresholds(run);
    bool has_doubt = rk_repeats_screen(run, RK_MEASURE_COUNT);
    RkSide *dearer = suite->harness->timer.uses_thread_clock ? NULL : side_with_fewer_rounds(run);
    if (!has_doubt && !dearer)
        return;
    if (is_worth_isolating(suite, has_finding(run, RK_REGRESSED)) ||
        (dearer && has_finding(run, RK_UNSURE))) {
        isolate(run);
        if (dearer)
            rk_shared_runs_fix_rounds(run, dearer);
    }
    rk_repeats_take_measure(run, RK_MEASURE_COUNT);
    suite->has_regression |= has_finding(run, RK_REGRESSED);
    suite->is_alone = false;
    g_clear_pointer(&suite->steps, g_bytes_unref);
}

/* Without the translator, the allocations of a round cannot be told from the harness's. */
static void take_peaks(RkSuiteRun *run)
{
    if (run->harness_suite->harness->hides_peaks) {
        rk_add_note(
            rk_suite_run_new_side(run)->result->notes,
            "memory is not judged on this processor, since the harness's own would hide it; "
            "add a benchmark that runs the same code without the harness");
        return;
    }
    rk_repeats_take_measure(run, RK_MEASURE_HEAP);
    if (rk_suite_run_can_continue(run))
        rk_repeats_take_measure(run, RK_MEASURE_RESIDENT);
}

static bool may_time_all(const RkSuiteRun *run, unsigned count)
{
    unsigned fixed_runs = rk_benchmark_fixed_runs(run->benchmark, RK_MEASURE_TIME);
    if (fixed_runs)
        return count <= fixed_runs;
    for (size_t i = 0; i < G_N_ELEMENTS(timed_runs); i++)
        if (count <= timed_runs[i].runs &&
            run->harness_suite->timed_ns < (run->benchmark->is_timed_for_count
                                                ? timed_runs[i].uncounted_ns
                                                : timed_runs[i].budget_ns))
            return true;
    return count <= run->harness_suite->sides[run->side_count - 1].run_counts[RK_MEASURE_TIME];
}

/* Whether the time may have changed, and the count does not say the same already. */
static const RkFinding *find_hint(const RkSuiteRun *run, const RkGate *gate)
{
    const RkFinding *clock = NULL;
    RkVerdict of_count = RK_SAME;
    for (guint i = 0; gate && i < gate->findings->len; i++) {
        const RkFinding *finding = rk_gate_finding(gate, i);
        if (finding->scope != RK_OF_BENCHMARK || !finding->has_estimate)
            continue;
        if (finding->measure == RK_MEASURE_TIME)
            clock = finding;
        else if ((g_str_equal(finding->metric, "Ir") || g_str_equal(finding->metric, "cycles")) &&
                 finding->verdict <= RK_IMPROVED)
            of_count = finding->verdict;
    }
    if (!clock || !rk_finding_is_past_threshold(clock) || clock->time_cause == RK_CAUSE_MACHINE ||
        clock->time_cause == RK_CAUSE_PLACEMENT ||
        of_count == (clock->estimate.change > 0 ? RK_REGRESSED : RK_IMPROVED))
        return NULL;
    /* With no count to catch it, any sign of a slow-down is followed up while there is time. */
    if (clock->cannot_count && clock->estimate.change > 0 &&
        run->harness_suite->alone_ns < uncounted_isolation_ns)
        return clock;
    double margin = rk_estimate_margin(&clock->estimate, risk_of_hint);
    return fabs(clock->estimate.change) > MIN(margin, change_beyond_doubt) ? clock : NULL;
}

static void take_time(RkSuiteRun *run)
{
    rk_series_begin(run, RK_MEASURE_TIME);
    for (unsigned count = 1; may_time_all(run, count) && rk_series_extend(run, count);)
        count++;
    g_autoptr(RkGate) gate = rk_series_interim_verdict(run, RK_NO_MEASURE);
    const RkFinding *hint = find_hint(run, gate);
    /* An edit moves the code of most other benchmarks, so rule that out first, for all at once. */
    if (hint && hint->wanted == RK_MEASURE_SIMULATED &&
        rk_extra_runs_gather(run, RK_MEASURE_SIMULATED)) {
        rk_gate_free(gate);
        gate = rk_series_interim_verdict(run, RK_NO_MEASURE);
        hint = find_hint(run, gate);
    }
    if (!hint || rk_benchmark_fixed_runs(run->benchmark, RK_MEASURE_TIME) ||
        !is_worth_isolating(run->harness_suite, hint->estimate.change > 0))
        return;
    rk_series_begin(run, RK_MEASURE_TIME);
    isolate(run);
    rk_timing_take(run);
}

void rk_rounds_take_measures(RkSuiteRun *run)
{
    const bool *measures = run->benchmark->measures;
    bool is_timed = run->harness_suite->harness->prepare != NULL;
    for (const RkSide *side = run->sides; is_timed && side < run->sides + run->side_count; side++)
        side->result->series[RK_MEASURE_TIME].time_scale = RK_ROUND_SCALE;
    run->harness_suite->is_alone = false;
    if (rk_processor_can_count() && (measures[RK_MEASURE_COUNT] || measures[RK_MEASURE_HEAP]))
        take_count(run);
    else if (measures[RK_MEASURE_HEAP])
        take_peaks(run);
    if (is_timed && measures[RK_MEASURE_TIME] && rk_suite_run_can_continue(run))
        take_time(run);
    if (is_timed && measures[RK_MEASURE_CPU] && rk_suite_run_can_continue(run))
        rk_repeats_take_measure(run, RK_MEASURE_CPU);
    if (rk_suite_run_can_continue(run))
        rk_extra_runs_make(run);
    if (!rk_processor_can_count())
        run->harness_suite->has_regression |= has_finding(run, RK_REGRESSED);
}
