#include "bench/measure/clock_loops.h"

#include "analysis/query/selection.h"
#include "bench/measure/series.h"
#include "bench/measure/slowed_runs.h"
#include "bench/results/result_file.h"
#include "bench/run/run.h"
#include "bench/system/processor.h"
#include "profile/conditions.h"
#include "profile/result/loop_round.h"

#include <math.h>

typedef enum {
    FULL_SPEED,
    SLOW,
    SLOWEST,
    FIRST_FOR_ROUNDS,
    TRIALS = FIRST_FOR_ROUNDS + RK_LOOP_SPEEDS,
} Trial;

static const char *const trial_options[TRIALS] = {
    /* Little, so that a timeout with some room to spare does not fire. */
    [SLOW] = "--slow-down=2",
    /* Enough to stop a loop one step sooner, even if each step has ten times the rounds. */
    [SLOWEST] = "--slow-down=10",
    /* These have call stacks, which slows them further. */
    [FIRST_FOR_ROUNDS] = NULL,
    "--slow-down=2",
    "--slow-down=6",
};

enum {
    /* A loop whose steps grow reads the clock no more often than this. */
    FEW_READINGS = 200,
};

/* As shares of the count. A log's digits vary by less than the first. */
static const double min_variation = 0.00001;
static const double wide_variation = 0.03;
static const double min_fall = 0.02;
/* A JIT compiler's threads, for one, get further in a slower run. */
static const double min_fall_with_threads = 0.1;
static const double max_fall = 0.5;

/* One side's counts. */
typedef struct {
    RkSide *side;
    unsigned runs; /* This and the rest, up to `at`, are about those at full speed. */
    double lowest;
    double highest;
    double sum;
    int64_t readings; /* Of the clock; the most in any run. */
    bool has_timers;
    bool has_threads;
    RkRun at[TRIALS]; /* Empty if it was not made, or failed. */
} Counts;

typedef struct {
    RkSuiteRun *run;
    Counts sides[2]; /* Only those that are measured. */
    unsigned side_count;
} Test;

static double total_of(const RkProfile *profile)
{
    double total = 0;
    rk_select_total(profile, "Ir", &total);
    return total;
}

static void add_run(Counts *counts, const RkProfile *profile)
{
    double total = total_of(profile);
    counts->lowest = counts->runs++ ? fmin(counts->lowest, total) : total;
    counts->highest = fmax(counts->highest, total);
    counts->sum += total;
    counts->readings =
        MAX(counts->readings, rk_profile_number_fact(profile, RK_FACT_CLOCK_READINGS));
    counts->has_timers |= rk_profile_fact(profile, RK_FACT_TIMERS) != NULL;
    counts->has_threads |= rk_profile_fact(profile, RK_FACT_DEPENDS_ON_SCHEDULING) != NULL;
}

static Test test_begin(RkSuiteRun *run)
{
    Test test = {.run = run};
    for (RkSide *side = run->sides; side < run->sides + run->side_count; side++) {
        if (!rk_side_is_measured(side))
            continue;
        Counts *counts = &test.sides[test.side_count++];
        counts->side = side;
        const RkSeries *series = &side->result->series[RK_MEASURE_COUNT];
        for (guint i = 0; i < series->runs->len; i++)
            add_run(counts, rk_series_run(series, i)->profile);
    }
    return test;
}

static void test_clear(Test *test)
{
    for (unsigned id = 0; id < test->side_count; id++)
        for (Trial trial = 0; trial < TRIALS; trial++)
            rk_run_clear(&test->sides[id].at[trial]);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Test, test_clear)

/* A run that fails shows nothing: the program may have a timeout, which has now fired. */
static void make_trial(Test *test, Trial trial)
{
    RkSuiteRun *run = test->run;
    RkAttempt attempts[RK_MAX_JOBS] = {0};
    for (unsigned id = 0; id < test->side_count; id++)
        attempts[id].side = test->sides[id].side;
    unsigned number = trial >= FIRST_FOR_ROUNDS
                          ? RK_DETAIL_RUN
                          : test->sides->side->result->series[RK_MEASURE_COUNT].runs->len + 1;
    run->may_hang = true;
    run->option = trial_options[trial];
    size_t step = rk_run_may_be_concurrent(run) ? test->side_count : 1;
    for (size_t first = 0; first < test->side_count && !*run->error; first += step)
        rk_run_make(run, number, &attempts[first], step);
    run->option = NULL;
    run->may_hang = false;
    for (unsigned id = 0; id < test->side_count; id++) {
        Counts *counts = &test->sides[id];
        RkRun *made = &attempts[id].made;
        g_autofree char *gap = made->profile ? rk_explain_partial_profile(made->profile) : NULL;
        if (made->profile && !gap) {
            if (trial == FULL_SPEED)
                add_run(counts, made->profile);
            counts->at[trial] = *made;
            *made = (RkRun){0};
        }
        rk_run_unstage(run, counts->side, number);
        rk_attempt_clear(&attempts[id]);
    }
}

static bool for_any_side(const Test *test, bool (*holds)(const Counts *))
{
    for (unsigned id = 0; id < test->side_count; id++)
        if (holds(&test->sides[id]))
            return true;
    return false;
}

/* One reading measures nothing, and is mostly a seed. */
static bool uses_clock(const Counts *counts)
{
    return counts->readings > 1 || counts->has_timers;
}

static bool has_too_few_readings(const Counts *counts)
{
    return counts->readings < RK_LOOP_SPEEDS;
}

static bool reads_clock_repeatedly(const Counts *counts)
{
    return !has_too_few_readings(counts);
}

static double variation_of(const Counts *counts)
{
    return (counts->highest - counts->lowest) / fmax(counts->highest, 1);
}

/* Otherwise each run made the same few readings, and so the same steps of any loop. */
static bool may_have_other_rounds(const Counts *counts)
{
    return uses_clock(counts) && (counts->has_timers || counts->readings > FEW_READINGS ||
                                  counts->runs < 2 || variation_of(counts) > min_variation);
}

static bool have_other_readings(const Test *test)
{
    return test->side_count == 2 && test->sides[0].readings != test->sides[1].readings;
}

static bool has_fallen_at(const Counts *counts, Trial trial)
{
    if (!counts->at[trial].profile || !counts->runs || !uses_clock(counts))
        return false;
    double total = total_of(counts->at[trial].profile);
    double fall = CLAMP(3 * variation_of(counts),
                        counts->has_threads ? min_fall_with_threads : min_fall, max_fall);
    return total < counts->lowest && total < (1 - fall) * counts->sum / counts->runs;
}

/* On a busy machine, a run at full speed can be as slow as one that was slowed a little. */
static bool needs_slowest_run(const Counts *counts)
{
    const RkProfile *slow = counts->at[SLOW].profile;
    return slow && uses_clock(counts) &&
           (total_of(slow) < (1 - min_fall) * counts->highest ||
            variation_of(counts) > wide_variation);
}

static bool may_grow_in_steps(const Counts *counts)
{
    return uses_clock(counts) && counts->readings <= FEW_READINGS && !counts->has_threads;
}

static bool depends_on_clock(const Counts *counts)
{
    return has_fallen_at(counts, counts->at[SLOWEST].profile ? SLOWEST : SLOW);
}

static bool finds_dependence(Test *test, bool is_suspect)
{
    test->run->is_clock_tested = true;
    make_trial(test, SLOW);
    if (for_any_side(test, needs_slowest_run) ||
        (is_suspect && for_any_side(test, may_grow_in_steps)))
        make_trial(test, SLOWEST);
    return for_any_side(test, depends_on_clock);
}

static void refuse(const Test *test, const char *reason)
{
    const Counts *last = &test->sides[test->side_count - 1];
    const Counts *counts = depends_on_clock(last) ? last : test->sides;
    const RkProfile *slowed = counts->at[counts->at[SLOWEST].profile ? SLOWEST : SLOW].profile;
    rk_result_fail(counts->side->result, NULL,
                   "its amount of work depends on the clock: slowed down, it ran %.0f%% fewer "
                   "instructions. One round cannot be judged instead, since %s; give it a fixed "
                   "number of rounds or, if it has a harness, keep its symbols and name that in "
                   "the key `runner`",
                   100 * (1 - total_of(slowed) * counts->runs / counts->sum), reason);
}

static bool find_rounds(const Counts *counts, RkProfile *rounds[RK_LOOP_SPEEDS], GError **error)
{
    const RkProfile *runs[RK_LOOP_SPEEDS];
    for (int i = 0; i < RK_LOOP_SPEEDS; i++) {
        runs[i] = counts->at[FIRST_FOR_ROUNDS + i].profile;
        if (!runs[i])
            return rk_fail(error, RK_ERROR_USAGE, "a run at another speed failed");
    }
    /* A busy machine can upset their order. */
    for (int pass = 1; pass < RK_LOOP_SPEEDS; pass++) {
        for (int i = 1; i < RK_LOOP_SPEEDS; i++) {
            const RkProfile *before = runs[i - 1];
            if (total_of(runs[i]) > total_of(before)) {
                runs[i - 1] = runs[i];
                runs[i] = before;
            }
        }
    }
    return rk_loop_round_find(runs, rounds, error);
}

/* Takes the profiles. */
static void replace_runs(const RkSuiteRun *run, const Counts *counts,
                         RkProfile *rounds[RK_LOOP_SPEEDS])
{
    RkSeries *series = &counts->side->result->series[RK_MEASURE_COUNT];
    for (guint i = 0; i < series->runs->len; i++)
        rk_run_unstage(run, counts->side, i + 1);
    g_array_set_size(series->runs, 0);
    for (unsigned i = 0; i < RK_LOOP_SPEEDS; i++) {
        RkRun made = {.profile = g_steal_pointer(&rounds[i]),
                      .wall_ns = counts->at[FIRST_FOR_ROUNDS + i].wall_ns};
        if (!*run->error)
            rk_run_stage(run, counts->side, &made, i + 1);
        g_array_append_val(series->runs, made);
    }
}

static void judge_one_round(Test *test)
{
    RkSuiteRun *run = test->run;
    for (Trial trial = FIRST_FOR_ROUNDS; trial < TRIALS; trial++)
        make_trial(test, trial);
    RkProfile *rounds[2][RK_LOOP_SPEEDS] = {0};
    g_autoptr(GError) cause = NULL;
    for (unsigned id = 0; id < test->side_count && !cause; id++)
        find_rounds(&test->sides[id], rounds[id], &cause);
    if (cause) {
        refuse(test, cause->message);
        for (int i = 0; i < RK_LOOP_SPEEDS; i++)
            g_clear_pointer(&rounds[0][i], rk_profile_free);
        return;
    }
    for (unsigned id = 0; id < test->side_count; id++)
        replace_runs(run, &test->sides[id], rounds[id]);
    run->judges_one_round = true;
    rk_add_note(
        rk_suite_run_new_side(run)->result->notes,
        "its number of rounds depends on the clock, so the count is that of one round, from "
        "one reading of the clock to the next; time and memory are not judged");
}

static bool test_first_runs(Test *test)
{
    /* A single side may later be compared with any other. */
    bool is_suspect = test->side_count == 1 || have_other_readings(test);
    return (for_any_side(test, may_have_other_rounds) ||
            (is_suspect && for_any_side(test, reads_clock_repeatedly))) &&
           finds_dependence(test, have_other_readings(test));
}

void rk_clock_loops_test_uncounted(RkSuiteRun *run)
{
    const bool *measures = run->benchmark->measures;
    /* A single timed run gets no verdict anyway. */
    if (!rk_processor_can_count() || measures[RK_MEASURE_COUNT] ||
        !(measures[RK_MEASURE_TIME] || measures[RK_MEASURE_CPU]) || run->benchmark->runs == 1 ||
        !rk_suite_run_can_continue(run))
        return;
    g_auto(Test) test = test_begin(run);
    rk_series_begin(run, RK_MEASURE_COUNT);
    make_trial(&test, FULL_SPEED);
    if (test_first_runs(&test))
        refuse(&test, "the measure count is off");
}

void rk_clock_loops_test_counted(RkSuiteRun *run)
{
    g_auto(Test) test = test_begin(run);
    if (!rk_suite_run_can_continue(run) || !test_first_runs(&test))
        return;
    /* Spare the runs that would look for a round in vain. */
    if (for_any_side(&test, has_too_few_readings))
        refuse(&test, RK_LOOP_IS_UNMARKED);
    else
        judge_one_round(&test);
}

static bool clock_disagrees_with_count(const RkSuiteRun *run)
{
    g_autoptr(RkGate) gate = rk_series_interim_verdict(run, RK_NO_MEASURE);
    RkVerdict verdicts[RK_MEASURES];
    for (RkMeasure measure = 0; measure < RK_MEASURES; measure++)
        verdicts[measure] = RK_SAME;
    for (guint i = 0; gate && i < gate->findings->len; i++) {
        const RkFinding *finding = rk_gate_finding(gate, i);
        if (finding->has_estimate && finding->scope == RK_OF_BENCHMARK)
            verdicts[finding->measure] = MIN(verdicts[finding->measure], finding->verdict);
    }
    return verdicts[RK_MEASURE_TIME] <= RK_IMPROVED &&
           verdicts[RK_MEASURE_TIME] != verdicts[RK_MEASURE_COUNT];
}

void rk_clock_loops_test_late(RkSuiteRun *run)
{
    if (!rk_processor_can_count()) {
        rk_slowed_runs_test(run);
        return;
    }
    if (run->is_clock_tested || !rk_suite_run_has_two_sides(run))
        return;
    g_auto(Test) test = test_begin(run);
    rk_series_begin(run, RK_MEASURE_COUNT);
    if (for_any_side(&test, uses_clock) && clock_disagrees_with_count(run) &&
        finds_dependence(&test, true))
        refuse(&test, RK_LOOP_IS_UNMARKED);
}
