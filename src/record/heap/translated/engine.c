#include "record/heap/translated/engine.h"

#include "record/heap/translated/listener.h"
#include "record/translator/run_notes.h"

static bool prepare(RkHeapRun *run, GError **error)
{
    RkExecution *execution = g_new0(RkExecution, 1);
    run->engine_state = execution;
    const RkHeapOptions *options = run->options;
    RkTranslatorOptions translator = options->translator;
    if (options->measures_pages)
        translator.subject = RK_SUBJECT_PAGES;
    else if (options->leaves_blocks_out)
        translator.subject = RK_SUBJECT_STACKS;
    else
        translator.subject = RK_SUBJECT_HEAP;
    translator.times_in_instructions = options->clock == RK_CLOCK_INSTRUCTIONS;
    translator.ignores_blocks = translator.subject == RK_SUBJECT_HEAP && options->ignored->len;
    rk_translated_run_init(&execution->run, &translator, run->modules, &run->tree);
    execution->run.wants_libc_lines = translator.poses_as_valgrind;
    if (!rk_execution_prepare(execution, options->argv, error))
        return false;
    run->pid = rk_child_pid(execution->child);
    return true;
}

static bool record(RkHeapRun *run, GError **error)
{
    RkExecution *execution = run->engine_state;
    RkMemoryListener listener = rk_heap_listener_new(run);
    bool has_run = rk_execution_run(execution, &listener, error);
    rk_heap_listener_clear(&listener);
    run->wait_status = execution->run.wait_status;
    run->duration_ns = execution->run.duration_ns;
    run->highest_resident = execution->run.highest_resident;
    return has_run;
}

static void take_stacks(RkHeapRun *run, const uint32_t *stacks)
{
    RkExecution *execution = run->engine_state;
    rk_translated_run_place_problems(&execution->run, stacks);
}

static void add_notes(RkHeapRun *run, RkProfile *profile, GError **error)
{
    const RkExecution *execution = run->engine_state;
    rk_translated_run_explain(profile, &execution->run, error);
}

static void clear(RkHeapRun *run)
{
    rk_execution_clear(run->engine_state);
    g_free(run->engine_state);
}

const RkHeapEngine rk_heap_translated_engine = {
    .prepare = prepare,
    .record = record,
    .clear = clear,
    .take_stacks = take_stacks,
    .add_notes = add_notes,
    .fact = "translator",
    .explains_processes = true,
    .cannot_search_runtime = true,
};
