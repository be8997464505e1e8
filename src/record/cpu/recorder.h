/* Recording a CPU profile from start to end. */
#pragma once

#include "base/child.h"
#include "profile/profile.h"
#include "record/cpu/sampler.h"

typedef struct {
    RkChild *child; /* Held, with the id `pid`; or NULL to attach to `pid`. */
    pid_t pid;
    int64_t duration_ns; /* When attached; 0 for until it ends or we get a signal. */
    const char *command; /* For the record. */
    RkEngine engine;
    int rate_hz;
    bool wall;
} RkCpuRequest;

/** Sets `*wait_status` for a child. Takes over the process's signals and children, so it is meant
 * to be the main job of a process. */
RkProfile *rk_record_cpu(const RkCpuRequest *request, int *wait_status, GError **error);
