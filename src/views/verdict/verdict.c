#include "views/verdict/verdict.h"

#include "base/escape.h"
#include "base/process/child.h"
#include "base/units.h"
#include "views/diff/diff_labels.h"
#include "views/diff/diff_row.h"
#include "views/render/heading.h"
#include "views/render/labels.h"
#include "views/render/shorten.h"
#include "views/render/text_table.h"
#include "views/verdict/headline.h"
#include "views/verdict/trackers.h"

enum {
    MAX_QUOTES = 3,
    NAME_WIDTH = 100,
    MAX_METRICS = 8, /* In the table of what has not changed. */
};

static void print_figures(const RkOutput *output, const RkVerdictGroup *group)
{
    static const RkTextTableColumn columns[] = {
        {.title = "Total", .kind = RK_CELL_TEXT},
        {.title = "Old", .kind = RK_CELL_NUMBER, .drop_rank = 3},
        {.title = "New", .kind = RK_CELL_NUMBER, .drop_rank = 2},
        {.title = "Change", .kind = RK_CELL_NUMBER},
        {.title = "Noise", .kind = RK_CELL_NUMBER, .drop_rank = 1},
        {.title = "", .kind = RK_CELL_TEXT},
    };
    g_autoptr(RkTextTable) table = rk_text_table_new(output, columns, G_N_ELEMENTS(columns));
    g_autoptr(GPtrArray) rows = rk_verdict_list_totals(group);
    for (guint i = 0; i < rows->len; i++) {
        const RkFinding *finding = rows->pdata[i];
        rk_text_table_add(
            table, g_strjoin(" in ", rk_label_finding_metric(finding), finding->symbol, NULL));
        rk_text_table_add(table, rk_label_finding_value(finding, RK_OLD));
        rk_text_table_add(table, rk_label_finding_value(finding, RK_NEW));
        rk_text_table_add(table, rk_label_growth(finding->values[RK_OLD], finding->values[RK_NEW]));
        rk_text_table_add(table,
                          rk_measures[finding->measure].is_noisy || finding->estimate.error > 0
                              ? rk_label_finding_noise(finding, output->has_unicode)
                              : NULL);
        rk_text_table_add(table, g_strdup(rk_label_finding_verdict(finding)));
    }
    rk_text_table_print(table);
}

static const RkFinding *total_in(const RkVerdictGroup *group, const char *words)
{
    for (guint i = 0; i < group->count; i++) {
        const RkFinding *finding = group->findings[i];
        if (finding->metric && !finding->symbol &&
            g_str_equal(rk_label_finding_metric(finding), words))
            return finding;
    }
    return NULL;
}

/* A change that is too small to count, but above the threshold as a percentage, is shown as an
 * amount. As a percentage it would look like a regression that was missed. */
static char *label_small_change(const RkFinding *finding)
{
    const int64_t *values = finding->values;
    int64_t size = llabs(values[RK_NEW] - values[RK_OLD]);
    if (100 * (double)size <= finding->threshold_percent * (double)values[RK_OLD])
        return rk_label_growth(values[RK_OLD], values[RK_NEW]);
    g_autofree char *amount = rk_format_average(size, finding->scale, finding->unit);
    return g_strconcat(values[RK_NEW] > values[RK_OLD] ? "+" : "-", amount, NULL);
}

/* A row for each benchmark, and a column for each metric. */
static void print_unchanged(const RkOutput *output, const RkVerdictGroup *groups, guint count)
{
    g_autoptr(GPtrArray) metrics = g_ptr_array_new();
    for (const RkVerdictGroup *group = groups; group < groups + count; group++) {
        g_autoptr(GPtrArray) rows = rk_verdict_list_totals(group);
        for (guint i = 0; i < rows->len && metrics->len < MAX_METRICS; i++) {
            char *words = (char *)rk_label_finding_metric(rows->pdata[i]);
            if (!g_ptr_array_find_with_equal_func(metrics, words, g_str_equal, NULL))
                g_ptr_array_add(metrics, words);
        }
    }
    RkTextTableColumn columns[MAX_METRICS + 2] = {{.title = "No change in", .kind = RK_CELL_NAME}};
    for (guint i = 0; i < metrics->len; i++)
        columns[1 + i] =
            (RkTextTableColumn){.title = metrics->pdata[i], .kind = RK_CELL_NUMBER, .drop_rank = i};
    columns[1 + metrics->len] =
        (RkTextTableColumn){.title = "Could have seen", .kind = RK_CELL_TEXT};
    g_autoptr(RkTextTable) table = rk_text_table_new(output, columns, metrics->len + 2);
    for (const RkVerdictGroup *group = groups; group < groups + count; group++) {
        rk_text_table_add(table, g_strdup(group->findings[0]->benchmark));
        for (guint i = 0; i < metrics->len; i++) {
            const RkFinding *finding = total_in(group, metrics->pdata[i]);
            rk_text_table_add(table, finding ? label_small_change(finding) : NULL);
        }
        const RkFinding *clock = total_in(group, rk_label_metric_name("wall_ns"));
        rk_text_table_add(table,
                          clock && clock->verdict != RK_MOVED ? rk_label_sensitivity(clock) : NULL);
    }
    rk_text_table_print(table);
}

static void quote_edits(const RkOutput *output, const GArray *all)
{
    g_autoptr(GHashTable) quoted = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < all->len && g_hash_table_size(quoted) < MAX_QUOTES; i++) {
        RkBlameRow blame = g_array_index(all, RkBlameRow, i);
        const RkDiffRow *edit = blame.row ? rk_diff_row_edit(blame.row) : NULL;
        if (edit && g_hash_table_add(quoted, rk_label_blame(blame.finding, edit)))
            rk_diff_row_print_edit(output, blame.finding->blame_context->diff,
                                   blame.finding->blame_context->libraries, blame.row);
    }
}

static void print_lines(const RkOutput *output, const GArray *all)
{
    static const RkTextTableColumn columns[] = {
        {.title = "Change", .kind = RK_CELL_NUMBER},
        {.title = "In", .kind = RK_CELL_TEXT, .drop_rank = 1},
        {.title = "Line", .kind = RK_CELL_PATH},
        {.title = "", .kind = RK_CELL_NUMBER},
        {.title = "Function", .kind = RK_CELL_FUNCTION},
        {.title = "Source", .kind = RK_CELL_TEXT, .drop_rank = 2},
    };
    g_autoptr(RkTextTable) table = rk_text_table_new(output, columns, G_N_ELEMENTS(columns));
    for (guint i = 0; i < all->len; i++) {
        RkBlameRow blame = g_array_index(all, RkBlameRow, i);
        const RkDiffRow *row = blame.row;
        const RkBlameContext *blame_context = blame.finding->blame_context;
        const RkDiff *diff = blame_context->diff;
        rk_text_table_add(table,
                          rk_label_change(diff, row ? rk_diff_change(diff, row) : blame.rest));
        rk_text_table_add(table,
                          g_strdup(rk_label_metric_name(rk_diff_metric(diff, diff->metric)->name)));
        rk_text_table_add(table, row ? rk_diff_row_place(diff, blame_context->libraries, row)
                                     : g_strdup("all others"));
        rk_text_table_add(table, row ? g_strdup(rk_diff_row_mark(diff, row)) : NULL);
        rk_text_table_add(table, row ? g_strdup(rk_diff_row_names(diff, row).function) : NULL);
        rk_text_table_add(table, row && !row->is_edited
                                     ? g_strdup(rk_diff_row_source(diff, blame_context->libraries,
                                                                   row, rk_diff_row_side(row)))
                                     : NULL);
    }
    rk_text_table_print(table);
}

/* Indented, which makes it a block of code in Markdown, whatever it holds. */
void rk_verdict_print_run_output(const RkOutput *output, const char *run_output)
{
    g_auto(GStrv) lines = g_strsplit(run_output ? run_output : "", "\n", -1);
    fputs(*lines && output->format == RK_FORMAT_MARKDOWN ? "\n" : "", output->stream);
    for (char **line = lines; *line; line++) {
        g_autofree char *safe = rk_escape_terminal(g_strchomp(g_strdelimit(*line, "\t", ' ')));
        fprintf(output->stream, "    | %s\n", safe);
    }
}

static void print_group(const RkOutput *output, const RkVerdictGroup *group,
                        const char **last_output, bool is_first)
{
    g_autofree char *headline = rk_headline_of_group(group);
    g_autofree char *name =
        rk_shorten_name(group->findings[0]->benchmark, NAME_WIDTH, rk_output_ellipsis(output));
    if (output->format == RK_FORMAT_MARKDOWN) {
        g_autofree char *safe = rk_escape_markdown(g_strstrip(name));
        g_autofree char *label = g_strconcat("**", safe, "**: ", NULL);
        rk_output_paragraph(output, RK_STYLE_STRONG, label, headline);
    } else {
        g_autofree char *line = g_strconcat(name, ": ", headline, NULL);
        fputs(is_first ? "" : "\n", output->stream);
        rk_output_paragraph(output, RK_STYLE_STRONG, "", line);
    }
    for (guint i = 0; i < group->count; i++) {
        /* All benchmarks share the output of a failed build, so print it once. */
        const char *run_output = group->findings[i]->output;
        if (run_output && run_output != *last_output) {
            rk_verdict_print_run_output(output, run_output);
            *last_output = run_output;
        }
    }
    g_autoptr(GArray) blame = rk_headline_list_blame(group);
    quote_edits(output, blame);
    print_figures(output, group);
    print_lines(output, blame);
}

static void suggest_diff(const RkOutput *output, const RkVerdictGroup *first)
{
    g_autoptr(GArray) blame = rk_headline_list_blame(first);
    if (!blame->len || first->verdict > RK_IMPROVED)
        return;
    const RkBlameContext *blame_context =
        g_array_index(blame, RkBlameRow, 0).finding->blame_context;
    const RkDiff *diff = blame_context->diff;
    g_autofree char *command = rk_command_line(
        (char *[]){(char *)"reckon", (char *)"diff", (char *)blame_context->paths[RK_OLD],
                   (char *)blame_context->paths[RK_NEW], diff->metric ? (char *)"--metric" : NULL,
                   (char *)rk_diff_metric(diff, diff->metric)->name, NULL});
    g_autofree char *safe = rk_escape_terminal(command);
    fprintf(output->stream, "\nEvery line: %s\n", safe);
}

/* Where no count decides, the time of most benchmarks is unsure although nothing hints at a change.
 * Unless that fails the gate, the table says enough of those. */
static bool is_uneventful(const RkGate *gate, const RkVerdictGroup *group)
{
    bool is_quiet = group->verdict == RK_UNSURE && !gate->options.is_strict;
    for (guint i = 0; is_quiet && i < group->count; i++) {
        const RkFinding *finding = group->findings[i];
        is_quiet = finding->verdict != RK_UNSURE ||
                   (finding->has_estimate && finding->cannot_count &&
                    finding->measure == RK_MEASURE_TIME && !finding->has_outliers &&
                    !rk_finding_is_past_threshold(finding));
    }
    return is_quiet || group->verdict == RK_SAME;
}

static void print_human_readable(const RkOutput *output, const RkGate *gate)
{
    g_autoptr(GArray) array = rk_verdict_groups(gate);
    const RkVerdictGroup *groups = (const RkVerdictGroup *)array->data;
    g_autofree char *summary = rk_verdict_describe(gate);
    if (output->format == RK_FORMAT_MARKDOWN)
        fprintf(output->stream, "## %s: %s\n", rk_label_gate_verdict(gate->verdict), summary);
    for (guint i = 0; i < gate->warnings->len; i++)
        rk_output_paragraph(output, RK_STYLE_WARNING,
                            output->format == RK_FORMAT_MARKDOWN ? "> Warning: " : "warning: ",
                            gate->warnings->pdata[i]);
    if (gate->warnings->len)
        rk_output_blank_line(output);
    const char *last_output = NULL;
    g_autoptr(GArray) rest = g_array_new(FALSE, FALSE, sizeof(RkVerdictGroup));
    for (guint i = 0; i < array->len; i++) {
        if (is_uneventful(gate, &groups[i]))
            g_array_append_val(rest, groups[i]);
        else
            print_group(output, &groups[i], &last_output, i == rest->len);
    }
    if (rest->len)
        print_unchanged(output, (const RkVerdictGroup *)rest->data, rest->len);
    g_autoptr(GPtrArray) advice = rk_verdict_list_advice(gate);
    rk_notes_print(output, advice);
    if (output->format == RK_FORMAT_MARKDOWN)
        return;
    if (array->len)
        suggest_diff(output, groups);
    /* Last, where the reader of a log looks first. */
    g_autofree char *line = g_strconcat(rk_label_gate_verdict(gate->verdict), ": ", summary, NULL);
    fputc('\n', output->stream);
    rk_output_paragraph(output, RK_STYLE_STRONG, "", line);
}

void rk_verdict_print(const RkOutput *output, const RkGate *gate)
{
    if (output->format == RK_FORMAT_JSON)
        rk_verdict_print_json(output->stream, gate);
    else if (output->format == RK_FORMAT_CSV)
        rk_verdict_print_csv(output->stream, gate);
    else if (output->format == RK_FORMAT_JUNIT)
        rk_verdict_print_junit(output->stream, gate);
    else if (output->format == RK_FORMAT_GITHUB)
        rk_verdict_print_github(output->stream, gate);
    else if (rk_trackers_have_format(output->format))
        rk_trackers_print(output, gate->figures);
    else
        print_human_readable(output, gate);
}
