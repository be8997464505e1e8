#include "analysis/gate/verdict/overrule.h"

#include <math.h>

typedef struct {
    RkFinding *const *findings;
    size_t count;
    RkMeasure primary;
    RkMeasure proxy;
} Dimension;

static RkFinding *total_of(const Dimension *dimension, RkMeasure measure)
{
    for (size_t i = 0; i < dimension->count; i++) {
        RkFinding *finding = dimension->findings[i];
        if (finding->has_estimate && finding->measure == measure &&
            finding->scope == RK_OF_BENCHMARK)
            return finding;
    }
    return NULL;
}

/* A metric that is judged only on request, such as D1mr, is never overruled. */
static bool is_proxy(const Dimension *dimension, const RkFinding *finding)
{
    return finding->has_estimate && finding->measure == dimension->proxy &&
           rk_threshold_is_on_by_default(finding->metric);
}

static bool proxy_says(const Dimension *dimension, RkVerdict verdict)
{
    for (size_t i = 0; i < dimension->count; i++)
        if (is_proxy(dimension, dimension->findings[i]) &&
            dimension->findings[i]->verdict == verdict &&
            !g_str_equal(dimension->findings[i]->metric, "syscalls"))
            return true;
    return false;
}

static void overrule(const Dimension *dimension, RkVerdict kept, const char *cause)
{
    for (size_t i = 0; i < dimension->count; i++) {
        RkFinding *finding = dimension->findings[i];
        bool is_part = finding->measure == dimension->primary && finding->scope != RK_OF_BENCHMARK;
        if (!(is_proxy(dimension, finding) || is_part) || finding->verdict == kept ||
            finding->verdict == RK_SAME)
            continue;
        finding->verdict = rk_finding_is_past_threshold(finding) ? RK_MOVED : RK_SAME;
        finding->cause = finding->verdict == RK_MOVED ? cause : NULL;
    }
}

#define ALIGNING \
    "Aligning hot code, as with -falign-loops=64 and -falign-functions=64, makes that rarer"

static bool is_of_one_round(const RkFinding *clock)
{
    return clock->scale == RK_ROUND_SCALE;
}

static void dismiss_time_change(RkGate *gate, RkFinding *clock)
{
    bool is_placement = clock->time_cause == RK_CAUSE_PLACEMENT;
    double percent = rk_stats_change_percent(clock->estimate.change);
    clock->verdict = is_placement ? RK_MOVED : RK_SAME;
    clock->cause =
        is_placement ? "it comes from where the code was placed" : "both sides ran the same code";
    clock->reasons =
        (RkReasons){.list = {{.kind = RK_REASON_PLACEMENT, .share = 1}}, .count = is_placement};
    /* A suite may have many such benchmarks, and equal notes are joined. */
    if (is_placement && clock->cannot_count)
        rk_gate_advise(
            gate, clock->benchmark,
            "a change in time is set aside as placement: it lies in code that is the same, and is "
            "gone when both sides are built with aligned functions. " ALIGNING);
    else if (is_placement && is_of_one_round(clock))
        rk_gate_advise(gate, clock->benchmark,
                       "a change in time is set aside as placement, since the same code ran as "
                       "often. " ALIGNING);
    else if (is_placement)
        rk_gate_advise(
            gate, clock->benchmark,
            "%.1f%% %s time is set aside as placement: the same code ran as often, and is "
            "as quick in another layout. " ALIGNING,
            fabs(percent), percent > 0 ? "more" : "less");
}

/* For a change in time that is not significant. A harness times each benchmark only briefly, so
 * there it takes more than to pass the threshold for a change to be worth a word. */
static bool shows_nothing(const RkFinding *clock)
{
    static const double risk = 0.01;
    double change = fabs(clock->estimate.change);
    if (is_of_one_round(clock) && (clock->time_cause == RK_CAUSE_PLACEMENT ||
                                   change < rk_estimate_margin(&clock->estimate, risk)))
        return true;
    return !clock->has_outliers &&
           change - clock->estimate.allowance < rk_finding_effective_threshold(clock) / 100;
}

/* Estimated cycles follow the time more closely than instructions and system calls do. */
static void let_cycles_decide(const Dimension *speed, const RkFinding *cycles)
{
    for (size_t i = 0; i < speed->count; i++) {
        RkFinding *finding = speed->findings[i];
        if (!is_proxy(speed, finding) || g_str_equal(finding->metric, cycles->metric) ||
            finding->verdict == cycles->verdict || finding->verdict == RK_SAME)
            continue;
        finding->verdict = rk_finding_is_past_threshold(finding) ? RK_MOVED : RK_SAME;
        finding->cause = finding->verdict == RK_MOVED ? "estimated cycles did not follow" : NULL;
    }
}

static void overrule_speed(RkGate *gate, const Dimension *speed)
{
    RkFinding *clock = total_of(speed, speed->primary);
    const RkFinding *count = total_of(speed, speed->proxy);
    if (count && g_str_equal(count->metric, "cycles") && count->verdict != RK_UNSURE)
        let_cycles_decide(speed, count);
    if (!clock)
        return;
    /* If the count agrees with the clock, the cause of the change does not matter. */
    if (clock->is_significant && proxy_says(speed, clock->verdict))
        clock->time_cause = RK_CAUSE_CHANGE;
    else if (clock->is_significant)
        clock->needs_extra_runs = clock->wanted != RK_NO_MEASURE;
    if (clock->time_cause == RK_CAUSE_MACHINE ||
        (clock->is_significant && clock->time_cause == RK_CAUSE_PLACEMENT))
        dismiss_time_change(gate, clock);
    else if (clock->is_significant)
        overrule(speed, clock->verdict,
                 clock->verdict == RK_IMPROVED ? "the time has clearly fallen"
                                               : "the time has clearly grown");
    else if (count && shows_nothing(clock))
        clock->verdict = RK_SAME;
}

/* Whether a large change of the heap's peak has left resident memory as it was, for one of two
 * harmless reasons. Either the peak varies from run to run, as it does among threads, and is then
 * no more exact than resident memory. Or the same memory has moved between malloc and another
 * source such as mmap, which shows as that much other resident memory on the side with the smaller
 * heap. */
static bool resident_did_not_follow(const RkFinding *resident, const RkFinding *peak)
{
    static const double max_share_followed = 0.25;
    const double *heap = peak->estimate.centres;
    const double *used = resident->estimate.centres;
    RkSideId smaller = heap[RK_NEW] < heap[RK_OLD] ? RK_NEW : RK_OLD;
    double size = heap[!smaller] - heap[smaller];
    double room = max_share_followed * size - (used[!smaller] - used[smaller]);
    bool varies = peak->spread > max_share_followed * fabs(peak->estimate.change);
    bool was_already_resident = used[smaller] - heap[smaller] > (1 - max_share_followed) * size &&
                                room > rk_estimate_margin(&resident->estimate, 0.05) * used[RK_OLD];
    return rk_finding_is_past_threshold(peak) && size > resident->absolute_threshold &&
           resident->absolute_threshold > 0 && room > 0 && (varies || was_already_resident);
}

static void overrule_memory(const Dimension *memory)
{
    const RkFinding *resident = total_of(memory, memory->primary);
    const RkFinding *peak = total_of(memory, memory->proxy);
    if (resident && resident->is_significant)
        overrule(memory, resident->verdict,
                 resident->verdict == RK_IMPROVED ? "the memory in use has clearly fallen"
                                                  : "the memory in use has clearly grown");
    else if (resident && peak && peak->is_of_pages)
        overrule(memory, RK_SAME, "the pages are mapped, but not in use");
    else if (resident && peak && resident_did_not_follow(resident, peak))
        overrule(memory, RK_SAME, "the memory in use has stayed the same");
}

void rk_overrule_doubtful_time(RkGate *gate, RkFinding *finding)
{
    if (finding->time_cause != RK_CAUSE_UNKNOWN ||
        (finding->verdict != RK_REGRESSED && finding->verdict != RK_IMPROVED))
        return;
    finding->is_unjudged = finding->verdict == RK_REGRESSED;
    if (finding->is_unjudged) {
        finding->verdict = RK_UNSURE;
        finding->cause = "it may come from where the code was placed";
    }
    rk_gate_advise(
        gate, finding->benchmark,
        finding->is_unjudged
            ? "no verdict, because its time grew in code that has moved, and is the same but "
              "perhaps for "
              "constants. That is placement, or else the code ran more often. Another layout would "
              "tell; "
              "`reckon check` tries one for C, C++ and Rust, if the build finds its compiler "
              "through PATH"
            : "its time fell in code that is the same and has only moved, so that may be "
              "placement");
}

void rk_overrule_findings(RkGate *gate, RkFinding *const *findings, size_t count)
{
    overrule_speed(gate, &(Dimension){.findings = findings,
                                      .count = count,
                                      .primary = RK_MEASURE_TIME,
                                      .proxy = RK_MEASURE_COUNT});
    overrule_memory(&(Dimension){.findings = findings,
                                 .count = count,
                                 .primary = RK_MEASURE_RESIDENT,
                                 .proxy = RK_MEASURE_HEAP});
}
