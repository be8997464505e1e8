/* Recording a heap profile from start to end. */
#pragma once

#include "base/child.h"
#include "profile/profile.h"

typedef struct {
    char *const *argv;
    bool counts_bytes; /* The timeline's clock is bytes allocated plus bytes freed. */
    bool measures_pages;
    const GPtrArray *wrappers; /* Names of functions whose callers are charged instead. */
    const GPtrArray *ignored;  /* Names of functions whose allocations are left out. */
} RkHeapOptions;

typedef struct RkHeapRecorder RkHeapRecorder;

/** Creates the program's process and holds it. `options` must outlive the recorder. */
RkHeapRecorder *rk_heap_recorder_new(const RkHeapOptions *options, GError **error);
void rk_heap_recorder_free(RkHeapRecorder *recorder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RkHeapRecorder, rk_heap_recorder_free)

pid_t rk_heap_recorder_pid(const RkHeapRecorder *recorder);

/** Runs the program to its end. Takes over the process's signals, so it is meant to be the main job
 * of a process. */
RkProfile *rk_record_heap(RkHeapRecorder *recorder, int *wait_status, GError **error);
