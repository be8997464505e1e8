#include "bench/run/suite_run.h"

#include "bench/system/processor.h"
#include "record/process/machine.h"

RkSuiteRun rk_suite_run(const RkRunPlan *plan, unsigned side_count, GError **error)
{
    RkSuiteRun run = {.plan = plan,
                      .side_count = side_count,
                      .names = g_ptr_array_new_with_free_func(g_free),
                      .all_names = g_ptr_array_new_with_free_func(g_free),
                      .error = error};
    g_autofree char *processor = rk_machine_processor_name();
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    for (RkSide *side = run.sides; side < run.sides + side_count; side++) {
        side->origin = (RkResultOrigin){
            .date = g_date_time_format(now, "%FT%T.%fZ"),
            .machine = g_strdup_printf("%u of %s", rk_machine_processor_count(), processor),
            .architecture = g_strdup(rk_processor_architecture()),
            .cannot_count = !rk_processor_can_count(),
            .is_shard = plan->shard_count > 1};
        side->inputs_by_product = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                                        (GDestroyNotify)g_ptr_array_unref);
    }
    return run;
}

void rk_suite_run_clear(RkSuiteRun *run)
{
    for (RkSide *side = run->sides; side < run->sides + run->side_count; side++) {
        g_clear_pointer(&side->staging, rk_staging_free);
        g_clear_pointer(&side->workspace, rk_workspace_free);
        g_clear_pointer(&side->aligned, rk_workspace_free);
        g_free(side->build_command);
        g_clear_pointer(&side->suite, rk_suite_free);
        g_free(side->suite_error);
        rk_build_report_clear(&side->build);
        rk_origin_clear(&side->origin);
        g_clear_pointer(&side->same_named, g_hash_table_unref);
        g_clear_pointer(&side->local_sources, g_ptr_array_unref);
        g_hash_table_unref(side->inputs_by_product);
    }
    g_ptr_array_unref(run->names);
    g_ptr_array_unref(run->all_names);
    g_clear_pointer(&run->changes, g_hash_table_unref);
    g_free(run->owner);
    g_free(run->check_id);
}

void rk_suite_run_show(const RkSuiteRun *run, const RkSide *side, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *what = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *activity =
        side && side->label ? g_strconcat(what, " (", side->label, ")", NULL) : g_strdup(what);
    const RkProgress *progress = &run->plan->progress;
    progress->show(progress->data, activity, run->done,
                   MAX(run->names->len, run->done + 1) + run->entries_left);
}

bool rk_suite_run_can_continue(const RkSuiteRun *run)
{
    for (unsigned id = 0; id < run->side_count; id++)
        if (run->sides[id].result->status == RK_RESULT_FAILED)
            return false;
    return !*run->error;
}

bool rk_suite_run_has_two_sides(const RkSuiteRun *run)
{
    return run->side_count == 2 && rk_side_is_measured(&run->sides[RK_OLD]) &&
           rk_suite_run_can_continue(run);
}

void rk_side_fail(const RkSuiteRun *run, const RkSide *side, const char *what,
                  const RkJobOutcome *outcome)
{
    bool is_too_old = side->suite && !rk_suite_benchmark(side->suite, run->entry->name);
    if (is_too_old && rk_side_is_measured(side))
        side->result->status = RK_RESULT_ABSENT;
    else if (!*run->error)
        rk_result_fail(side->result, outcome->output, "%s %s", what, outcome->failure);
}
