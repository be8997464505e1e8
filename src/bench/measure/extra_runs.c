#include "bench/measure/extra_runs.h"

#include "analysis/gate/compare/placement.h"
#include "base/units.h"
#include "bench/measure/aligned_runs.h"
#include "bench/measure/series.h"
#include "bench/results/result_file.h"
#include "bench/run/run.h"
#include "bench/same_work/programs.h"
#include "bench/system/processor.h"
#include "profile/python.h"

enum {
    MAX_SAMPLED_RUNS = 8,
};

/* A short benchmark is sampled again until it has run for this long. */
static const int64_t sampled_ns = 400 * RK_NS_PER_MS;

/* To estimate cycles takes 14 times as long, which is too dear for the reasons of a longer one. */
static const int64_t longest_estimated_ns = 20 * RK_NS_PER_S;

static unsigned detail_runs(const RkSuiteRun *run)
{
    if (!rk_measures[run->measure].is_noisy || run->harness_suite)
        return 1;
    int64_t shorter_ns = MIN(rk_series_run(rk_series_of(run, RK_OLD), 0)->wall_ns,
                             rk_series_run(rk_series_of(run, run->side_count - 1), 0)->wall_ns);
    return (unsigned)CLAMP(sampled_ns / MAX(shorter_ns, 1), 1, MAX_SAMPLED_RUNS);
}

static bool make_detail_runs(RkSuiteRun *run, RkSeries made[2])
{
    RkAttempt attempts[] = {{.side = &run->sides[RK_OLD]}, {.side = &run->sides[RK_NEW]}};
    size_t step = !rk_measures[run->measure].is_noisy && rk_run_may_be_concurrent(run) ? 2 : 1;
    bool is_good = true;
    for (size_t first = 0; first < run->side_count && !*run->error; first += step)
        rk_run_make(run, RK_DETAIL_RUN, &attempts[first], step);
    for (unsigned id = 0; id < MIN(run->side_count, 2); id++) {
        is_good &= attempts[id].made.profile != NULL;
        g_array_append_val(made[id].runs, attempts[id].made);
        rk_job_outcome_clear(&attempts[id].outcome);
    }
    return is_good && !*run->error;
}

static bool add_details(RkSuiteRun *run, RkMeasure measure)
{
    rk_series_begin(run, measure);
    RkSeries made[2];
    for (RkSideId id = RK_OLD; id <= RK_NEW; id++) {
        made[id].runs = g_array_new(FALSE, FALSE, sizeof(RkRun));
        g_array_set_clear_func(made[id].runs, (GDestroyNotify)rk_run_clear);
    }
    bool is_good = true;
    for (unsigned count = detail_runs(run); is_good && count; count--)
        is_good = make_detail_runs(run, made);
    for (unsigned id = 0; id < MIN(run->side_count, 2); id++) {
        RkRun *detail = &rk_series_of(run, id)->detail;
        RkRun *first = (RkRun *)made[id].runs->data;
        RkProfile *average =
            is_good && made[id].runs->len > 1 ? rk_series_average(&made[id]) : NULL;
        if (is_good)
            *detail = (RkRun){.profile = average ? average : g_steal_pointer(&first->profile),
                              .path = g_steal_pointer(&first->path)};
        if (is_good && !*run->error)
            rk_run_stage_detail(run, &run->sides[id], detail->profile);
    }
    g_array_unref(made[RK_OLD].runs);
    g_array_unref(made[RK_NEW].runs);
    if (!is_good)
        rk_add_note(rk_suite_run_new_side(run)->result->notes,
                    "a further run with call stacks failed, so its lines are known less well");
    return is_good;
}

static void digest_code(const RkSuiteRun *run, RkMeasure measure, bool is_detail)
{
    for (const RkSide *side = run->sides; side < run->sides + run->side_count; side++) {
        const RkSeries *series = &side->result->series[measure];
        if (is_detail || series->runs->len)
            rk_programs_digest_functions(
                side, (is_detail ? &series->detail : rk_series_run(series, 0))->profile);
    }
}

bool rk_extra_runs_gather(RkSuiteRun *run, RkMeasure wanted)
{
    bool is_detail = rk_measures[wanted].detail_recorder != NULL;
    if (!rk_processor_can_measure(wanted))
        return false;
    rk_series_begin(run, wanted);
    if (wanted == RK_MEASURE_ALIGNED)
        return rk_aligned_runs_add(run);
    bool is_made = is_detail ? add_details(run, wanted)
                             : rk_series_extend(run, rk_series_of(run, RK_NEW)->runs->len + 1);
    if (!is_made)
        return false;
    if (is_detail || rk_measures[wanted].has_profiles)
        digest_code(run, wanted, is_detail);
    return true;
}

/* The measure that the gate needs more runs of to explain a change in time, or RK_NO_MEASURE. */
static RkMeasure wanted_for_clock(const RkGate *gate)
{
    for (guint i = 0; gate && i < gate->findings->len; i++) {
        const RkFinding *finding = rk_gate_finding(gate, i);
        if (finding->needs_extra_runs)
            return finding->wanted;
    }
    return RK_NO_MEASURE;
}

static bool needs_estimate(const RkGate *gate)
{
    for (guint i = 0; gate && i < gate->findings->len; i++) {
        const RkFinding *finding = rk_gate_finding(gate, i);
        if (finding->verdict <= RK_IMPROVED && finding->measure == RK_MEASURE_TIME &&
            finding->reasons.lacks_estimate &&
            MAX(finding->values[RK_OLD], finding->values[RK_NEW]) <
                longest_estimated_ns * (finding->scale ? RK_ROUND_FACTOR : 1))
            return true;
    }
    return false;
}

static bool has_change(const RkGate *gate, RkMeasure measure)
{
    for (guint i = 0; gate && i < gate->findings->len; i++) {
        const RkFinding *finding = rk_gate_finding(gate, i);
        if (finding->measure == measure &&
            (finding->verdict <= RK_IMPROVED || finding->is_significant) &&
            finding->verdict != RK_MOVED)
            return true;
    }
    return false;
}

static bool needs_details(const RkSuiteRun *run, const RkGate *gate, RkMeasure measure)
{
    const RkMeasureKind *kind = &rk_measures[measure];
    const RkProfile *profile = rk_first_profile(run->sides->result, measure);
    if (!has_change(gate, measure))
        return false;
    /* Python names its functions only in a detail run, even where the others have stacks. */
    if (profile && kind->runs_command && rk_python_ran(profile) &&
        !rk_python_has_functions(profile))
        return true;
    /* A harness is always counted by call stack, which also explains a time that goes with it. */
    return kind->detail_recorder && !(run->harness_suite && has_change(gate, RK_MEASURE_COUNT));
}

/* `reckon bench` saves now what a later `reckon gate` needs to test for placement, and to name
 * lines. A history, which works in a copy, keeps only totals, and one run gets no verdict. */
static void prepare_for_gate(RkSuiteRun *run)
{
    if (rk_processor_can_count())
        digest_code(run, RK_MEASURE_COUNT, false);
    else if (!run->sides->workspace->checkout &&
             run->sides->result->series[RK_MEASURE_TIME].runs->len > 1)
        rk_extra_runs_gather(run, RK_MEASURE_TIME);
}

void rk_extra_runs_make(RkSuiteRun *run)
{
    if (run->side_count == 1 && run->sides->result->series[RK_MEASURE_TIME].runs->len)
        prepare_for_gate(run);
    g_autoptr(RkGate) gate = rk_series_interim_verdict(run, RK_NO_MEASURE);
    while (wanted_for_clock(gate) != RK_NO_MEASURE &&
           rk_extra_runs_gather(run, wanted_for_clock(gate))) {
        rk_gate_free(gate);
        gate = rk_series_interim_verdict(run, RK_NO_MEASURE);
    }
    if (needs_estimate(gate) && rk_suite_run_has_two_sides(run))
        rk_extra_runs_gather(run, RK_MEASURE_SIMULATED);
    for (RkMeasure measure = 0; measure < RK_MEASURES; measure++)
        if (needs_details(run, gate, measure) && rk_suite_run_has_two_sides(run) &&
            !run->sides->result->series[measure].detail.profile)
            add_details(run, measure);
}
