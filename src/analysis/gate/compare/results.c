#include "analysis/gate/compare/results.h"

#include "analysis/gate/compare/measure.h"
#include "analysis/gate/compare/notes.h"
#include "analysis/gate/compare/same_work.h"
#include "base/units.h"
#include "profile/conditions.h"

static bool add_failures(RkGate *gate, RkResult *const results[2])
{
    const RkResult *old = results[RK_OLD];
    const RkResult *new = results[RK_NEW];
    bool has_old_failed = old && old->status == RK_RESULT_FAILED;
    bool has_new_failed = new->status == RK_RESULT_FAILED;
    if (!has_old_failed && !has_new_failed)
        return false;
    const RkResult *failed = has_new_failed ? new : old;
    bool has_both = has_old_failed && has_new_failed;
    g_autofree char *cause = g_strconcat(failed == old ? "in the baseline, " : "", failed->cause,
                                         has_both ? "; the baseline failed too" : "", NULL);
    rk_gate_add(gate, (RkFinding){.benchmark = new->name,
                                  .verdict = RK_FAILED,
                                  .cause = cause,
                                  .output = failed->output});
    return true;
}

/* Not even memory can be compared then: pages, libraries and the size of code all differ. */
static bool add_other_architecture(RkGate *gate, const char *name, RkResult *const results[2])
{
    const char *old = results[RK_OLD]->origin.architecture;
    const char *new = results[RK_NEW]->origin.architecture;
    if (g_strcmp0(old, new) == 0)
        return false;
    g_autofree char *cause = g_strdup_printf("the baseline was measured on %s and the new side on "
                                             "%s; keep a baseline for each",
                                             old, new);
    rk_gate_add(gate, (RkFinding){.benchmark = name, .verdict = RK_FAILED, .cause = cause});
    return true;
}

/* Returns whether both sides have the measure, and it could be compared. */
static bool add_measure(RkGate *gate, const char *name, RkResult *const results[2],
                        RkMeasure measure)
{
    const RkMeasureKind *kind = &rk_measures[measure];
    bool has_old = results[RK_OLD]->series[measure].runs->len;
    bool has_new = results[RK_NEW]->series[measure].runs->len;
    if (kind->is_diagnostic || (!has_old && !has_new))
        return false;
    if (!has_old || (!has_new && !rk_measure_is_selectable(measure))) {
        rk_gate_advise(
            gate, name,
            "only the %s side has the measure %s, so it is not judged; record both alike",
            has_old ? "old" : "new", kind->name);
        return false;
    }
    if (!has_new) {
        g_autofree char *cause =
            g_strconcat("only the old side has the measure ", kind->name, NULL);
        rk_gate_add(gate, (RkFinding){.benchmark = name, .verdict = RK_MISSING, .cause = cause});
        return false;
    }
    const char *old = results[RK_OLD]->origin.machine;
    const char *new = results[RK_NEW]->origin.machine;
    if (kind->is_noisy && old && new && !g_str_equal(old, new)) {
        rk_gate_advise(
            gate, NULL,
            "times are not compared, since they come from another kind of machine (%s, then %s); "
            "`reckon check` measures both sides on one",
            old, new);
        return false;
    }
    if (results[RK_OLD]->series[measure].time_scale !=
        results[RK_NEW]->series[measure].time_scale) {
        rk_gate_advise(gate, name, "only one side has the time of one round; record both alike");
        return false;
    }
    /* One timed run says nothing. Where there is a count, let that decide. */
    if (rk_measure_is_wall_time(measure) && results[RK_OLD]->series[RK_MEASURE_COUNT].runs->len &&
        MIN(results[RK_OLD]->series[measure].runs->len,
            results[RK_NEW]->series[measure].runs->len) < 2) {
        rk_gate_advise(gate, name,
                       "its time is not judged by one run; raise `runs`, or leave it out");
        return false;
    }
    rk_gate_add_measure(gate, results, measure);
    return true;
}

/* One round says nothing of the work before and after its loop, which may be what was meant. */
static void check_outside_rounds(RkGate *gate, const char *name, RkResult *const results[2])
{
    static const double max_share = 0.01;
    const RkProfile *old = rk_first_profile(results[RK_OLD], RK_MEASURE_COUNT);
    const RkProfile *new = rk_first_profile(results[RK_NEW], RK_MEASURE_COUNT);
    if (!old || !new || !rk_profile_fact(old, RK_FACT_OUTSIDE_ROUNDS))
        return;
    int64_t growth = rk_profile_number_fact(new, RK_FACT_OUTSIDE_ROUNDS) -
                     rk_profile_number_fact(old, RK_FACT_OUTSIDE_ROUNDS);
    if ((double)growth <= max_share * (double)MAX(rk_profile_number_fact(old, RK_FACT_WHOLE_RUN),
                                                  rk_profile_number_fact(new, RK_FACT_WHOLE_RUN)))
        return;
    g_autofree char *amount = rk_format_count(growth);
    g_autofree char *cause = g_strdup_printf(
        "the work outside its loop, which runs by the clock, grew by about %s instructions; give "
        "the loop a fixed number of rounds to have that judged",
        amount);
    rk_gate_add(gate, (RkFinding){.benchmark = name, .verdict = RK_FAILED, .cause = cause});
}

static void add_measures(RkGate *gate, const char *name, RkResult *const results[2])
{
    bool is_compared[RK_MEASURES];
    guint first_finding = gate->findings->len;
    for (RkMeasure measure = 0; measure < RK_MEASURES; measure++)
        is_compared[measure] = add_measure(gate, name, results, measure);
    if (first_finding == gate->findings->len)
        rk_gate_add(gate, (RkFinding){.benchmark = name,
                                      .verdict = RK_MISSING,
                                      .cause = "nothing that is judged can be compared"});
    else if (results[RK_NEW]->origin.cannot_count && !is_compared[RK_MEASURE_TIME] &&
             results[RK_NEW]->series[RK_MEASURE_TIME].runs->len &&
             results[RK_OLD]->series[RK_MEASURE_TIME].runs->len)
        rk_gate_add(
            gate,
            (RkFinding){.benchmark = name,
                        .verdict = RK_MISSING,
                        .cause = "its times cannot be compared, and nothing else shows its speed"});
    check_outside_rounds(gate, name, results);
    if (rk_same_work_outputs_differ(results)) {
        g_ptr_array_add(gate->warnings,
                        g_strdup_printf("%s: its output differs between the two sides, so they may "
                                        "not do the same work",
                                        name));
        for (guint i = first_finding; i < gate->findings->len; i++)
            ((RkFinding *)gate->findings->pdata[i])->has_other_output = true;
    }
    rk_notes_add_unused_thresholds(gate, results[RK_NEW], first_finding);
    if (is_compared[RK_MEASURE_COUNT] && !is_compared[RK_MEASURE_TIME])
        rk_gate_note(gate, "time in the kernel and waiting are outside the count of instructions; "
                           "the measure time covers them");
}

void rk_gate_add_results(RkGate *gate, const char *name, RkResult *const results[2])
{
    const RkResult *old = results[RK_OLD];
    const RkResult *new = results[RK_NEW];
    if (!new || new->status == RK_RESULT_ABSENT) {
        rk_gate_add(gate, (RkFinding){.benchmark = name,
                                      .verdict = RK_MISSING,
                                      .cause = "the baseline has it, but it is gone"});
        return;
    }
    for (RkSideId side = RK_OLD; side <= RK_NEW; side++)
        for (guint i = 0; results[side] && i < results[side]->notes->len; i++)
            rk_gate_advise(gate, name, "%s", (const char *)results[side]->notes->pdata[i]);
    if (add_failures(gate, results))
        return;
    if (!old || old->status == RK_RESULT_ABSENT) {
        gate->has_new_benchmarks |= old != NULL;
        rk_gate_add(gate, (RkFinding){.benchmark = name,
                                      .verdict = RK_ADDED,
                                      .cause = "the baseline does not have it"});
        return;
    }
    if (add_other_architecture(gate, name, results))
        return;
    rk_same_work_note_origins(gate, results);
    g_autofree char *cause = rk_same_work_check(results);
    if (cause) {
        rk_gate_add(gate, (RkFinding){.benchmark = name, .verdict = RK_FAILED, .cause = cause});
        return;
    }
    if (g_strcmp0(old->command, new->command) != 0)
        rk_gate_advise(gate, name, "the command has changed, from `%s` to `%s`", old->command,
                       new->command);
    add_measures(gate, name, results);
}
