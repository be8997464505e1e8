/* Recording instruction counts from start to end. */
#pragma once

#include "record/translator/run.h"

#include <sys/types.h>

/* With Callgrind's marks there is one for each dump, in order: the id of the process, a blank, and
 * what caused it. */
#define RK_FACT_DUMP "dump"

typedef struct {
    char *const *argv;
    RkTranslatorOptions translator;
    bool wants_libc_lines;
    /* Names, or NULL. The translator must count by stack, and keeps these in stacks that it cuts.
     * Unless it has Callgrind's marks, only stacks that have one count. */
    const GPtrArray *collected_functions;
    GPtrArray *const *trigger_functions; /* Names for each RkTrigger, if the translator has any. */
    const RkTimerListener *timer; /* For a translator that follows a timer; otherwise NULL. */
} RkCountOptions;

/** Whether this build has the translator. Without it, no recorder can be made. */
bool rk_can_count(void);

/** x86-64-v3 if this machine has it, and otherwise native. */
RkCpuLevel rk_count_portable_cpu_level(void);

typedef struct RkCountRecorder RkCountRecorder;

/** Creates the program's process and holds it. `options` must outlive the recorder. */
RkCountRecorder *rk_count_recorder_new(const RkCountOptions *options, GError **error);
void rk_count_recorder_free(RkCountRecorder *recorder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RkCountRecorder, rk_count_recorder_free)

pid_t rk_count_recorder_pid(const RkCountRecorder *recorder);

/** Runs the program to its end. Takes over the process's signals, so it is meant to be the main job
 * of a process. If the translator had to end a process, `error` says why, and the profile has the
 * counts until then. */
RkProfile *rk_count_recorder_run(RkCountRecorder *recorder, int *wait_status, GError **error);
