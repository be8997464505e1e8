#include "analysis/gate/compare/one_side.h"

#include "analysis/gate/compare/notes.h"
#include "base/units.h"

#include <math.h>
#include <string.h>

static void judge_limit(RkGate *gate, const RkFigure *figure, double amount)
{
    /* The figure is a whole number, so it is over the limit if it is over the limit's whole part.
     * The factor keeps the rounding of a decimal fraction from taking one off. */
    double limit = floor(amount * pow(10, figure->scale) * (1 + 1e-15));
    if ((double)figure->value <= limit)
        return;
    bool is_clear = rk_figure_floor(figure) > limit;
    g_autofree char *allowed = rk_format_average((int64_t)limit, figure->scale, figure->unit);
    g_autofree char *excess =
        rk_format_average(figure->value - (int64_t)limit, figure->scale, figure->unit);
    g_autofree char *cause = g_strdup_printf("%s over its limit of %s%s", excess, allowed,
                                             is_clear ? "" : ", but that may be noise");
    rk_gate_add(gate, (RkFinding){.benchmark = figure->benchmark,
                                  .metric = figure->metric,
                                  .unit = figure->unit,
                                  .scale = figure->scale,
                                  .measure = figure->measure,
                                  .values[RK_NEW] = figure->value,
                                  .has_value[RK_NEW] = true,
                                  .runs[RK_NEW] = figure->runs,
                                  .has_limit = true,
                                  .limit = (int64_t)limit,
                                  .verdict = is_clear ? RK_OVER_LIMIT : RK_UNSURE,
                                  .cause = cause});
}

static const RkFigure *find_figure(const GArray *figures, const char *metric)
{
    for (guint i = 0; i < figures->len; i++)
        if (g_str_equal(g_array_index(figures, RkFigure, i).metric, metric))
            return &g_array_index(figures, RkFigure, i);
    return NULL;
}

void rk_gate_add_new_side(RkGate *gate, const RkResult *result)
{
    if (result->origin.cannot_count && result->series[RK_MEASURE_TIME].runs->len)
        rk_gate_advise(gate, NULL, RK_NOTE_UNCOUNTED ", so time alone shows a change in speed",
                       result->origin.architecture);
    if (result->status != RK_RESULT_MEASURED ||
        (!gate->options.wants_figures && !g_hash_table_size(result->limits)))
        return;
    g_autoptr(GArray) figures = rk_figures_list(result);
    /* It was not run, since its baseline failed. */
    if (!figures->len)
        return;
    for (guint i = 0; gate->options.wants_figures && i < figures->len; i++)
        rk_gate_add_figure(gate, g_array_index(figures, RkFigure, i));
    g_autoptr(GList) metrics =
        g_list_sort(g_hash_table_get_keys(result->limits), (GCompareFunc)strcmp);
    for (const GList *item = metrics; item; item = item->next) {
        const char *metric = item->data;
        double amount = *(const double *)g_hash_table_lookup(result->limits, metric);
        const RkFigure *figure = find_figure(figures, metric);
        if (amount < 0)
            continue;
        if (figure)
            judge_limit(gate, figure, amount);
        else
            rk_notes_add_unrecorded(gate, result, metric, "limit");
    }
}

void rk_gate_add_figures_of_findings(RkGate *gate)
{
    for (guint i = 0; gate->options.wants_figures && i < gate->findings->len; i++) {
        const RkFinding *finding = rk_gate_finding(gate, i);
        int64_t value = finding->values[RK_NEW];
        if (finding->scope == RK_OF_BENCHMARK && finding->has_value[RK_NEW])
            rk_gate_add_figure(gate, (RkFigure){.benchmark = finding->benchmark,
                                                .metric = finding->metric,
                                                .unit = finding->unit,
                                                .scale = finding->scale,
                                                .value = value,
                                                .lowest = value,
                                                .highest = value,
                                                .runs = MAX(finding->runs[RK_NEW], 1)});
    }
}
