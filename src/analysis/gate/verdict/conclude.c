#include "analysis/gate/verdict/conclude.h"

#include "analysis/gate/verdict/accept.h"
#include "analysis/gate/verdict/overrule.h"
#include "base/sorted.h"

#include <math.h>
#include <string.h>

/* The chance of any false alarm among all benchmarks of a run, and the same again among all its
 * symbols. Each test gets an equal part of it (Bonferroni's correction). */
static const double false_alarm_rate = 0.01;

static bool could_raise_false_alarm(const RkFinding *finding)
{
    /* Normal noise exceeds this many standard errors once in a million times. */
    static const double unreachable_errors = 4.75;
    /* This is the error of ten samples. With fewer, no change could be significant. */
    static const double hopeless_error = 0.64;
    const RkEstimate *estimate = &finding->estimate;
    if (!finding->has_estimate ||
        estimate->centres[RK_OLD] + estimate->centres[RK_NEW] < finding->min_change)
        return false;
    if (isinf(estimate->degrees_of_freedom))
        return estimate->error < hopeless_error &&
               100 * unreachable_errors * estimate->error > finding->threshold_percent;
    return estimate->error > 0 || finding->sampling.degrees_of_freedom > 0;
}

static void judge(RkFinding *finding, unsigned tests)
{
    double probability = false_alarm_rate / MAX(tests, 1) / MAX(finding->interim_tests, 1);
    double margin = rk_estimate_margin(&finding->estimate, probability);
    if (finding->sampling.degrees_of_freedom > 0)
        margin = fmax(margin, rk_estimate_margin(&finding->sampling, probability));
    double change = finding->estimate.change;
    finding->margin_percent = rk_stats_change_percent(margin);
    finding->is_significant = rk_finding_is_past_threshold(finding) && fabs(change) > margin;
    /* Even the change plus all the noise is below the absolute threshold. */
    bool is_too_small = finding->absolute_threshold > 0 && isfinite(margin) &&
                        (margin + fabs(change)) * MAX(finding->estimate.centres[RK_OLD],
                                                      finding->estimate.centres[RK_NEW]) <
                            finding->absolute_threshold;
    if (finding->is_significant)
        finding->verdict = change > 0 ? RK_REGRESSED : RK_IMPROVED;
    else if (!is_too_small &&
             (finding->has_outliers || rk_stats_change_percent(margin + MIN(change, 0)) >
                                           rk_finding_effective_threshold(finding)))
        finding->verdict = RK_UNSURE;
    else
        finding->verdict = RK_SAME;
}

/* A symbol or process counts only if the total followed it. Work that has merely moved from one to
 * another is no reason to fail. */
static void judge_against_total(RkFinding *finding)
{
    if (finding->verdict != RK_REGRESSED && finding->verdict != RK_IMPROVED)
        return;
    double own_change = finding->estimate.centres[RK_NEW] - finding->estimate.centres[RK_OLD];
    if (fabs(own_change) < finding->min_change || finding->total_change / own_change < 0.5)
        finding->verdict = RK_MOVED;
    /* A clear regression of a symbol confirms one of the total that was within the noise. */
    RkFinding *whole = finding->whole;
    if (finding->verdict == RK_REGRESSED && whole && whole->has_estimate &&
        whole->estimate.change > 0 && rk_finding_is_past_threshold(whole) &&
        !rk_measure_is_wall_time(whole->measure))
        whole->verdict = RK_REGRESSED;
}

static bool is_worth_listing(const RkFinding *finding)
{
    if (finding->scope == RK_OF_BENCHMARK || finding->is_always_listed)
        return true;
    return rk_finding_is_past_threshold(finding) &&
           (finding->verdict != RK_UNSURE || finding->scope == RK_OF_PROCESS);
}

static RkVerdict rank_of(const RkFinding *finding)
{
    return rk_finding_is_informational(finding) ? RK_SAME : finding->verdict;
}

static int compare_findings(const void *a, const void *b, void *worst)
{
    const RkFinding *left = *(const RkFinding *const *)a;
    const RkFinding *right = *(const RkFinding *const *)b;
    int order = RK_COMPARE(GPOINTER_TO_INT(g_hash_table_lookup(worst, left->benchmark)),
                           GPOINTER_TO_INT(g_hash_table_lookup(worst, right->benchmark)));
    order = order ? order : strcmp(left->benchmark, right->benchmark);
    order = order ? order : RK_COMPARE(rank_of(left), rank_of(right));
    return order ? order : RK_COMPARE(left->scope, right->scope);
}

static void arrange(RkGate *gate)
{
    g_autoptr(GPtrArray) all = gate->findings;
    g_autoptr(GHashTable) worst = g_hash_table_new(NULL, NULL);
    gate->findings = g_ptr_array_new_with_free_func(rk_finding_free);
    g_ptr_array_set_free_func(all, NULL);
    for (guint i = 0; i < all->len; i++) {
        RkFinding *finding = all->pdata[i];
        if (!is_worth_listing(finding)) {
            rk_finding_free(finding);
            continue;
        }
        /* Blame no lines for a change that the verdict does not see. */
        if (finding->lines && finding->verdict == RK_SAME)
            g_clear_pointer(&finding->lines, g_ptr_array_unref);
        void *known;
        if (!g_hash_table_lookup_extended(worst, finding->benchmark, NULL, &known) ||
            (int)rank_of(finding) < GPOINTER_TO_INT(known))
            g_hash_table_insert(worst, (void *)finding->benchmark,
                                GINT_TO_POINTER(rank_of(finding)));
        g_ptr_array_add(gate->findings, finding);
    }
    g_ptr_array_sort_with_data(gate->findings, compare_findings, worst);
}

static RkGateVerdict overall_verdict(RkGate *gate)
{
    bool has_compared = gate->has_new_benchmarks;
    bool has_gap = false;
    for (guint i = 0; i < gate->findings->len; i++) {
        const RkFinding *finding = rk_gate_finding(gate, i);
        if (finding->verdict == RK_REGRESSED || finding->verdict == RK_OVER_LIMIT)
            return RK_GATE_REGRESSED;
        has_compared |= finding->has_estimate;
        has_gap |= rk_gate_lacks_measurement(gate, finding);
    }
    if (!has_compared && !has_gap)
        rk_gate_advise(gate, NULL,
                       "there is no baseline: nothing that is judged was measured on both sides");
    return has_compared && !has_gap ? RK_GATE_PASS : RK_GATE_UNMEASURED;
}

void rk_gate_conclude(RkGate *gate)
{
    unsigned symbol_tests = 0;
    unsigned other_tests = 0;
    for (guint i = 0; i < gate->findings->len; i++) {
        const RkFinding *finding = rk_gate_finding(gate, i);
        if (!could_raise_false_alarm(finding))
            continue;
        if (finding->scope == RK_OF_SYMBOL)
            symbol_tests++;
        else
            other_tests++;
    }
    other_tests = MAX(other_tests, gate->options.min_tests);
    for (guint i = 0; i < gate->findings->len; i++) {
        RkFinding *finding = gate->findings->pdata[i];
        if (finding->has_estimate)
            judge(finding, finding->scope == RK_OF_SYMBOL ? symbol_tests : other_tests);
        if (finding->has_estimate && (finding->whole || finding->scope == RK_OF_SYMBOL))
            judge_against_total(finding);
    }
    for (guint first = 0, end = 0; first < gate->findings->len; first = end) {
        while (end < gate->findings->len &&
               rk_gate_finding(gate, end)->benchmark == rk_gate_finding(gate, first)->benchmark)
            end++;
        rk_overrule_findings(gate, (RkFinding **)gate->findings->pdata + first, end - first);
    }
    for (guint i = 0; i < gate->findings->len; i++) {
        RkFinding *finding = gate->findings->pdata[i];
        if (finding->has_other_output && finding->verdict == RK_IMPROVED)
            finding->verdict = RK_UNSURE;
    }
    rk_accept_findings(gate);
    for (guint i = 0; i < gate->findings->len; i++)
        rk_overrule_doubtful_time(gate, gate->findings->pdata[i]);
    arrange(gate);
    gate->verdict = overall_verdict(gate);
}
