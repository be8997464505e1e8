#include "analysis/gate/results.h"

#include "analysis/gate/measure.h"
#include "analysis/gate/notes.h"
#include "analysis/gate/same_work.h"

static bool add_failures(RkGate *gate, RkResult *const results[2])
{
    const RkResult *old = results[RK_OLD];
    const RkResult *new = results[RK_NEW];
    const RkResult *failed = new->status == RK_RESULT_FAILED          ? new
                             : old && old->status == RK_RESULT_FAILED ? old
                                                                      : NULL;
    if (!failed)
        return false;
    bool has_both = old && old->status == RK_RESULT_FAILED && failed == new;
    g_autofree char *cause = g_strconcat(failed == old ? "in the baseline, " : "", failed->cause,
                                         has_both ? "; the baseline failed too" : "", NULL);
    rk_gate_add(gate, (RkFinding){new->name, .verdict = RK_FAILED, .cause = cause,
                                  .output = failed->output});
    return true;
}

static void add_measures(RkGate *gate, const char *name, RkResult *const results[2])
{
    bool is_compared[RK_MEASURES];
    guint first_finding = gate->findings->len;
    for (RkMeasure measure = 0; measure < RK_MEASURES; measure++) {
        bool has_old = results[RK_OLD]->series[measure].runs->len;
        bool has_new = results[RK_NEW]->series[measure].runs->len;
        g_autofree char *cause =
            g_strdup_printf("only the %s side has the measure %s", has_old ? "old" : "new",
                            rk_measures[measure].name);
        is_compared[measure] = has_old && has_new;
        if (is_compared[measure])
            rk_gate_add_measure(gate, results, measure);
        else if (has_old || has_new)
            rk_gate_add(gate, (RkFinding){name, .verdict = has_old ? RK_MISSING : RK_ADDED,
                                          .cause = cause});
    }
    if (rk_outputs_differ(results)) {
        g_ptr_array_add(gate->warnings,
                        g_strdup_printf("%s: its output differs between the two sides, so they may "
                                        "not do the same work",
                                        name));
        for (guint i = first_finding; i < gate->findings->len; i++)
            ((RkFinding *)gate->findings->pdata[i])->has_other_output = true;
    }
    rk_note_idle_thresholds(gate, results[RK_NEW], first_finding);
    if (is_compared[RK_MEASURE_COUNT] && !is_compared[RK_MEASURE_TIME])
        rk_gate_note(gate, "time in the kernel and waiting are outside the count of instructions; "
                           "the measure time covers them");
}

void rk_gate_add_results(RkGate *gate, const char *name, RkResult *const results[2])
{
    const RkResult *old = results[RK_OLD];
    const RkResult *new = results[RK_NEW];
    if (!new || new->status == RK_RESULT_ABSENT) {
        rk_gate_add(gate, (RkFinding){name, .verdict = RK_MISSING,
                                      .cause = "the baseline has it, but it is gone"});
        return;
    }
    for (RkSideId side = RK_OLD; side <= RK_NEW; side++)
        for (guint i = 0; results[side] && i < results[side]->notes->len; i++)
            rk_gate_note(gate, "%s: %s", name, (const char *)results[side]->notes->pdata[i]);
    if (add_failures(gate, results))
        return;
    if (!old || old->status == RK_RESULT_ABSENT) {
        gate->has_new_benchmarks |= old != NULL;
        rk_gate_add(
            gate, (RkFinding){name, .verdict = RK_ADDED, .cause = "the baseline does not have it"});
        return;
    }
    rk_note_origins(gate, results);
    g_autofree char *cause = rk_explain_other_work(results);
    if (cause) {
        rk_gate_add(gate, (RkFinding){name, .verdict = RK_FAILED, .cause = cause});
        return;
    }
    if (g_strcmp0(old->command, new->command) != 0)
        rk_gate_note(gate, "%s: the command has changed, from `%s` to `%s`", name, old->command,
                     new->command);
    add_measures(gate, name, results);
}
