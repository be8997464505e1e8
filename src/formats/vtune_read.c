/* From the rows of a VTune report to a tree of frames with their figures. */
#include "formats/vtune.h"

#include "base/escape.h"
#include "base/units.h"
#include "formats/text_head.h"
#include "formats/vtune_costs.h"

#include <string.h>

#define PROGRESS_PREFIX "vtune:"
#define UNKNOWN "[Unknown]"

typedef struct {
    size_t indent;
    uint32_t node;
} Ancestor;

typedef struct {
    RkProfile *profile;
    RkCsvTable table;
    RkVtuneReport report;
    GArray *ancestors;
} Importer;

static void importer_clear(Importer *importer)
{
    rk_csv_table_clear(&importer->table);
    rk_vtune_header_clear(&importer->report.header);
    rk_table_clear(&importer->report.nodes);
    g_array_unref(importer->ancestors);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Importer, importer_clear)

/* A summary lists only the first few functions. */
static bool starts_summary(const char *line)
{
    line += strspn(line, " \"");
    return (g_str_has_prefix(line, "Hierarchy Level") && strstr(line, "Metric Name")) ||
           g_str_equal(line, "Top Hotspots");
}

bool rk_vtune_probe(const uint8_t *head, size_t size)
{
    g_auto(GStrv) lines = rk_head_lines(head, size);
    g_auto(RkCsvTable) table = rk_csv_table(NULL);
    g_auto(RkVtuneHeader) header = {0};
    /* More text than a title takes makes it a document that quotes a report. */
    int titles_left = 20;
    for (char **line = lines; *line && titles_left; line++) {
        if (starts_summary(*line) || rk_vtune_header_parse(&header, &table, *line))
            return true;
        titles_left -= **line && !g_str_has_prefix(*line, PROGRESS_PREFIX);
    }
    return false;
}

static bool find_header(Importer *importer, GError **error)
{
    RkLines *lines = &importer->table.lines;
    for (char *line; rk_lines_next(lines, &line, error);) {
        if (!line)
            return rk_fail_at_line(error, lines->number, "the file ends before a whole header");
        if (starts_summary(g_strchomp(line)))
            return rk_fail_at_line(error, lines->number,
                                   "this is VTune's summary, not a table of all functions; use "
                                   "`vtune -report hotspots -format csv` or `-report top-down`");
        if (rk_vtune_header_parse(&importer->report.header, &importer->table, line))
            return true;
    }
    return false;
}

static RkString text_in(Importer *importer, int column)
{
    g_autofree char *text = rk_unescape_cell(rk_csv_cell(&importer->table, column));
    bool is_missing = g_ascii_strcasecmp(text, UNKNOWN) == 0;
    return is_missing ? 0 : rk_profile_add_string(importer->profile, text);
}

static uint32_t add_frame(Importer *importer)
{
    const RkVtuneHeader *header = &importer->report.header;
    RkProfile *profile = importer->profile;
    RkFunction function = {.name = text_in(importer, header->full_name)};
    if (!function.name) {
        g_autofree char *name = rk_unescape_cell(rk_csv_cell(&importer->table, header->function));
        function.name = rk_profile_add_string(profile, *name ? name : UNKNOWN);
    }
    function.module =
        rk_profile_add_module(profile, (RkModule){.path = text_in(importer, header->module)});
    function.file = text_in(importer, header->file);
    function.address = g_ascii_strtoull(rk_csv_cell(&importer->table, header->address), NULL, 16);
    RkFrame frame = {.function = rk_profile_add_function(profile, function), .file = function.file};
    return rk_profile_add_frame(profile, frame);
}

static bool add_figure(Importer *importer, RkAmount *sum, int column, GError **error)
{
    /* The GUI's units, with the exponents that make seconds of them. */
    static const char *const units[][2] = {
        {"usec", "e-6"}, {"us", "e-6"}, {"ms", "e-3"}, {"s", ""}};
    RkVtuneReport *report = &importer->report;
    g_autoptr(GString) text = g_string_new(rk_csv_cell(&importer->table, column));
    if (!text->len)
        return true;
    const char *exponent = NULL;
    size_t unit_size = column == report->header.total && g_str_has_suffix(text->str, "%");
    report->has_percent_signs |= unit_size != 0;
    bool is_time = g_str_equal(report->header.unit, RK_UNIT_NANOSECONDS);
    for (size_t i = 0; is_time && !unit_size && i < G_N_ELEMENTS(units); i++) {
        if (g_str_has_suffix(text->str, units[i][0]) && g_ascii_isdigit(*text->str)) {
            unit_size = strlen(units[i][0]);
            exponent = units[i][1];
        }
    }
    g_string_truncate(text, text->len - unit_size);
    g_string_truncate(text, strlen(g_strchomp(text->str)));
    g_string_append(text, exponent ? exponent : "");
    report->has_negatives |= *text->str == '-';
    return rk_amount_add(sum, text->str, &report->notation, importer->table.row_line, error);
}

static bool is_root(Importer *importer)
{
    const RkVtuneHeader *header = &importer->report.header;
    const char *name = rk_csv_cell(&importer->table, header->function);
    bool may_be_function = header->shape != RK_VTUNE_FLAT && importer->table.indent &&
                           (importer->report.has_root || importer->ancestors->len);
    return g_ascii_strcasecmp(name, "Total") == 0 && !may_be_function &&
           !text_in(importer, header->module);
}

static bool find_node(Importer *importer, uint32_t *id, GError **error)
{
    GArray *ancestors = importer->ancestors;
    size_t indent = importer->report.header.shape == RK_VTUNE_FLAT ? 0 : importer->table.indent;
    while (ancestors->len &&
           g_array_index(ancestors, Ancestor, ancestors->len - 1).indent >= indent)
        g_array_set_size(ancestors, ancestors->len - 1);
    if (ancestors->len == RK_MAX_STACK_DEPTH || indent > RK_MAX_STACK_DEPTH)
        return rk_fail_at_line(error, importer->table.row_line,
                               "the stack is deeper than the limit of 100,000 frames");
    RkVtuneNode key = {ancestors->len ? g_array_index(ancestors, Ancestor, ancestors->len - 1).node
                                      : 0,
                       add_frame(importer)};
    Ancestor row = {indent, *id = rk_table_intern(&importer->report.nodes, &key)};
    g_array_append_val(ancestors, row);
    return true;
}

/* A function's name may start the same way, but its row has figures. */
static bool is_progress(const RkCsvTable *table, const RkVtuneHeader *header)
{
    if (!g_str_has_prefix(rk_csv_cell(table, 0), PROGRESS_PREFIX " "))
        return false;
    int column = MAX(header->self, header->total);
    const char *figure = rk_csv_cell(table, column);
    return column >= rk_csv_cell_count(table) || g_ascii_isalpha(*figure) ||
           figure[strspn(figure, G_CSET_DIGITS ".,+-E %usecm")];
}

static bool add_row(Importer *importer, GError **error)
{
    const RkCsvTable *table = &importer->table;
    RkVtuneReport *report = &importer->report;
    const RkVtuneHeader *header = &report->header;
    int count = rk_csv_cell_count(table);
    int filled = count;
    while (filled && !*rk_csv_cell(table, filled - 1))
        filled--;
    bool is_last = table->lines.is_unterminated && !table->rest;
    if (is_progress(table, header))
        return true;
    if (table->is_cut || (is_last && count < header->column_count && (filled || table->indent))) {
        rk_profile_mark_cut_short(importer->profile, table->row_line, "so rows are missing");
        return true;
    }
    bool repeats_header =
        g_str_equal(rk_csv_cell(table, header->function), header->function_title) &&
        g_ascii_isalpha(*rk_csv_cell(table, MAX(header->self, header->total)));
    if (!filled || repeats_header)
        return true;
    /* VTune itself leaves out empty cells at the end. */
    if (filled > header->column_count ||
        count <= MAX(header->function, MAX(header->self, header->total)))
        return rk_fail_at_line(error, table->row_line,
                               "the row has %d cell(s), but the header has %d%s", count,
                               header->column_count,
                               count > header->column_count
                                   ? "; a name or number that holds the delimiter needs quotes"
                                   : "");
    uint32_t id = 0;
    if (!is_root(importer)) {
        if (!find_node(importer, &id, error))
            return false;
    } else if (header->shape == RK_VTUNE_FLAT) {
        return true; /* A spreadsheet's sum. */
    } else if (report->has_root) {
        return rk_fail_at_line(
            error, table->row_line,
            "the tree has a second Total row; remove it, or give each report a file of its own");
    }
    report->has_root |= !id;
    RkVtuneNode *node = rk_table_at(&report->nodes, id);
    return add_figure(importer, &node->self, header->self, error) &&
           add_figure(importer, &node->total, header->total, error);
}

RkProfile *rk_vtune_read(RkInput *input, GError **error)
{
    g_autoptr(RkProfile) profile = rk_profile_new();
    g_auto(Importer) importer = {profile, rk_csv_table(input),
                                 .ancestors = g_array_new(FALSE, FALSE, sizeof(Ancestor))};
    RkVtuneReport *report = &importer.report;
    rk_table_init_with_none(&report->nodes, sizeof(RkVtuneNode), 2 * sizeof(uint32_t));
    if (!find_header(&importer, error))
        return NULL;
    while (!importer.table.lines.is_at_end)
        if (!rk_csv_table_next(&importer.table, error) ||
            (!importer.table.lines.is_at_end && !add_row(&importer, error)))
            return NULL;
    if (report->nodes.count == 1 && !report->has_root) {
        (void)rk_fail_at_line(error, importer.table.lines.number,
                              "the file ends before its first whole row");
        return NULL;
    }
    if (!rk_notation_settle(&report->notation, error) ||
        !rk_vtune_add_costs(profile, report, error))
        return NULL;
    rk_profile_add_fact(profile, "recorder", "vtune");
    return g_steal_pointer(&profile);
}
