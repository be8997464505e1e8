#include "views/summary.h"

#include "base/child.h"
#include "base/escape.h"
#include "base/units.h"
#include "views/heading.h"
#include "views/top.h"

enum {
    MOST_ROWS = 10,
    MOST_LINES = 5,
};

static const double least_percent = 0.1;
/* Below this, the program has no debug information to speak of. */
static const double least_percent_on_lines = 5;

/* Fails for lines that have too little to say. */
static bool print_leaders(const RkPage *page, const RkSelection *selection, RkGrouping by,
                          size_t most)
{
    g_autoptr(RkRanking) ranking =
        rk_rank(selection, &(RkRankOptions){.by = by, .levels = RK_ALL_LEVELS});
    size_t count = 0;
    double percent_on_lines = 0;
    for (; count < MIN(most, ranking->rows->len); count++) {
        const RkRankRow *row = &g_array_index(ranking->rows, RkRankRow, count);
        double percent =
            rk_percent(row->self[selection->metric], selection->totals[selection->metric]);
        if (count && percent < least_percent)
            break;
        percent_on_lines += row->subject.file ? percent : 0;
    }
    if (by == RK_BY_LINE && percent_on_lines < least_percent_on_lines)
        return false;
    rk_print_top_table(page, ranking, count);
    return true;
}

void rk_print_summary(const RkPage *page, const RkProfile *profile, const char *path)
{
    g_autoptr(RkSelection) selection = rk_select(profile, &(RkQuery){0}, NULL);
    bool is_heap = profile->snapshots->len > 0;
    fputc('\n', page->out);
    rk_print_heading(page, selection);
    /* Memory is held by a line; time is first of all a function's. */
    if (profile->modules.count > 1 &&
        !(is_heap && print_leaders(page, selection, RK_BY_LINE, MOST_ROWS))) {
        print_leaders(page, selection, RK_BY_FUNCTION, MOST_ROWS);
        if (!is_heap)
            print_leaders(page, selection, RK_BY_LINE, MOST_LINES);
    }
    rk_print_notes(page, selection);
    if (!path)
        return;
    g_autofree char *operand = g_strconcat(path[0] == '-' ? "./" : "", path, NULL);
    g_autofree char *word = rk_command_line((char *[]){operand, NULL});
    g_autofree char *safe = rk_escape_terminal(word);
    fprintf(page->out, "\nSaved. Next: reckon %s %s\n", is_heap ? "timeline" : "top", safe);
    fprintf(page->out, "             reckon tree %s%s\n", is_heap ? "--bottom-up " : "", safe);
}
