#include "formats/vtune_header.h"

#include "base/escape.h"
#include "base/units.h"

#include <string.h>

enum {
    MAX_COLUMNS = 10000
};

static const struct {
    const char *title;
    RkVtuneShape shape;
} function_titles[] = {
    {"Function Stack", RK_VTUNE_TOP_DOWN},
    {"Source Function Stack", RK_VTUNE_TOP_DOWN},
    {"Function / Call Stack", RK_VTUNE_BOTTOM_UP},
    {"Function", RK_VTUNE_FLAT},
    {"Source Function", RK_VTUNE_FLAT},
};

/* In order of preference. Sub-columns, like "CPU Time:Spin Time", are parts of these. */
static const struct {
    const char *title;
    const char *metric; /* Of time; NULL for a count that keeps its title. */
} quantities[] = {
    {"CPU Time", "cpu_ns"},
    {"Effective Time by Utilization", "cpu_ns"},
    {"Effective Time", "cpu_ns"},
    {"CPU Time:Effective Time", "cpu_ns"},
    {"Wall Time", "wall_ns"},
    {"Wait Time", "wait_ns"},
    {"Wait Time by Utilization", "wait_ns"},
    {"Clockticks"},
    {"Instructions Retired"},
};

enum {
    RANK_OTHER = G_N_ELEMENTS(quantities),
    RANK_NONE,
};

typedef enum {
    PART_UNSTATED,
    PART_SELF,
    PART_TOTAL,
} Part;

/* Titles are compared without regard to letter case, spaces and underscores. */
static bool is_title(const char *text, const char *title)
{
    for (;; text++, title++) {
        text += strspn(text, " _");
        title += strspn(title, " _");
        if (!*text || g_ascii_tolower(*text) != g_ascii_tolower(*title))
            return !*text && !*title;
    }
}

static int find_column(const RkCsvTable *table, const char *title)
{
    for (int column = 0; column < rk_csv_cell_count(table); column++)
        if (is_title(rk_csv_cell(table, column), title))
            return column;
    return -1;
}

/* A column's title without its ":Self" or ":Total". */
static char *quantity_of(const RkCsvTable *table, int column, Part *part)
{
    char *title = rk_unescape_cell(rk_csv_cell(table, column));
    char *colon = strrchr(title, ':');
    *part = !colon                         ? PART_UNSTATED
            : is_title(colon + 1, "Self")  ? PART_SELF
            : is_title(colon + 1, "Total") ? PART_TOTAL
                                           : PART_UNSTATED;
    if (*part != PART_UNSTATED)
        *colon = '\0';
    return g_strchomp(title);
}

static size_t rank_of(const char *quantity, Part part)
{
    for (size_t i = 0; i < G_N_ELEMENTS(quantities); i++)
        if (is_title(quantity, quantities[i].title))
            return i;
    bool is_cost = part != PART_UNSTATED || g_str_has_prefix(quantity, "Hardware Event Count:");
    return is_cost && !g_str_has_suffix(quantity, "(%)") ? RANK_OTHER : RANK_NONE;
}

static void name_metric(RkVtuneHeader *header, const char *quantity, size_t rank)
{
    const char *group =
        rank == RANK_OTHER && g_str_has_suffix(quantity, ")") ? g_strrstr(quantity, " (") : NULL;
    header->is_exact = group != NULL;
    if (group) {
        const char *unit = group + strlen(" (");
        header->metric = g_strndup(quantity, (size_t)(group - quantity));
        header->unit = g_str_equal(unit, "in seconds)") ? g_strdup(RK_UNIT_NANOSECONDS)
                                                        : g_strndup(unit, strlen(unit) - 1);
        header->is_sampled = g_str_has_suffix(header->metric, "samples");
        return;
    }
    const char *metric = rank < RANK_OTHER ? quantities[rank].metric : NULL;
    header->metric = g_strdup(metric ? metric : quantity);
    header->unit =
        g_strdup(metric || strcasestr(quantity, " Time") ? RK_UNIT_NANOSECONDS : RK_UNIT_COUNT);
    header->is_sampled = true;
}

static bool find_costs(RkVtuneHeader *header, const RkCsvTable *table)
{
    g_autofree char *best = NULL;
    size_t best_rank = RANK_NONE;
    int unstated = -1;
    for (int column = 0; column < header->column_count; column++) {
        Part part;
        g_autofree char *quantity = quantity_of(table, column, &part);
        size_t rank = rank_of(quantity, part);
        if (rank < best_rank) {
            g_free(best);
            best = g_strdup(quantity);
            best_rank = rank;
            header->self = header->total = unstated = -1;
        }
        if (!best || !is_title(quantity, best))
            continue;
        /* The GUI gives both the same title, Total first. */
        int *slot = part == PART_TOTAL                   ? &header->total
                    : part == PART_SELF || unstated >= 0 ? &header->self
                                                         : &unstated;
        if (*slot < 0)
            *slot = column;
    }
    if (!best)
        return false;
    bool is_total = header->total < 0 && (header->self >= 0 || header->shape != RK_VTUNE_FLAT);
    if (unstated >= 0 && (is_total || header->self < 0))
        *(is_total ? &header->total : &header->self) = unstated;
    name_metric(header, best, best_rank);
    /* VTune's users know functions by their short names; reckon's own trees keep theirs whole. */
    bool is_like_ours = unstated < 0 && header->total >= 0 && header->self >= 0;
    header->full_name = is_like_ours ? find_column(table, "Function (Full)") : -1;
    return true;
}

static bool find_columns(RkVtuneHeader *header, const RkCsvTable *table)
{
    *header = (RkVtuneHeader){.column_count = rk_csv_cell_count(table), .function = -1};
    for (size_t i = 0; header->function < 0 && i < G_N_ELEMENTS(function_titles); i++) {
        header->function = find_column(table, function_titles[i].title);
        header->shape = function_titles[i].shape;
    }
    if (header->function < 0 || header->column_count > MAX_COLUMNS || !find_costs(header, table))
        return false;
    header->function_title = g_strdup(rk_csv_cell(table, header->function));
    header->module = find_column(table, "Module");
    header->file = find_column(table, "Source File");
    header->address = find_column(table, "Start Address");
    return true;
}

bool rk_vtune_header_parse(RkVtuneHeader *header, RkCsvTable *table, const char *line)
{
    if (!strcasestr(line, "function"))
        return false;
    /* -csv-delimiter takes any character, so the last guess is the one after the first title. */
    const char *after = line;
    while (g_ascii_isalpha(*after) || (*after && strchr("\" /", *after)))
        after++;
    const char delimiters[] = {'\t', ',', ';', '|', *after, '\0'};
    for (const char *delimiter = delimiters; *delimiter; delimiter++) {
        rk_csv_table_split(table, line, *delimiter);
        if (table->is_row_whole && find_columns(header, table)) {
            table->indented_column = (guint)header->function;
            return true;
        }
    }
    return false;
}

void rk_vtune_header_clear(RkVtuneHeader *header)
{
    g_free(header->function_title);
    g_free(header->metric);
    g_free(header->unit);
}
