#include "views/verdict/headline.h"

#include "base/units.h"
#include "profile/timeline.h"
#include "views/diff/diff_row.h"
#include "views/render/labels.h"
#include "views/render/shorten.h"
#include "views/verdict/call_labels.h"
#include "views/verdict/reason_labels.h"

#include <math.h>
#include <stdlib.h>

enum {
    MAX_NAMED_LINES = 2,
    NAME_WIDTH = 60,
};

static int decimals_for(double percent)
{
    if (percent < 1)
        return 2;
    return percent < 100 ? 1 : 0;
}

static void describe_change(GString *text, const RkFinding *finding)
{
    const int64_t *values = finding->values;
    bool has_grown = values[RK_NEW] > values[RK_OLD];
    const char *metric = rk_label_finding_metric(finding);
    int64_t change = has_grown ? values[RK_NEW] - values[RK_OLD] : values[RK_OLD] - values[RK_NEW];
    bool is_bytes = g_str_equal(finding->unit, RK_UNIT_BYTES);
    g_autofree char *amount =
        rk_format_average(change, finding->scale, is_bytes ? RK_UNIT_COUNT : finding->unit);
    const char *word_for_fall = g_str_equal(finding->unit, RK_UNIT_COUNT) ? "fewer" : "less";
    const char *word = has_grown ? "more" : word_for_fall;
    double percent = fabs(rk_percent(change, values[RK_OLD]));
    g_autofree char *rounded = rk_format_average(change, finding->scale, finding->unit);
    /* Resident memory is not known to the byte. */
    if (rk_measures[finding->measure].is_approximate)
        g_string_append_printf(text, "%s %s %s", metric, rounded, has_grown ? "higher" : "lower");
    else if (is_bytes)
        g_string_append_printf(text, "%s %s bytes %s", metric, amount,
                               has_grown ? "higher" : "lower");
    else if (!values[RK_OLD])
        g_string_append_printf(text, "%s %s %s", amount, word, metric);
    else
        g_string_append_printf(text, "%.*f%% %s %s", decimals_for(percent), percent, word, metric);
}

/* The place of the edited call that leads to the first blamed line. NULL if there is none, or if
 * one of the first `count` lines was edited itself. */
static char *label_edited_call(const RkFinding *finding, guint count)
{
    for (guint i = 0; i < count; i++)
        if (((const RkDiffRow *)finding->lines->pdata[i])->is_edited)
            return NULL;
    const RkDiffRow *first = count ? finding->lines->pdata[0] : NULL;
    if (!first || !first->edited_call)
        return NULL;
    g_autofree char *place = rk_label_blame(finding, first->edited_call);
    /* A line that only one side has samples of is not matched, and so leads to itself. */
    g_autofree char *own = rk_label_blame(finding, first);
    if (g_strcmp0(place, own) == 0 &&
        first->edited_call->subjects[RK_NEW].line == first->subjects[RK_NEW].line)
        return NULL;
    return g_strconcat(
        place, rk_diff_row_place_suffix(finding->blame_context->diff, first->edited_call), NULL);
}

static void describe_uncertainty(GString *text, const RkFinding *finding)
{
    if (finding->is_unjudged)
        g_string_append(text, ", but no verdict");
    else if (finding->verdict == RK_MOVED && finding->cause)
        g_string_append_printf(text, ", but %s", finding->cause);
    else if (finding->verdict != RK_UNSURE)
        return;
    else if (finding->has_other_output && finding->estimate.change < 0)
        g_string_append(text, ", but its output differs");
    else if (finding->has_outliers)
        g_string_append(text, " in most runs, but some were far higher");
    else if (isfinite(finding->margin_percent))
        g_string_append_printf(text, ", but only a change of %.1f%% would show in this noise",
                               finding->margin_percent);
    else
        g_string_append(text, ", but no change would show in this noise");
}

guint rk_headline_count_blamed_lines(const RkFinding *finding)
{
    guint count = 0;
    while (finding->lines && count < finding->lines->len &&
           (rk_diff_change(finding->blame_context->diff, finding->lines->pdata[count]) > 0) ==
               (finding->estimate.change >= 0))
        count++;
    return count;
}

static void describe_calls(GString *text, const RkDiff *diff, const RkDiffRow *row)
{
    g_autofree char *words = rk_label_calls(diff, row);
    if (!words)
        return;
    g_autofree char *function = rk_shorten_function(
        rk_label_function(rk_diff_profile(diff, RK_NEW), row->calls->function), NAME_WIDTH, "...");
    g_string_append_printf(text, " (%s is %s)", function, words);
}

static void name_lines(GString *text, const RkFinding *finding)
{
    guint count = rk_headline_count_blamed_lines(finding);
    for (guint i = 0; i < MIN(count, MAX_NAMED_LINES); i++) {
        g_autofree char *place = rk_label_blame(finding, finding->lines->pdata[i]);
        const char *separator = count > MAX_NAMED_LINES ? ", " : " and ";
        g_string_append_printf(text, "%s%s", i ? separator : ", from ", place);
        if (i == 0)
            describe_calls(text, finding->blame_context->diff, finding->lines->pdata[0]);
    }
    if (count > MAX_NAMED_LINES)
        g_string_append(text, " and more");
    g_autofree char *call = label_edited_call(finding, MIN(count, MAX_NAMED_LINES));
    if (call)
        g_string_append_printf(text, ", through the edit at %s", call);
}

static char *describe_limit(const RkFinding *finding)
{
    g_autofree char *value = rk_label_finding_value(finding, RK_NEW);
    return g_strdup_printf("%s at %s (%s)", rk_label_finding_metric(finding), value,
                           finding->cause);
}

static char *describe_clause(const RkClause *clause)
{
    const RkFinding *finding = clause->finding;
    if (finding->has_limit)
        return describe_limit(finding);
    if (!finding->has_value[RK_OLD] || !finding->has_value[RK_NEW])
        return g_strdup(finding->cause ? finding->cause : "only one side lists it");
    GString *text = g_string_new(NULL);
    if (finding->verdict == RK_SAME || finding->values[RK_OLD] == finding->values[RK_NEW])
        g_string_append_printf(text, "no change in %s", rk_label_finding_metric(finding));
    else
        describe_change(text, finding);
    if (clause->count) {
        bool agrees = clause->count->estimate.change * finding->estimate.change > 0;
        describe_change(g_string_append(text, agrees ? " and " : ", from "), clause->count);
    }
    g_autofree char *symbol =
        finding->symbol ? rk_shorten_function(finding->symbol, NAME_WIDTH, "...") : NULL;
    if (symbol)
        g_string_append_printf(text, " in %s", symbol);
    describe_uncertainty(text, finding);
    if (finding->verdict > RK_IMPROVED)
        return g_string_free(text, FALSE);
    name_lines(text, clause->blamed);
    /* A change in instructions or system calls is its own reason. */
    if (rk_measures[finding->measure].is_noisy || g_str_equal(finding->metric, "cycles"))
        rk_reasons_describe(text, finding, clause->count != NULL);
    return g_string_free(text, FALSE);
}

char *rk_headline_of_clause(const RkClause *clause)
{
    g_autofree char *text = describe_clause(clause);
    const RkFinding *finding = clause->finding;
    return g_strjoin("; ", text, finding->verdict == RK_ACCEPTED ? finding->cause : NULL, NULL);
}

char *rk_headline_of_finding(const RkFinding *finding)
{
    return rk_headline_of_clause(&(RkClause){.finding = finding, .blamed = finding});
}

static const RkFinding *total_of(const RkVerdictGroup *group, const char *metric)
{
    for (guint i = 0; i < group->count; i++) {
        const RkFinding *finding = group->findings[i];
        if (finding->has_estimate && finding->scope == RK_OF_BENCHMARK &&
            g_str_equal(finding->metric, metric))
            return finding;
    }
    return NULL;
}

static bool has_changed(const RkFinding *finding)
{
    return finding && (finding->verdict <= RK_IMPROVED ||
                       (finding->is_significant && finding->verdict == RK_UNSURE));
}

static bool has_lines(const RkFinding *finding)
{
    return finding->lines && finding->lines->len;
}

/* Instruction counts by line are exact, so blame comes from them and not from samples, provided
 * that they explain enough of the change in time. */
static RkClause wall_time_clause(const RkVerdictGroup *group, const RkFinding *clock)
{
    const RkFinding *count = total_of(group, "Ir");
    if (!count || !count->is_significant)
        return (RkClause){.finding = clock, .blamed = clock};
    double share = count->estimate.change / clock->estimate.change;
    bool is_by_count = has_lines(count) && (share > 0.4 || (share > 0 && !has_lines(clock)));
    return (RkClause){.finding = clock, .count = count, .blamed = is_by_count ? count : clock};
}

/* Whether the heap, which is known to the byte, accounts for the change in resident memory. */
static bool is_in_heap(const RkVerdictGroup *group)
{
    const RkFinding *resident = total_of(group, RK_METRIC_RESIDENT_BYTES);
    const RkFinding *peak = total_of(group, RK_METRIC_PEAK_BYTES);
    return has_changed(resident) && has_changed(peak) && !peak->is_of_pages &&
           2 * llabs(peak->values[RK_NEW] - peak->values[RK_OLD]) >
               llabs(resident->values[RK_NEW] - resident->values[RK_OLD]);
}

/* Whether the finding needs no clause, because a broader one already reports the change. */
static bool is_implied(const RkVerdictGroup *group, const RkFinding *finding)
{
    if (!finding->has_estimate)
        return false;
    if (finding->measure == RK_MEASURE_RESIDENT)
        return is_in_heap(group);
    const RkFinding *overall = NULL;
    if (finding->measure == RK_MEASURE_COUNT) {
        overall = total_of(group, "wall_ns");
        if (!has_changed(overall) && !g_str_equal(finding->metric, "cycles"))
            overall = total_of(group, "cycles");
    } else if (finding->measure == RK_MEASURE_HEAP && !is_in_heap(group)) {
        overall = total_of(group, RK_METRIC_RESIDENT_BYTES);
    }
    if (has_changed(overall) && rk_threshold_is_on_by_default(finding->metric))
        return true;
    for (guint i = 0; finding->whole && i < group->count; i++) {
        const RkFinding *other = group->findings[i];
        if (other->scope < finding->scope && other->verdict == finding->verdict &&
            (other == finding->whole || other->whole == finding->whole))
            return true;
    }
    return false;
}

GArray *rk_headline_list_clauses(const RkVerdictGroup *group)
{
    GArray *clauses = g_array_new(FALSE, FALSE, sizeof(RkClause));
    for (guint i = 0; i < group->count; i++) {
        const RkFinding *finding = group->findings[i];
        if (finding->verdict == RK_SAME || rk_finding_is_informational(finding) ||
            is_implied(group, finding) ||
            (finding->verdict == RK_UNSURE && group->verdict != RK_UNSURE &&
             !finding->is_unjudged && !finding->has_limit))
            continue;
        bool is_clock = finding == total_of(group, "wall_ns") && has_changed(finding);
        RkClause clause = is_clock ? wall_time_clause(group, finding)
                                   : (RkClause){.finding = finding, .blamed = finding};
        const RkFinding *count = total_of(group, "Ir");
        if (finding == total_of(group, "cycles") && has_changed(finding) && count &&
            count->is_significant)
            clause.count = count;
        /* Speed comes first among those with its verdict. */
        guint position = clauses->len;
        while (is_clock && position &&
               g_array_index(clauses, RkClause, position - 1).finding->verdict == finding->verdict)
            position--;
        g_array_insert_val(clauses, position, clause);
    }
    return clauses;
}

char *rk_headline_of_group(const RkVerdictGroup *group)
{
    GString *text = g_string_new(NULL);
    g_autoptr(GArray) clauses = rk_headline_list_clauses(group);
    const RkClause *last_accepted = NULL;
    for (guint i = 0; i < clauses->len; i++)
        if (g_array_index(clauses, RkClause, i).finding->verdict == RK_ACCEPTED)
            last_accepted = &g_array_index(clauses, RkClause, i);
    for (guint i = 0; i < clauses->len; i++) {
        const RkClause *clause = &g_array_index(clauses, RkClause, i);
        g_autofree char *part =
            clause == last_accepted ? rk_headline_of_clause(clause) : describe_clause(clause);
        g_string_append_printf(text, "%s%s", i ? "; " : "", part);
    }
    return g_string_free(text->len ? text : g_string_append(text, "no change"), FALSE);
}

GArray *rk_headline_list_blame(const RkVerdictGroup *group)
{
    GArray *all = g_array_new(FALSE, FALSE, sizeof(RkBlameRow));
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) clauses = rk_headline_list_clauses(group);
    for (guint i = 0; i < clauses->len; i++) {
        const RkClause *clause = &g_array_index(clauses, RkClause, i);
        const RkFinding *finding = clause->blamed;
        if ((clause->finding->verdict > RK_IMPROVED && !finding->is_unjudged) ||
            !has_lines(finding))
            continue;
        const RkDiff *diff = finding->blame_context->diff;
        /* Samples and the clock are of different runs, and a process's peak is not a sum. */
        bool is_exact = finding->estimate.error == 0 && !rk_measures[finding->measure].is_noisy;
        int64_t whole = finding->symbol ? finding->values[RK_NEW] - finding->values[RK_OLD]
                                        : diff->totals[RK_NEW][diff->metric] -
                                              diff->totals[RK_OLD][diff->metric];
        int64_t rest = whole;
        for (guint j = 0; j < finding->lines->len; j++) {
            rest -= rk_diff_change(diff, finding->lines->pdata[j]);
            if (g_hash_table_add(seen, finding->lines->pdata[j]))
                g_array_append_vals(
                    all, (&(RkBlameRow){.finding = finding, .row = finding->lines->pdata[j]}), 1);
        }
        if (is_exact && !diff->is_by_process && llabs(rest) > llabs(whole) / 100)
            g_array_append_vals(all, (&(RkBlameRow){.finding = finding, .rest = rest}), 1);
    }
    return all;
}
