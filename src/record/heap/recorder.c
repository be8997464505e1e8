#include "record/heap/recorder.h"

#include "record/count/recorder.h"
#include "record/heap/collect/own_allocator.h"
#include "record/heap/output/heap_notes.h"
#include "record/heap/output/heap_profile.h"
#include "record/heap/preload/engine.h"
#include "record/heap/ptrace/engine.h"
#include "record/heap/translated/engine.h"
#include "record/process/limits.h"

struct RkHeapRecorder {
    RkHeapRun run;
};

static const RkHeapEngine *choose_engine(RkHeapRun *run)
{
    const RkHeapOptions *options = run->options;
    if (options->wants_translator || options->clock == RK_CLOCK_INSTRUCTIONS ||
        options->translator.measures_stack_size)
        return &rk_heap_translated_engine;
    if (options->measures_pages)
        return &rk_heap_ptrace_engine;
    bool has_own_allocator = rk_command_has_own_allocator(options->argv[0]);
    if (has_own_allocator && rk_can_count())
        return &rk_heap_translated_engine;
    run->misses_commands_allocator = has_own_allocator;
    return &rk_heap_preload_engine;
}

RkHeapRecorder *rk_heap_recorder_new(const RkHeapOptions *options, GError **error)
{
    if (!rk_limits_check(error))
        return NULL;
    g_autoptr(RkHeapRecorder) recorder = g_new0(RkHeapRecorder, 1);
    RkHeapRun *run = &recorder->run;
    rk_heap_run_init(run, options);
    run->engine = choose_engine(run);
    return run->engine->prepare(run, error) ? g_steal_pointer(&recorder) : NULL;
}

void rk_heap_recorder_free(RkHeapRecorder *recorder)
{
    recorder->run.engine->clear(&recorder->run);
    rk_heap_run_clear(&recorder->run);
    g_free(recorder);
}

pid_t rk_heap_recorder_pid(const RkHeapRecorder *recorder)
{
    return recorder->run.pid;
}

RkProfile *rk_heap_recorder_run(RkHeapRecorder *recorder, int *wait_status, GError **error)
{
    RkHeapRun *run = &recorder->run;
    if (!run->engine->record(run, error))
        return NULL;
    *wait_status = run->wait_status;
    RkProfile *profile = rk_heap_profile_build(run);
    if (run->engine->add_notes)
        run->engine->add_notes(run, profile, error);
    rk_heap_notes_add(profile, run);
    return profile;
}
