#include "bench/measure/slowed_runs.h"

#include "base/units.h"
#include "bench/measure/series.h"
#include "bench/run/run.h"
#include "bench/system/fast_cpu_clock.h"

enum {
    /* The first is little, so that a timeout with some room to spare does not fire. The others must
     * confirm it, since CPU time is noisy. */
    FIRST_SLOWDOWN = 3,
    LATER_SLOWDOWN = 6,
    TRIALS = 4,
    SLICES = 50,
};

/* Of the plain run's CPU time: in the first trial, and in the later ones. */
static const double first_share_left = 0.8;
static const double later_share_left = 0.6;
/* The start of a process varies by this much. */
static const int64_t min_fall_ns = 3 * RK_NS_PER_MS;
static const double max_load = 8;

/* Returns the CPU time, or -1. A run that fails shows nothing: it may have a timeout, which has now
 * fired. */
static int64_t run_slowed(RkSuiteRun *run, RkSide *side, const RkJobOutcome *plain, unsigned factor)
{
    /* Other programs have slowed the plain run already, and would not slow this one much further.
     */
    double load = (double)plain->wall_ns / (double)MAX(plain->idle_machine_ns, 1);
    RkJob job = {.drops_output = true,
                 .slowdown = factor * CLAMP(load, 1, max_load),
                 .slice_ns = CLAMP(plain->wall_ns / SLICES, RK_NS_PER_MS / 2, 20 * RK_NS_PER_MS)};
    job.time_limit_s = job.slowdown;
    G_GNUC_UNUSED g_autoptr(RkFastCpuClock) clock =
        side->uses ? rk_fast_cpu_clock_new(&job, factor) : NULL;
    g_auto(RkJobOutcome) outcome = {0};
    return rk_run_command(run, side, job, &outcome) && !outcome.failure ? outcome.cpu_ns : -1;
}

static void test_side(RkSuiteRun *run, RkSide *side)
{
    double mean_share = 0;
    rk_suite_run_show(run, side, "%s: slowed down", run->benchmark->name);
    for (unsigned trial = 0; trial < TRIALS; trial++) {
        g_auto(RkJobOutcome) plain = {0};
        if (!rk_run_command(run, side, (RkJob){.drops_output = true, .time_limit_s = 1}, &plain) ||
            plain.failure || plain.cpu_ns < min_fall_ns)
            return;
        int64_t slowed_ns = run_slowed(run, side, &plain, trial ? LATER_SLOWDOWN : FIRST_SLOWDOWN);
        double share = (double)slowed_ns / (double)plain.cpu_ns;
        if (slowed_ns < 0 || share > (trial ? later_share_left : first_share_left) ||
            plain.cpu_ns - slowed_ns < min_fall_ns)
            return;
        mean_share += share / TRIALS;
    }
    rk_result_fail(side->result, NULL,
                   "its amount of work depends on the clock: slowed down, it used %.0f%% less CPU "
                   "time. Give it a fixed number of rounds or, if it has a harness, keep its "
                   "symbols and name that in the key `runner`",
                   100 * (1 - mean_share));
}

static bool has_time_changed(const RkSuiteRun *run)
{
    g_autoptr(RkGate) gate = rk_series_interim_verdict(run, RK_NO_MEASURE);
    for (guint i = 0; gate && i < gate->findings->len; i++)
        if (rk_gate_finding(gate, i)->is_significant &&
            rk_measures[rk_gate_finding(gate, i)->measure].is_noisy)
            return true;
    return false;
}

void rk_slowed_runs_test(RkSuiteRun *run)
{
    RkSide *new = rk_suite_run_new_side(run);
    const RkSeries *series = new->result->series;
    /* A single timed run gets no verdict anyway. */
    if (!rk_suite_run_can_continue(run) ||
        MAX(series[RK_MEASURE_TIME].runs->len, series[RK_MEASURE_CPU].runs->len) < 2)
        return;
    test_side(run, new);
    /* If only the baseline runs by the clock, the two would hardly take the same time. */
    if (has_time_changed(run))
        test_side(run, &run->sides[RK_OLD]);
}
