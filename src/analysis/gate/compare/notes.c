#include "analysis/gate/compare/notes.h"

#include "base/events.h"
#include "base/units.h"
#include "profile/timeline.h"

#include <math.h>
#include <string.h>

static const double unjudged_percent_to_mention = 3;
static const double min_blocks_to_mention = 100;

void rk_notes_add_caveats(RkGate *gate, const RkFinding *whole, const RkRunTable *table,
                          RkMeasure measure, bool is_interleaved)
{
    if (100 * fabs(table->start_up) >
        RK_STABLE_SHARE * whole->threshold_percent * (double)whole->values[RK_OLD]) {
        g_autofree char *amount = rk_format_count(llround(fabs(table->start_up)));
        rk_gate_note(gate,
                     "%s: a difference of %s in %s is put down to start-up, since the runs' "
                     "environments or paths differ in size",
                     whole->benchmark, amount, whole->metric);
    }
    double spread = MAX(rk_stats_spread(table->whole.values[RK_OLD], table->runs[RK_OLD]),
                        rk_stats_spread(table->whole.values[RK_NEW], table->runs[RK_NEW]));
    if (!table->is_timed && 100 * spread > RK_STABLE_SHARE * whole->threshold_percent)
        rk_gate_note(
            gate,
            "%s: %s is unstable, with a spread of %.1f%% from run to run, so it is judged as noisy",
            whole->benchmark, whole->metric, 100 * spread);
    if (whole->has_estimate && table->start_up_uncertainty != 0 &&
        rk_finding_is_past_threshold(whole))
        rk_gate_note(gate,
                     "%s: the runs' environments or paths differ in size, which changes the "
                     "start-up of a shell or an interpreter",
                     whole->benchmark);
    if (whole->is_of_pages)
        rk_gate_note(
            gate,
            "%s: its allocator was not seen, so the heap is measured as all the pages that it maps",
            whole->benchmark);
    if (whole->has_outliers)
        rk_gate_note(gate,
                     "%s: in some new runs, %s was over %.1f times the highest of the old ones",
                     whole->benchmark, whole->metric, RK_OUTLIER_FACTOR);
    if (whole->has_estimate && MIN(whole->runs[RK_OLD], whole->runs[RK_NEW]) == 1 &&
        rk_measures[measure].runs_command && rk_finding_is_past_threshold(whole))
        rk_gate_advise(gate, NULL,
                       "one run on a side does not show that a program repeats its figures; "
                       "`reckon check` and `reckon bench` make several");
    if (table->is_timed && whole->has_estimate && !is_interleaved)
        rk_gate_note(gate,
                     "times that were not measured in turns get %.0f%% more for the machine's "
                     "drift, which may be too little; `reckon check` measures in turns",
                     100 * RK_MACHINE_DRIFT);
}

void rk_notes_add_unjudged_growth(RkGate *gate, const char *benchmark, const RkProfile *old,
                                  const RkProfile *new, const char *metric)
{
    double totals[2];
    if (!rk_select_total(old, metric, &totals[RK_OLD]) ||
        !rk_select_total(new, metric, &totals[RK_NEW]) ||
        rk_stats_change_percent(rk_stats_change(totals[RK_OLD], totals[RK_NEW])) <=
            unjudged_percent_to_mention ||
        totals[RK_NEW] - totals[RK_OLD] < (strstr(metric, "bytes")
                                               ? rk_threshold_default(RK_METRIC_PEAK_BYTES).absolute
                                               : min_blocks_to_mention))
        return;
    g_autofree char *before = rk_format_count(llround(totals[RK_OLD]));
    g_autofree char *after = rk_format_count(llround(totals[RK_NEW]));
    rk_gate_advise(gate, benchmark,
                   "%s grew from %s to %s; it is judged only if it is given a threshold", metric,
                   before, after);
}

void rk_notes_add_unrecorded(RkGate *gate, const RkResult *result, const char *metric,
                             const char *setting)
{
    bool is_counted = false;
    for (RkEvent event = 0; event < RK_EVENT_COUNT; event++)
        is_counted |= g_str_equal(metric, rk_events[event].name);
    if (is_counted && result->origin.cannot_count)
        rk_gate_advise(gate, result->name, "%s has a %s, which is not checked on %s", metric,
                       setting, result->origin.architecture);
    else
        rk_gate_advise(
            gate, result->name,
            "%s has a %s, but was not recorded; add the measure or the option that has it", metric,
            setting);
}

void rk_notes_add_unused_thresholds(RkGate *gate, const RkResult *new, guint first_finding)
{
    g_autoptr(GHashTable) unused = rk_gate_thresholds(gate, new->name, new->thresholds);
    for (guint i = first_finding; i < gate->findings->len; i++)
        if (rk_gate_finding(gate, i)->metric)
            g_hash_table_remove(unused, rk_gate_finding(gate, i)->metric);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, unused);
    for (void *metric, *percent; g_hash_table_iter_next(&iterator, &metric, &percent);)
        if (*(const double *)percent >= 0 && !rk_threshold_is_on_by_default(metric))
            rk_notes_add_unrecorded(gate, new, metric, "threshold");
}
