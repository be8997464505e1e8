/* Verdicts for programs: JSON, CSV and JUnit XML. */
#include "views/verdict.h"

#include "base/escape.h"
#include "base/units.h"
#include "views/csv_cells.h"
#include "views/diff_row.h"
#include "views/json.h"
#include "views/verdict_labels.h"

#include <math.h>

static json_t *json_percent(bool is_known, double percent)
{
    return is_known && isfinite(percent) ? json_real(round(percent * 1e4) / 1e4) : json_null();
}

static json_t *json_finding(const RkFinding *finding)
{
    json_t *lines = json_array();
    for (guint i = 0; finding->lines && i < finding->lines->len; i++)
        json_array_append_new(lines, rk_json_diff_row(finding->evidence->diff,
                                                      finding->evidence->libraries,
                                                      finding->lines->pdata[i]));
    json_t *object = json_pack(
        "{so so so sn sn ss so}", "benchmark", rk_json_text(finding->benchmark), "symbol",
        rk_json_text(finding->symbol), "metric", rk_json_text(finding->metric), "old", "new",
        "verdict", rk_verdict_name(finding->verdict), "unit", rk_json_text(finding->unit));
    for (RkSideId side = RK_OLD; side <= RK_NEW; side++)
        if (finding->has_value[side])
            rk_json_set_value(object, side == RK_OLD ? "old" : "new", finding->values[side],
                              finding->scale);
    json_object_update_new(
        object, json_pack("{so so si si so so so}", "threshold_percent",
                          json_percent(finding->is_open, finding->threshold_percent),
                          "noise_percent", json_percent(finding->is_open, finding->margin_percent),
                          "old_runs", finding->runs[RK_OLD], "new_runs", finding->runs[RK_NEW],
                          "cause", rk_json_text(finding->cause), "output",
                          rk_json_text(finding->output), "lines", lines));
    return object;
}

void rk_print_verdict_json(FILE *out, const RkGate *gate)
{
    rk_json_write(out, "{\"verdict\": ", json_string(rk_gate_verdict_name(gate->verdict)));
    rk_json_write(out, ",\n \"notes\": ", rk_json_texts(gate->notes));
    fputs(",\n \"rows\": [", out);
    for (guint i = 0; i < gate->findings->len; i++)
        rk_json_write(out, i ? ",\n  " : "\n  ", json_finding(rk_gate_finding(gate, i)));
    rk_json_end(out);
}

static char *label_percent(const RkFinding *finding, double percent)
{
    return finding->is_open && isfinite(percent) ? g_strdup_printf("%.4g", percent) : NULL;
}

void rk_print_verdict_csv(FILE *out, const RkGate *gate)
{
    fputs("benchmark,symbol,metric,old,new,verdict,threshold_percent,noise_percent,lines,cause\n",
          out);
    for (guint i = 0; i < gate->findings->len; i++) {
        const RkFinding *finding = rk_gate_finding(gate, i);
        rk_csv_name(out, true, 0, finding->benchmark);
        rk_csv_name(out, false, 0, finding->symbol);
        rk_csv_name(out, false, 0, finding->metric);
        for (RkSideId side = RK_OLD; side <= RK_NEW; side++)
            rk_csv_number(out, finding->has_value[side]
                                   ? rk_format_decimal(finding->values[side], finding->scale)
                                   : NULL);
        rk_csv_name(out, false, 0, rk_verdict_name(finding->verdict));
        rk_csv_number(out, label_percent(finding, finding->threshold_percent));
        rk_csv_number(out, label_percent(finding, finding->margin_percent));
        g_autoptr(GString) lines = g_string_new(NULL);
        for (guint j = 0; finding->lines && j < finding->lines->len; j++) {
            g_autofree char *place = rk_label_blame(finding, finding->lines->pdata[j]);
            g_string_append_printf(lines, "%s%s", j ? "; " : "", place);
        }
        rk_csv_name(out, false, 0, lines->str);
        rk_csv_name(out, false, 0, finding->cause);
        fputc('\n', out);
    }
}

/* XML cannot hold control characters, even as references, nor U+FFFE and U+FFFF. */
static void put_xml(FILE *out, const char *before, const char *text, const char *after)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    fputs(before, out);
    for (char **line = lines; *line; line++) {
        g_autofree char *plain = rk_escape_terminal(*line);
        g_autoptr(GString) valid = g_string_new(plain);
        g_string_replace(valid, "\xEF\xBF\xBE", "\\xEF\\xBF\\xBE", 0);
        g_string_replace(valid, "\xEF\xBF\xBF", "\\xEF\\xBF\\xBF", 0);
        g_autofree char *safe = g_markup_escape_text(valid->str, -1);
        fprintf(out, "%s%s", line == lines ? "" : "\n", safe);
    }
    fputs(after, out);
}

typedef enum {
    CASE_PASSED,
    CASE_FAILURE,
    CASE_ERROR,
    CASE_SKIPPED,
    CASE_KINDS,
} CaseKind;

static CaseKind kind_of(const RkGate *gate, const RkVerdictGroup *group)
{
    if (group->verdict == RK_REGRESSED)
        return CASE_FAILURE;
    for (guint i = 0; i < group->count; i++)
        if (rk_is_unmeasured(gate, group->findings[i]))
            return CASE_ERROR;
    return group->verdict == RK_UNSURE || group->verdict == RK_ADDED ? CASE_SKIPPED : CASE_PASSED;
}

static void print_case(FILE *out, const RkVerdictGroup *group, CaseKind kind)
{
    static const char *const elements[] = {"system-out", "failure", "error", "skipped"};
    g_autofree char *story = rk_describe_group(group);
    put_xml(out, "    <testcase classname=\"reckon\" name=\"", group->findings[0]->benchmark,
            "\">\n");
    fprintf(out, "      <%s", elements[kind]);
    if (kind != CASE_PASSED)
        put_xml(out, " message=\"", story, "\"");
    fputc('>', out);
    for (guint i = 0; i < group->count; i++) {
        const RkFinding *finding = group->findings[i];
        if (finding->symbol && finding->verdict > RK_IMPROVED)
            continue;
        g_autofree char *line = rk_describe_finding(finding);
        put_xml(out, "", line, "\n");
        if (finding->output)
            put_xml(out, "", finding->output, "\n");
    }
    fprintf(out, "</%s>\n    </testcase>\n", elements[kind]);
}

void rk_print_verdict_junit(FILE *out, const RkGate *gate)
{
    g_autoptr(GArray) groups = rk_verdict_groups(gate);
    unsigned counts[CASE_KINDS] = {0};
    for (guint i = 0; i < groups->len; i++)
        counts[kind_of(gate, &g_array_index(groups, RkVerdictGroup, i))]++;
    /* A reader of this file alone must not see a pass. */
    bool lacks_baseline = gate->verdict == RK_GATE_UNMEASURED && !counts[CASE_ERROR];
    fprintf(
        out,
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
        "  <testsuite name=\"reckon\" tests=\"%u\" failures=\"%u\" errors=\"%u\" skipped=\"%u\">\n",
        groups->len + lacks_baseline, counts[CASE_FAILURE], counts[CASE_ERROR] + lacks_baseline,
        counts[CASE_SKIPPED]);
    for (guint i = 0; i < groups->len; i++)
        print_case(out, &g_array_index(groups, RkVerdictGroup, i),
                   kind_of(gate, &g_array_index(groups, RkVerdictGroup, i)));
    if (lacks_baseline)
        fputs("    <testcase classname=\"reckon\" name=\"baseline\"><error message=\"nothing was "
              "compared\"/></testcase>\n",
              out);
    fputs("    <system-out>", out);
    for (guint i = 0; i < gate->notes->len; i++)
        put_xml(out, "note: ", gate->notes->pdata[i], "\n");
    fputs("</system-out>\n  </testsuite>\n</testsuites>\n", out);
}
