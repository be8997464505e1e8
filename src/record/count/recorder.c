#include "record/count/recorder.h"

#include "agents/translator/protocol/cpu.h"
#include "record/code/libc_names.h"
#include "record/count/count_notes.h"
#include "record/count/count_profile.h"
#include "record/count/steady.h"
#include "record/process/limits.h"
#include "record/translator/execution.h"

struct RkCountRecorder {
    const RkCountOptions *options;
    RkModules *modules;
    RkStackTree tree;
    RkExecution execution;
    uint32_t steady_variables;
};

bool rk_can_count(void)
{
    return true;
}

RkCpuLevel rk_count_portable_cpu_level(void)
{
    return rk_cpu_has_level(RK_CPU_V3) ? RK_CPU_V3 : RK_CPU_NATIVE;
}

RkCountRecorder *rk_count_recorder_new(const RkCountOptions *options, GError **error)
{
    if (!rk_limits_check(error))
        return NULL;
    g_autoptr(RkCountRecorder) recorder = g_new0(RkCountRecorder, 1);
    recorder->options = options;
    recorder->modules = rk_modules_new();
    rk_stack_tree_init(&recorder->tree);
    recorder->tree.joins_lines = !options->translator.counts_by_address;
    rk_translated_run_init(&recorder->execution.run, &options->translator, recorder->modules,
                           &recorder->tree);
    recorder->execution.run.wants_libc_lines = options->wants_libc_lines;
    recorder->execution.run.collected_functions = options->collected_functions;
    recorder->execution.run.trigger_functions = options->trigger_functions;
    if (options->translator.is_steady)
        recorder->steady_variables = rk_steady_set_variables();
    recorder->execution.run.timer = options->timer;
    return rk_execution_prepare(&recorder->execution, options->argv, error)
               ? g_steal_pointer(&recorder)
               : NULL;
}

void rk_count_recorder_free(RkCountRecorder *recorder)
{
    rk_execution_clear(&recorder->execution);
    rk_stack_tree_clear(&recorder->tree);
    rk_modules_free(recorder->modules);
    g_free(recorder);
}

pid_t rk_count_recorder_pid(const RkCountRecorder *recorder)
{
    return rk_child_pid(recorder->execution.child);
}

RkProfile *rk_count_recorder_run(RkCountRecorder *recorder, int *wait_status, GError **error)
{
    RkTranslatedRun *run = &recorder->execution.run;
    if (!rk_execution_run(&recorder->execution, NULL, error))
        return NULL;
    *wait_status = run->wait_status;
    if (run->timer)
        run->timer->finish(run->timer->self, run);
    RkProfile *profile = rk_count_profile_build(run);
    rk_count_notes_add(profile, run, recorder->options, error);
    if (run->options.is_steady)
        rk_steady_finish(profile, run, recorder->steady_variables);
    rk_libc_note_missing_names(profile);
    return profile;
}
