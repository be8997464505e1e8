#include "bench/run/repeats.h"

#include "analysis/gate/measure.h"
#include "base/units.h"
#include "bench/results/result_file.h"
#include "bench/run/run.h"
#include "profile/conditions.h"
#include "profile/timeline.h"

enum {
    /* A count that flips between two values at random fakes a change once in 256 times. */
    CONFIRMING_RUNS = 4,
    FIRST_LOOK = 10,
    LOOKS = 3, /* Each doubles the runs. */
};

/* No further look starts after a measure has taken this long. */
static const int64_t budget_ns = 60 * RK_NS_PER_S;

static RkSeries *series_of(const RkSuiteRun *run, unsigned id)
{
    return &run->sides[id].result->series[run->measure];
}

static void add_run(RkSuiteRun *run, unsigned id)
{
    RkSeries *series = series_of(run, id);
    const RkMeasureKind *kind = &rk_measures[run->measure];
    unsigned number = series->runs->len + 1;
    RkRun made = {0};
    g_auto(RkOutcome) outcome = {0};
    if (rk_make_run(run, &run->sides[id], number, &made, &outcome)) {
        g_array_append_val(series->runs, made);
        if (id == RK_OLD)
            run->longest_old_ns = MAX(run->longest_old_ns, made.wall_ns);
        return;
    }
    g_autofree char *what =
        kind->runs_command ? g_strdup_printf("run %u of %s", number, kind->name) : g_strdup("it");
    rk_side_fail(run, &run->sides[id], what, &outcome);
    series->has_failed_run = run->sides[id].result->status == RK_RESULT_FAILED;
}

/* The side that goes first follows the Thue-Morse sequence, ABBA BAAB, which cancels a drift and
 * falls in with no rhythm of the machine's. */
static void run_up_to(RkSuiteRun *run, unsigned count)
{
    for (unsigned round = 0; round < count; round++) {
        for (unsigned turn = 0; turn < run->side_count; turn++) {
            unsigned id = (turn + (unsigned)__builtin_parity(round)) % run->side_count;
            if (rk_can_go_on(run) && rk_is_measured(&run->sides[id]) &&
                series_of(run, id)->runs->len <= round)
                add_run(run, id);
        }
    }
}

static void forget_runs(const RkSuiteRun *run)
{
    for (unsigned id = 0; id < run->side_count; id++)
        g_array_set_size(series_of(run, id)->runs, 0);
}

static bool has_fact(const RkSuiteRun *run, const char *key, const char *value)
{
    for (unsigned id = 0; id < run->side_count; id++) {
        const RkSeries *series = series_of(run, id);
        const RkProfile *profile = series->runs->len ? rk_series_run(series, 0)->profile : NULL;
        const char *fact = profile ? rk_profile_fact(profile, key) : NULL;
        if (fact && g_str_equal(fact, value))
            return true;
    }
    return false;
}

static void add_note(RkSuiteRun *run, const char *text)
{
    rk_add_note(rk_newest_side(run)->result->notes, "%s", text);
}

/* The first run shows which way of recording sees the program's memory, for both sides alike. */
static void find_allocator(RkSuiteRun *run)
{
    static const char *const options[] = {"--translate", "--pages"};
    run_up_to(run, 1);
    for (size_t i = 0; i < G_N_ELEMENTS(options) && rk_can_go_on(run) &&
                       has_fact(run, RK_FACT_INCOMPLETE, RK_NOT_SEEN);
         i++) {
        forget_runs(run);
        run->option = options[i];
        run_up_to(run, 1);
    }
    if (g_strcmp0(run->option, "--pages") == 0)
        add_note(
            run,
            "its allocator was not seen, so the heap is measured as all the pages that it maps");
}

typedef struct {
    bool has_change;
    bool has_regression;
    bool has_doubt;
} Opinion;

static Opinion opinion_of(const RkSuiteRun *run)
{
    Opinion opinion = {0};
    if (!rk_has_two_sides(run))
        return opinion;
    g_autoptr(RkGate) gate =
        rk_gate_new(&(RkGateOptions){.needs_no_lines = true, .least_tests = run->noisy_totals});
    rk_gate_add_measure(gate, (RkResult *[]){run->sides[RK_OLD].result, run->sides[RK_NEW].result},
                        run->measure);
    rk_gate_conclude(gate);
    for (guint i = 0; i < gate->findings->len; i++) {
        const RkFinding *finding = rk_gate_finding(gate, i);
        opinion.has_change |= finding->verdict == RK_IMPROVED || finding->verdict == RK_REGRESSED;
        opinion.has_regression |= finding->verdict == RK_REGRESSED;
        opinion.has_doubt |= finding->verdict == RK_UNSURE && !finding->is_unjudged;
    }
    return opinion;
}

static void run_noisy(RkSuiteRun *run)
{
    int64_t start_ns = rk_now_ns();
    for (unsigned id = 0; rk_has_two_sides(run) && id < 2; id++)
        series_of(run, id)->looks = LOOKS;
    run_up_to(run, FIRST_LOOK);
    for (unsigned look = 1;
         look < LOOKS && rk_now_ns() - start_ns < budget_ns && opinion_of(run).has_doubt; look++)
        run_up_to(run, FIRST_LOOK << look);
}

static bool repeats(const RkSuiteRun *run)
{
    for (const RkSide *side = run->sides; rk_can_go_on(run) && side < run->sides + run->side_count;
         side++)
        if (rk_is_measured(side) && !rk_series_repeats(side->result, run->measure))
            return false;
    return true;
}

static void run_repeatable(RkSuiteRun *run)
{
    run_up_to(run, 2);
    if (!rk_has_two_sides(run) || has_fact(run, RK_FACT_DEPENDS_ON_SCHEDULING, "yes") ||
        opinion_of(run).has_change)
        run_up_to(run, CONFIRMING_RUNS);
    if (!repeats(run) || opinion_of(run).has_doubt)
        run_noisy(run);
}

/* If this fails, the verdict stands without it. */
static void add_details(RkSuiteRun *run)
{
    for (unsigned id = 0; id < 2; id++) {
        g_auto(RkOutcome) outcome = {0};
        if (!rk_make_run(run, &run->sides[id], RK_DETAIL_RUN, &series_of(run, id)->detail,
                         &outcome)) {
            add_note(run,
                     "a further run with call stacks failed, so its lines are known less well");
            return;
        }
    }
}

static void check_completeness(const RkSuiteRun *run, unsigned id)
{
    const RkSeries *series = series_of(run, id);
    for (guint i = 0; i < series->runs->len && rk_is_measured(&run->sides[id]); i++) {
        const RkProfile *profile = rk_series_run(series, i)->profile;
        g_autofree char *gap = profile ? rk_explain_partial_profile(profile) : NULL;
        if (gap)
            rk_result_fail(run->sides[id].result, NULL, "in run %u of %s, %s", i + 1,
                           rk_measures[run->measure].name, gap);
    }
}

void rk_take_measure(RkSuiteRun *run, RkMeasure measure)
{
    const RkMeasureKind *kind = &rk_measures[measure];
    run->measure = measure;
    run->option = NULL;
    run->longest_old_ns = 0;
    if (measure == RK_MEASURE_HEAP)
        find_allocator(run);
    if (!kind->has_profiles && !run->sides->uses) {
        /* The first run of a new file pays for reading it. */
        run_up_to(run, 1);
        forget_runs(run);
    }
    if (!kind->runs_command)
        run_up_to(run, 1);
    else if (run->benchmark->runs)
        run_up_to(run, (unsigned)run->benchmark->runs);
    else if (kind->is_noisy)
        run_noisy(run);
    else
        run_repeatable(run);
    for (unsigned id = 0; id < run->side_count; id++)
        check_completeness(run, id);
    if (kind->detail_options && opinion_of(run).has_regression)
        add_details(run);
}
