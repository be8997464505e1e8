#include "bench/measure/timing.h"

#include "analysis/gate/compare/placement.h"
#include "base/units.h"
#include "bench/measure/series.h"
#include "bench/system/processor.h"

#include <math.h>

/* The numbers of runs of each side after which an interim test is made. */
static const unsigned runs_at_test[] = {4, 6, 9, 13, 19, 28, 42, 64, 128, 256, 512, 1024};
/* The last few are for a short benchmark on a processor where no count decides in the clock's
 * place. */
static const unsigned uncounted_tests = 4;
static const unsigned max_runs_alone = 10;
/* The accepted chance of stopping too early. That can miss a change, but raises no false alarm. */
static const double risk_of_stopping = 0.05;
/* No further run starts after this long, */
static const int64_t budget_ns = 10 * RK_NS_PER_S;
/* or after this long where the runs so far hint at a change. */
static const int64_t longest_budget_ns = 60 * RK_NS_PER_S;

typedef enum {
    DECIDED,
    UNDECIDED,
    LIKELY_CHANGED,
} Certainty;

/* The verdict that would stand if the clock showed nothing. */
static RkVerdict verdict_of_count(const RkSuiteRun *run)
{
    if (!run->benchmark->measures[RK_MEASURE_COUNT])
        return RK_UNSURE;
    g_autoptr(RkGate) gate = rk_series_interim_verdict(run, RK_MEASURE_COUNT);
    RkVerdict verdict = RK_SAME;
    for (guint i = 0; gate && i < gate->findings->len; i++)
        if (rk_gate_finding(gate, i)->verdict <= RK_IMPROVED)
            verdict = MIN(verdict, rk_gate_finding(gate, i)->verdict);
    return verdict;
}

static Certainty certainty_of(const RkFinding *clock, RkVerdict of_count)
{
    if (!clock->has_estimate || clock->is_significant || clock->time_cause == RK_CAUSE_MACHINE)
        return DECIDED;
    double change = 100 * clock->estimate.change;
    double margin = 100 * rk_estimate_margin(&clock->estimate, risk_of_stopping);
    double limit = rk_finding_effective_threshold(clock);
    bool may_be_slower = of_count != RK_REGRESSED && change + margin > limit;
    bool may_be_faster = change - margin < -limit && (of_count != RK_SAME || change < -limit);
    if (!may_be_slower && !may_be_faster && (of_count != RK_UNSURE || clock->verdict != RK_UNSURE))
        return DECIDED;
    return fabs(change) > limit ? LIKELY_CHANGED : UNDECIDED;
}

static Certainty judge_runs(const RkSuiteRun *run, RkVerdict of_count)
{
    g_autoptr(RkGate) gate = rk_series_interim_verdict(run, run->measure);
    Certainty certainty = DECIDED;
    for (guint i = 0; gate && i < gate->findings->len; i++) {
        const RkFinding *finding = rk_gate_finding(gate, i);
        if (finding->scope == RK_OF_BENCHMARK) {
            Certainty own = certainty_of(finding, of_count);
            /* A harness has too many benchmarks to wait for a small change in each, unless nothing
             * else would show it. */
            bool is_only_sign =
                finding->cannot_count && finding->estimate.change > 0 && own == LIKELY_CHANGED;
            bool has_faded = run->harness_suite && !is_only_sign &&
                             finding->runs[RK_NEW] > runs_at_test[0] &&
                             fabs(finding->estimate.change) <
                                 rk_estimate_margin(&finding->estimate, risk_of_stopping);
            certainty = MAX(certainty, has_faded ? DECIDED : own);
        } else if (finding->verdict == RK_UNSURE) {
            certainty = LIKELY_CHANGED;
        }
    }
    return certainty;
}

/* For a single side. A few runs are enough, since the machine's drift until the other side is
 * recorded is far larger than the noise that more runs would remove. */
static void time_alone(RkSuiteRun *run, int64_t start_ns)
{
    const RkSeries *series = &rk_suite_run_new_side(run)->result->series[run->measure];
    for (unsigned count = runs_at_test[0]; rk_series_extend(run, count) && count < max_runs_alone &&
                                           rk_now_ns() - start_ns < budget_ns;
         count++) {
        g_autofree double *times = rk_series_times(series, false);
        if (rk_stats_spread(times, series->runs->len) < RK_MACHINE_DRIFT / 4)
            return;
    }
}

void rk_timing_take(RkSuiteRun *run)
{
    int64_t start_ns = rk_now_ns();
    if (!rk_suite_run_has_two_sides(run)) {
        time_alone(run, start_ns);
        return;
    }
    RkVerdict of_count = verdict_of_count(run);
    unsigned tests = G_N_ELEMENTS(runs_at_test) - (rk_processor_can_count() ? uncounted_tests : 0);
    for (RkSideId id = RK_OLD; id <= RK_NEW; id++)
        rk_series_of(run, id)->interim_tests = tests;
    rk_series_extend(run, runs_at_test[0]);
    for (size_t test = 1; test < tests; test++) {
        Certainty certainty = judge_runs(run, of_count);
        int64_t end_ns = start_ns + (certainty == LIKELY_CHANGED ? longest_budget_ns : budget_ns);
        unsigned count = rk_series_of(run, RK_NEW)->runs->len;
        if (certainty == DECIDED || rk_now_ns() >= end_ns)
            return;
        while (count < runs_at_test[test] && rk_now_ns() < end_ns &&
               rk_series_extend(run, count + 1))
            count++;
    }
}
