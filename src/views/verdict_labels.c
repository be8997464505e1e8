#include "views/verdict_labels.h"

#include "base/units.h"
#include "profile/timeline.h"
#include "views/diff_row.h"
#include "views/labels.h"
#include "views/shorten.h"

#include <math.h>

enum {
    MOST_NAMED_LINES = 2,
    NAME_WIDTH = 60,
};

static bool is_aside(const RkFinding *finding)
{
    return finding->scope == RK_OF_SYMBOL && finding->verdict > RK_IMPROVED;
}

GArray *rk_verdict_groups(const RkGate *gate)
{
    GArray *groups = g_array_new(FALSE, FALSE, sizeof(RkVerdictGroup));
    for (guint i = 0; i < gate->findings->len; i++) {
        const RkFinding *finding = rk_gate_finding(gate, i);
        if (!i || finding->benchmark != rk_gate_finding(gate, i - 1)->benchmark)
            g_array_append_vals(groups,
                                (&(RkVerdictGroup){(const RkFinding **)gate->findings->pdata + i, 0,
                                                   is_aside(finding) ? RK_SAME : finding->verdict}),
                                1);
        g_array_index(groups, RkVerdictGroup, groups->len - 1).count++;
    }
    return groups;
}

const char *rk_verdict_name(RkVerdict verdict)
{
    static const char *const names[] = {
        [RK_REGRESSED] = "regressed", [RK_IMPROVED] = "improved", [RK_FAILED] = "failed",
        [RK_MISSING] = "missing",     [RK_UNSURE] = "unsure",     [RK_MOVED] = "moved",
        [RK_ADDED] = "added",         [RK_SAME] = "same",
    };
    return names[verdict];
}

const char *rk_gate_verdict_name(RkGateVerdict verdict)
{
    static const char *const names[] = {
        [RK_GATE_PASS] = "pass",
        [RK_GATE_REGRESSED] = "regressed",
        [RK_GATE_UNMEASURED] = "unmeasured",
    };
    return names[verdict];
}

const char *rk_label_finding_metric(const RkFinding *finding)
{
    static const char *const words[][2] = {
        {"Ir", "instructions"},
        {"syscalls", "system calls"},
        {"wall_ns", "time"},
        {"cpu_ns", "CPU time"},
        {RK_METRIC_PEAK_BYTES, "peak heap"},
        {RK_METRIC_SIZE, "code size"},
        {"allocated_bytes", "allocated memory"},
        {"leaked_bytes", "leaked memory"},
        {"temporary_allocations", "temporary allocations"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        if (g_strcmp0(finding->metric, words[i][0]) == 0)
            return words[i][1];
    return finding->metric;
}

char *rk_label_finding_value(const RkFinding *finding, RkSideId side)
{
    return finding->has_value[side]
               ? rk_format_quantity(finding->values[side], finding->scale, finding->unit)
               : NULL;
}

char *rk_label_blame(const RkFinding *finding, const RkDiffRow *row)
{
    const RkDiff *diff = finding->evidence->diff;
    RkRowNames names = rk_diff_row_names(diff, row);
    if (diff->by == RK_BY_LINE && names.subject->file && names.subject->line)
        return rk_diff_row_place(diff, finding->evidence->libraries, row);
    g_autofree char *name =
        rk_without_parameters(names.function ? names.function : RK_NAME_UNATTRIBUTED);
    return rk_shorten_function(name, NAME_WIDTH, "...");
}

static void describe_change(GString *text, const RkFinding *finding)
{
    const int64_t *values = finding->values;
    bool has_grown = values[RK_NEW] > values[RK_OLD];
    const char *metric = rk_label_finding_metric(finding);
    int64_t change = has_grown ? values[RK_NEW] - values[RK_OLD] : values[RK_OLD] - values[RK_NEW];
    bool is_bytes = g_str_equal(finding->unit, RK_UNIT_BYTES);
    g_autofree char *amount =
        rk_format_quantity(change, finding->scale, is_bytes ? RK_UNIT_COUNT : finding->unit);
    const char *word = has_grown                                   ? "more"
                       : g_str_equal(finding->unit, RK_UNIT_COUNT) ? "fewer"
                                                                   : "less";
    double percent = fabs(rk_percent(change, values[RK_OLD]));
    if (is_bytes)
        g_string_append_printf(text, "%s %s bytes %s", metric, amount,
                               has_grown ? "higher" : "lower");
    else if (!values[RK_OLD])
        g_string_append_printf(text, "%s %s %s", amount, word, metric);
    else
        g_string_append_printf(text, "%.*f%% %s %s", percent < 1 ? 2 : percent < 100, percent, word,
                               metric);
}

/* NULL if one of the first `count` lines is edited itself. */
static char *label_edited_call(const RkFinding *finding, guint count)
{
    for (guint i = 0; i < count; i++)
        if (((const RkDiffRow *)finding->lines->pdata[i])->is_edited)
            return NULL;
    const RkDiffRow *first = count ? finding->lines->pdata[0] : NULL;
    return first && first->edited_call ? rk_label_blame(finding, first->edited_call) : NULL;
}

char *rk_describe_finding(const RkFinding *finding)
{
    if (!finding->has_value[RK_OLD] || !finding->has_value[RK_NEW])
        return g_strdup(finding->cause ? finding->cause : "only one side lists it");
    GString *text = g_string_new(NULL);
    if (finding->verdict == RK_SAME || finding->values[RK_OLD] == finding->values[RK_NEW])
        g_string_append_printf(text, "no change in %s", rk_label_finding_metric(finding));
    else
        describe_change(text, finding);
    g_autofree char *symbol =
        finding->symbol ? rk_shorten_function(finding->symbol, NAME_WIDTH, "...") : NULL;
    if (symbol)
        g_string_append_printf(text, " in %s", symbol);
    if (finding->is_unjudged)
        g_string_append(text, ", but no verdict");
    else if (finding->has_other_output && finding->verdict == RK_UNSURE &&
             finding->estimate.change < 0)
        g_string_append(text, ", but its output differs");
    else if (finding->has_stragglers && finding->verdict == RK_UNSURE)
        g_string_append(text, " in most runs, but some were far higher");
    else if (finding->verdict == RK_UNSURE && isfinite(finding->margin_percent))
        g_string_append_printf(text, ", but only a change of %.1f%% would show in this noise",
                               finding->margin_percent);
    else if (finding->verdict == RK_UNSURE)
        g_string_append(text, ", but no change would show in this noise");
    guint count = finding->lines && finding->verdict <= RK_IMPROVED ? finding->lines->len : 0;
    for (guint i = 0; i < MIN(count, MOST_NAMED_LINES); i++) {
        g_autofree char *place = rk_label_blame(finding, finding->lines->pdata[i]);
        g_string_append_printf(text, "%s%s",
                               !i                         ? ", from "
                               : count > MOST_NAMED_LINES ? ", "
                                                          : " and ",
                               place);
    }
    if (count > MOST_NAMED_LINES)
        g_string_append(text, " and more");
    g_autofree char *call = label_edited_call(finding, MIN(count, MOST_NAMED_LINES));
    if (call)
        g_string_append_printf(text, ", through the edit at %s", call);
    return g_string_free(text, FALSE);
}

/* A symbol is named only where its benchmark's total does not say the same. */
static bool is_implied(const RkFinding *finding)
{
    return finding->whole && finding->whole->verdict == finding->verdict;
}

char *rk_describe_group(const RkVerdictGroup *group)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < group->count; i++) {
        const RkFinding *finding = group->findings[i];
        if (finding->verdict == RK_SAME || is_aside(finding) || is_implied(finding) ||
            (finding->verdict == RK_UNSURE && group->verdict != RK_UNSURE))
            continue;
        g_autofree char *part = rk_describe_finding(finding);
        g_string_append_printf(text, "%s%s", text->len ? "; " : "", part);
    }
    return g_string_free(text->len ? text : g_string_append(text, "no change"), FALSE);
}

char *rk_describe_gate(const RkGate *gate)
{
    g_autoptr(GArray) groups = rk_verdict_groups(gate);
    unsigned counts[RK_SAME + 1] = {0};
    for (guint i = 0; i < groups->len; i++)
        counts[g_array_index(groups, RkVerdictGroup, i).verdict]++;
    if (!groups->len)
        return g_strdup("nothing was compared");
    if (counts[RK_SAME] == groups->len)
        return g_strdup_printf("no change in %u benchmark%s", groups->len,
                               groups->len == 1 ? "" : "s");
    GString *text = g_string_new(NULL);
    for (RkVerdict verdict = 0; verdict <= RK_SAME; verdict++)
        if (counts[verdict])
            g_string_append_printf(text, "%s%u%s %s", text->len ? ", " : "", counts[verdict],
                                   text->len              ? ""
                                   : counts[verdict] == 1 ? " benchmark"
                                                          : " benchmarks",
                                   verdict == RK_SAME ? "unchanged" : rk_verdict_name(verdict));
    return g_string_free(text, FALSE);
}

char *rk_label_finding_noise(const RkFinding *finding, bool has_unicode)
{
    if (!finding->is_open || finding->margin_percent < 0.005)
        return NULL;
    return isfinite(finding->margin_percent)
               ? g_strdup_printf("%s%.*f%%", has_unicode ? "±" : "+-",
                                 finding->margin_percent < 1 ? 2 : 1, finding->margin_percent)
               : g_strdup("any");
}

bool rk_is_in_table(const RkFinding *finding)
{
    return finding->has_value[RK_OLD] && finding->has_value[RK_NEW] &&
           (finding->scope != RK_OF_SYMBOL || finding->verdict <= RK_IMPROVED ||
            finding->verdict == RK_MOVED);
}

/* A symbol's lines are mostly its benchmark's too. */
GArray *rk_list_blame(const RkVerdictGroup *group)
{
    GArray *all = g_array_new(FALSE, FALSE, sizeof(RkBlame));
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < group->count; i++) {
        const RkFinding *finding = group->findings[i];
        bool is_told = finding->verdict <= RK_IMPROVED || finding->is_unjudged;
        if (!is_told || is_implied(finding) || !finding->lines)
            continue;
        for (guint j = 0; j < finding->lines->len; j++)
            if (g_hash_table_add(seen, finding->lines->pdata[j]))
                g_array_append_vals(all, (&(RkBlame){finding, finding->lines->pdata[j]}), 1);
    }
    return all;
}

GPtrArray *rk_list_all_notes(const RkGate *gate)
{
    GPtrArray *all = g_ptr_array_new();
    g_ptr_array_extend(all, gate->warnings, NULL, NULL);
    g_ptr_array_extend(all, gate->notes, NULL, NULL);
    return all;
}

const char *rk_gate_heading(RkGateVerdict verdict)
{
    static const char *const headings[] = {
        [RK_GATE_PASS] = "Passed",
        [RK_GATE_REGRESSED] = "Failed",
        [RK_GATE_UNMEASURED] = "No verdict",
    };
    return headings[verdict];
}
