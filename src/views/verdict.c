#include "views/verdict.h"

#include "base/child.h"
#include "base/escape.h"
#include "views/diff_labels.h"
#include "views/diff_row.h"
#include "views/grid.h"
#include "views/heading.h"
#include "views/labels.h"
#include "views/shorten.h"
#include "views/verdict_labels.h"

enum {
    MOST_SYMBOLS = 6,
    MOST_QUOTES = 3,
    NAME_WIDTH = 100,
    /* What the other columns need of a narrow page. */
    FIGURES_WIDTH = 62,
    LEAST_SYMBOL_WIDTH = 16,
};

static void print_title(const RkPage *page, RkInk ink, const char *title, bool is_first)
{
    if (page->format == RK_FORMAT_MARKDOWN) {
        fprintf(page->out, "\n### %s\n", title);
        return;
    }
    fputs(is_first ? "" : "\n", page->out);
    rk_page_paragraph(page, ink, "", title);
}

/* Returns how many symbols it has left out. */
static unsigned add_figures(const RkPage *page, RkGrid *grid, const RkVerdictGroup *group,
                            bool has_name)
{
    unsigned symbols = 0;
    for (guint i = 0; i < group->count; i++) {
        const RkFinding *finding = group->findings[i];
        if (!rk_is_in_table(finding) || (finding->symbol && symbols++ >= MOST_SYMBOLS))
            continue;
        rk_grid_add(grid, has_name ? g_strdup(finding->benchmark) : NULL);
        rk_grid_add(grid, g_strdup(rk_label_finding_metric(finding)));
        rk_grid_add(grid, rk_label_finding_value(finding, RK_OLD));
        rk_grid_add(grid, rk_label_finding_value(finding, RK_NEW));
        rk_grid_add(grid, rk_label_growth(finding->values[RK_OLD], finding->values[RK_NEW]));
        rk_grid_add(grid, rk_label_finding_noise(finding, page->has_unicode));
        rk_grid_add(grid, g_strdup_printf("%g%%", finding->threshold_percent));
        rk_grid_add(
            grid, g_strdup(finding->verdict == RK_SAME ? NULL : rk_verdict_name(finding->verdict)));
        size_t width = page->is_elastic
                           ? NAME_WIDTH
                           : MAX(page->width, FIGURES_WIDTH + LEAST_SYMBOL_WIDTH) - FIGURES_WIDTH;
        rk_grid_add(grid, finding->symbol
                              ? rk_shorten_function(finding->symbol, width, rk_page_ellipsis(page))
                              : NULL);
    }
    return symbols - MIN(symbols, MOST_SYMBOLS);
}

static void print_figures(const RkPage *page, const RkVerdictGroup *groups, guint count,
                          bool has_names)
{
    static const RkGridColumn columns[] = {
        {"Benchmark", RK_CELL_TEXT},  {"Metric", RK_CELL_TEXT},   {"Old", RK_CELL_NUMBER, 3},
        {"New", RK_CELL_NUMBER, 2},   {"Change", RK_CELL_NUMBER}, {"Noise", RK_CELL_NUMBER, 1},
        {"Limit", RK_CELL_NUMBER, 4}, {"Verdict", RK_CELL_TEXT},  {"In", RK_CELL_FUNCTION},
    };
    g_autoptr(RkGrid) grid = rk_grid_new(page, columns, G_N_ELEMENTS(columns));
    unsigned hidden = 0;
    for (guint i = 0; i < count; i++)
        hidden += add_figures(page, grid, &groups[i], has_names);
    rk_grid_print(grid);
    g_autofree char *text = g_strdup_printf("%u more symbol(s); --format json lists all", hidden);
    if (hidden)
        rk_page_paragraph(page, RK_INK_FAINT, "", text);
}

static void print_blame(const RkPage *page, const RkVerdictGroup *group)
{
    static const RkGridColumn columns[] = {
        {"Change", RK_CELL_NUMBER}, {"Metric", RK_CELL_TEXT, 1},    {"Line", RK_CELL_PATH},
        {"", RK_CELL_NUMBER},       {"Function", RK_CELL_FUNCTION}, {"Source", RK_CELL_TEXT, 2},
    };
    g_autoptr(GArray) all = rk_list_blame(group);
    g_autoptr(RkGrid) grid = rk_grid_new(page, columns, G_N_ELEMENTS(columns));
    for (guint i = 0; i < all->len; i++) {
        RkBlame blame = g_array_index(all, RkBlame, i);
        const RkEvidence *evidence = blame.finding->evidence;
        RkRowNames names = rk_diff_row_names(evidence->diff, blame.row);
        rk_grid_add(grid,
                    rk_label_change(evidence->diff, rk_diff_change(evidence->diff, blame.row)));
        rk_grid_add(grid, g_strdup(rk_label_finding_metric(blame.finding)));
        rk_grid_add(grid, rk_label_source(names.profile, names.subject->file, names.subject->line));
        rk_grid_add(grid, g_strdup(rk_diff_row_mark(evidence->diff, blame.row)));
        rk_grid_add(grid, g_strdup(names.function));
        rk_grid_add(grid,
                    g_strdup(blame.row->is_edited
                                 ? NULL
                                 : rk_diff_row_source(evidence->diff, evidence->libraries,
                                                      blame.row, rk_diff_row_side(blame.row))));
    }
    rk_grid_print(grid);
    g_autoptr(GHashTable) quoted = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < all->len && g_hash_table_size(quoted) < MOST_QUOTES; i++) {
        RkBlame blame = g_array_index(all, RkBlame, i);
        const RkDiffRow *edit = rk_diff_row_edit(blame.row);
        if (edit && g_hash_table_add(quoted, rk_label_blame(blame.finding, edit)))
            rk_quote_edit(page, blame.finding->evidence->diff, blame.finding->evidence->libraries,
                          blame.row);
    }
}

/* Indented, which makes it a block of code in Markdown, whatever it holds. */
void rk_print_output(const RkPage *page, const char *output)
{
    g_auto(GStrv) lines = g_strsplit(output ? output : "", "\n", -1);
    fputs(*lines && page->format == RK_FORMAT_MARKDOWN ? "\n" : "", page->out);
    for (char **line = lines; *line; line++) {
        g_autofree char *safe = rk_escape_terminal(g_strchomp(g_strdelimit(*line, "\t", ' ')));
        fprintf(page->out, "    | %s\n", safe);
    }
}

static void print_group(const RkPage *page, const RkVerdictGroup *group, const char **last_output)
{
    g_autofree char *story = rk_describe_group(group);
    g_autofree char *name =
        rk_shorten_text(group->findings[0]->benchmark, NAME_WIDTH, rk_page_ellipsis(page));
    if (page->format == RK_FORMAT_MARKDOWN) {
        g_autofree char *safe = rk_escape_markdown(g_strstrip(name));
        g_autofree char *label = g_strconcat("**", safe, "**: ", NULL);
        rk_page_paragraph(page, RK_INK_STRONG, label, story);
    } else {
        g_autofree char *headline = g_strconcat(name, ": ", story, NULL);
        fputc('\n', page->out);
        rk_page_paragraph(page, RK_INK_STRONG, "", headline);
    }
    for (guint i = 0; i < group->count; i++) {
        /* A failed build is the same for all. */
        const char *output = group->findings[i]->output;
        if (output && output != *last_output)
            rk_print_output(page, *last_output = output);
    }
    print_figures(page, group, 1, false);
    print_blame(page, group);
}

static void suggest_diff(const RkPage *page, const RkGate *gate)
{
    const RkFinding *first = gate->findings->len ? rk_gate_finding(gate, 0) : NULL;
    if (!first || !first->evidence || first->verdict > RK_IMPROVED)
        return;
    const RkEvidence *evidence = first->evidence;
    const RkDiff *diff = evidence->diff;
    g_autofree char *command = rk_command_line(
        (char *[]){(char *)"reckon", (char *)"diff", (char *)evidence->paths[RK_OLD],
                   (char *)evidence->paths[RK_NEW], diff->metric ? (char *)"--metric" : NULL,
                   (char *)rk_diff_metric(diff, diff->metric)->name, NULL});
    g_autofree char *safe = rk_escape_terminal(command);
    fprintf(page->out, "\nEvery line: %s\n", safe);
}

static const char *title_of(RkVerdict verdict)
{
    static const char *const titles[] = {
        [RK_REGRESSED] = "Regressions",
        [RK_IMPROVED] = "Improvements",
        [RK_FAILED] = "Failed or missing",
        [RK_MISSING] = "Failed or missing",
        [RK_UNSURE] = "Unsure",
        [RK_ADDED] = "New",
    };
    return titles[verdict];
}

static void print_for_people(const RkPage *page, const RkGate *gate)
{
    g_autoptr(GArray) array = rk_verdict_groups(gate);
    const RkVerdictGroup *groups = (const RkVerdictGroup *)array->data;
    g_autofree char *summary = rk_describe_gate(gate);
    if (page->format == RK_FORMAT_MARKDOWN)
        fprintf(page->out, "## %s: %s\n", rk_gate_heading(gate->verdict), summary);
    for (guint i = 0; i < gate->warnings->len; i++)
        rk_page_paragraph(page, RK_INK_WARNING,
                          page->format == RK_FORMAT_MARKDOWN ? "> Warning: " : "warning: ",
                          gate->warnings->pdata[i]);
    if (gate->warnings->len)
        rk_page_gap(page);
    const char *last_output = NULL;
    guint i = 0;
    for (; i < array->len && groups[i].verdict != RK_SAME; i++) {
        if (!i || !g_str_equal(title_of(groups[i].verdict), title_of(groups[i - 1].verdict)))
            print_title(page, RK_INK_WARNING, title_of(groups[i].verdict), !i);
        print_group(page, &groups[i], &last_output);
    }
    if (i < array->len) {
        print_title(page, RK_INK_STRONG, "No change", !i);
        print_figures(page, &groups[i], array->len - i, true);
    }
    rk_print_notes(page, gate->notes);
    if (page->format == RK_FORMAT_MARKDOWN)
        return;
    suggest_diff(page, gate);
    /* Last, where the reader of a log looks first. */
    g_autofree char *line = g_strconcat(rk_gate_heading(gate->verdict), ": ", summary, NULL);
    fputc('\n', page->out);
    rk_page_paragraph(page, RK_INK_STRONG, "", line);
}

void rk_print_verdict(const RkPage *page, const RkGate *gate)
{
    if (page->format == RK_FORMAT_JSON)
        rk_print_verdict_json(page->out, gate);
    else if (page->format == RK_FORMAT_CSV)
        rk_print_verdict_csv(page->out, gate);
    else if (page->format == RK_FORMAT_JUNIT)
        rk_print_verdict_junit(page->out, gate);
    else
        print_for_people(page, gate);
}
