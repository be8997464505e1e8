#include "bench/measure/repeats.h"

#include "analysis/gate/compare/measure.h"
#include "base/units.h"
#include "bench/measure/clock_loops.h"
#include "bench/measure/series.h"
#include "bench/measure/timing.h"
#include "bench/system/processor.h"
#include "profile/conditions.h"
#include "profile/timeline.h"

enum {
    /* With this many runs, a count that flips between two values at random looks like a change only
     * once in 256 times. */
    CONFIRMING_RUNS = 4,
    RUNS_AT_FIRST_TEST = 10,
    INTERIM_TESTS = 3, /* Each test after the first has twice the runs. */
};

/* No further runs are added after a measure has taken this long. */
static const int64_t budget_ns = 60 * RK_NS_PER_S;

static bool has_fact(const RkSuiteRun *run, const char *key, const char *value)
{
    for (unsigned id = 0; id < run->side_count; id++) {
        const RkProfile *profile = rk_first_profile(run->sides[id].result, run->measure);
        const char *fact = profile ? rk_profile_fact(profile, key) : NULL;
        if (fact && g_str_equal(fact, value))
            return true;
    }
    return false;
}

/* Makes the first run, with one fallback option after another until the recorder sees the program's
 * allocator on both sides. */
static void find_allocator(RkSuiteRun *run)
{
    static const char *const options[] = {"--translate", "--pages", NULL};
    rk_series_extend(run, 1);
    for (size_t i = rk_processor_can_count() ? 0 : 1;
         options[i] && rk_suite_run_can_continue(run) &&
         has_fact(run, RK_FACT_INCOMPLETE, RK_ALLOCATOR_NOT_SEEN);
         i++) {
        rk_series_forget(run);
        run->option = options[i];
        rk_series_extend(run, 1);
    }
}

static bool may_have_threads(const RkSuiteRun *run)
{
    for (const RkSide *side = run->sides; side < run->sides + run->side_count; side++)
        if (!side->uses || side->uses->has_threads)
            return true;
    return false;
}

/* Makes the first steady run. A program may need the threads that this takes from it, as when one
 * job of rayon's waits for another. Then both sides are counted as they are. */
static void try_steady_run(RkSuiteRun *run)
{
    run->may_hang = true;
    bool is_good = rk_series_extend(run, 1);
    run->may_hang = false;
    if (is_good || *run->error)
        return;
    for (unsigned id = 0; id < run->side_count; id++)
        if (rk_series_of(run, id)->has_failed_run)
            rk_result_forget_failure(run->sides[id].result);
    rk_series_forget(run);
    run->fails_if_steady = true;
    if (rk_series_extend(run, 1))
        rk_add_note(rk_suite_run_new_side(run)->result->notes,
                    "it failed or hung in a steady run, so it was counted as it is; `steady = off` "
                    "spares the attempt");
}

typedef struct {
    bool has_change;
    bool is_unsure;
} InterimVerdict;

static InterimVerdict interim_verdict(const RkSuiteRun *run)
{
    InterimVerdict verdict = {0};
    g_autoptr(RkGate) gate = rk_series_interim_verdict(run, run->measure);
    for (guint i = 0; gate && i < gate->findings->len; i++) {
        const RkFinding *finding = rk_gate_finding(gate, i);
        verdict.has_change |= finding->verdict == RK_IMPROVED || finding->verdict == RK_REGRESSED;
        verdict.is_unsure |= finding->verdict == RK_UNSURE && !finding->is_unjudged;
    }
    return verdict;
}

static void run_noisy(RkSuiteRun *run)
{
    int64_t start_ns = rk_now_ns();
    for (unsigned id = 0; rk_suite_run_has_two_sides(run) && id < 2; id++)
        rk_series_of(run, id)->interim_tests = INTERIM_TESTS;
    /* A long benchmark gets fewer runs, and so shows only larger changes. */
    for (unsigned count = CONFIRMING_RUNS;
         count <= RUNS_AT_FIRST_TEST &&
         (count == CONFIRMING_RUNS || rk_now_ns() - start_ns < budget_ns);
         count++)
        rk_series_extend(run, count);
    for (unsigned test = 1; test < INTERIM_TESTS && rk_now_ns() - start_ns < budget_ns / 2 &&
                            interim_verdict(run).is_unsure;
         test++)
        rk_series_extend(run, RUNS_AT_FIRST_TEST << test);
}

static bool is_stable(const RkSuiteRun *run)
{
    for (const RkSide *side = run->sides;
         rk_suite_run_can_continue(run) && side < run->sides + run->side_count; side++)
        if (rk_side_is_measured(side) && !rk_series_is_stable(side->result, run->measure))
            return false;
    return true;
}

static void run_deterministic(RkSuiteRun *run)
{
    /* A harness's benchmark is confirmed by running it alone. */
    bool is_confirmed = run->measure == RK_MEASURE_COUNT && run->harness_suite &&
                        rk_harness_suite_can_isolate(run->harness_suite);
    if (!rk_suite_run_has_two_sides(run) || has_fact(run, RK_FACT_DEPENDS_ON_SCHEDULING, "yes") ||
        (!is_confirmed && interim_verdict(run).has_change))
        rk_series_extend(run, CONFIRMING_RUNS);
    if (!is_stable(run) || interim_verdict(run).is_unsure)
        run_noisy(run);
}

static void check_completeness(const RkSuiteRun *run, unsigned id)
{
    const RkSeries *series = rk_series_of(run, id);
    for (guint i = 0; i < series->runs->len && rk_side_is_measured(&run->sides[id]); i++) {
        const RkProfile *profile = rk_series_run(series, i)->profile;
        g_autofree char *gap = profile ? rk_explain_partial_profile(profile) : NULL;
        if (gap)
            rk_result_fail(run->sides[id].result, NULL, "in run %u of %s, %s", i + 1,
                           rk_measures[run->measure].name, gap);
    }
}

static bool runs_go(const RkSuiteRun *run)
{
    for (const RkSide *side = run->sides; side < run->sides + run->side_count; side++)
        if (rk_side_is_measured(side) && !side->runs_go)
            return false;
    return true;
}

bool rk_repeats_screen(RkSuiteRun *run, RkMeasure measure)
{
    rk_series_begin(run, measure);
    if (rk_suite_run_is_steady(run) && may_have_threads(run) && !run->harness_suite->current)
        try_steady_run(run);
    rk_series_extend(run, run->benchmark->runs ? (unsigned)run->benchmark->runs : 2);
    for (unsigned id = 0; id < run->side_count; id++)
        check_completeness(run, id);
    InterimVerdict verdict = interim_verdict(run);
    return verdict.has_change || verdict.is_unsure || !is_stable(run);
}

/* A check takes the memory of each of a harness's benchmarks by itself, so a run that shows no
 * change is not repeated. */
static bool is_one_of_many(const RkSuiteRun *run)
{
    return run->harness_suite && run->measure != RK_MEASURE_COUNT &&
           rk_suite_run_has_two_sides(run);
}

void rk_repeats_take_measure(RkSuiteRun *run, RkMeasure measure)
{
    const RkMeasureKind *kind = &rk_measures[measure];
    unsigned fixed_runs = rk_benchmark_fixed_runs(run->benchmark, measure);
    if (!rk_processor_can_measure(measure) ||
        (kind->needs_ptrace && !run->plan->suite->is_traced) ||
        (kind->is_for_go && !runs_go(run)) || (kind->runs_command && run->judges_one_round))
        return;
    rk_series_begin(run, measure);
    if (kind->needs_allocator)
        find_allocator(run);
    if (rk_suite_run_is_steady(run) && may_have_threads(run) && !run->harness_suite)
        try_steady_run(run);
    if (!kind->has_profiles && !run->sides->uses) {
        /* Discard a warm-up run, which pays for reading the program from disk. */
        rk_series_extend(run, 1);
        rk_series_forget(run);
    }
    if (kind->runs_command && !kind->is_noisy)
        rk_series_extend(run, fixed_runs == 1 || is_one_of_many(run) ? 1 : 2);
    if (measure == RK_MEASURE_COUNT && !run->harness_suite)
        rk_clock_loops_test_counted(run);
    if (!kind->runs_command || run->judges_one_round)
        rk_series_extend(run, 1);
    else if (fixed_runs)
        rk_series_extend(run, fixed_runs);
    else if (rk_measure_is_wall_time(measure))
        rk_timing_take(run);
    else if (kind->is_noisy)
        run_noisy(run);
    else if (!is_one_of_many(run) || interim_verdict(run).has_change)
        run_deterministic(run);
    for (unsigned id = 0; id < run->side_count; id++)
        check_completeness(run, id);
}
