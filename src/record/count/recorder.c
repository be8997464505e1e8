#include "record/count/recorder.h"

#include "agents/count/cpu.h"
#include "base/memory.h"
#include "base/signals.h"
#include "base/units.h"
#include "record/count/count_notes.h"
#include "record/count/count_profile.h"
#include "record/count/launcher.h"
#include "record/count/watcher.h"
#include "record/proc.h"

#include <sys/wait.h>

struct RkCountRecorder {
    RkCountRun run;
    RkCountFile *file;
    RkChild *child;
};

RkCountRecorder *rk_count_recorder_new(const RkCountOptions *options, GError **error)
{
    static const char *const levels[] = RK_CPU_LEVEL_NAMES;
    if (!rk_cpu_has_level(options->cpu_level)) {
        g_set_error(error, RK_ERROR, RK_ERROR_USAGE,
                    "this processor lacks some features of %s; choose a lower level with --cpu",
                    levels[options->cpu_level]);
        return NULL;
    }
    g_autoptr(RkCountRecorder) recorder = g_new0(RkCountRecorder, 1);
    rk_count_run_init(&recorder->run, options);
    if ((recorder->file = rk_count_file_open(options->cpu_level, error)))
        recorder->child = rk_launch_counted(options->argv, recorder->file->fd, error);
    return recorder->child ? g_steal_pointer(&recorder) : NULL;
}

void rk_count_recorder_free(RkCountRecorder *recorder)
{
    g_clear_pointer(&recorder->child, rk_child_free);
    g_clear_pointer(&recorder->file, rk_count_file_close);
    rk_count_run_clear(&recorder->run);
    g_free(recorder);
}

pid_t rk_count_recorder_pid(const RkCountRecorder *recorder)
{
    return rk_child_pid(recorder->child);
}

RkProfile *rk_record_count(RkCountRecorder *recorder, int *wait_status, GError **error)
{
    RkCountRun *run = &recorder->run;
    rk_raise_descriptor_limit();
    g_autoptr(RkSignals) signals = rk_signals_new(rk_child_pid(recorder->child), error);
    int64_t start_ns = rk_now_ns();
    if (!signals || !rk_child_release(recorder->child, error))
        return NULL;
    rk_prefer_huge_pages();
    RkCountWatcher *watcher = rk_count_watcher_start(run, recorder->file);
    rk_signals_wait_for_end(signals, NULL);
    run->duration_ns = rk_now_ns() - start_ns;
    rk_count_watcher_finish(watcher);
    g_clear_pointer(&recorder->file, rk_count_file_close);
    run->wait_status = *wait_status = rk_child_wait(recorder->child);
    if (!run->processes->len && !run->problems->len && !run->is_damaged &&
        !WIFSIGNALED(*wait_status)) {
        g_set_error(error, RK_ERROR, RK_ERROR_SYSTEM,
                    "cannot count %s: the translator did not start", run->options->argv[0]);
        return NULL;
    }
    RkProfile *profile = rk_count_profile(run);
    rk_describe_count_run(profile, run, error);
    return profile;
}
