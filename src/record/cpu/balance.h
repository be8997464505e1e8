/* Bringing a run's total to the scheduler's. Tasks that end between two looks take their own counts
 * with them, but those pass to their parents. */
#pragma once

#include "record/cpu/tasks.h"

#include <sys/resource.h>

typedef struct {
    RkUsage not_the_targets; /* What the scheduler had counted before we began, or for others. */
    RkUsage at_stop;
} RkBalance;

RkBalance rk_balance_open(const RkTasks *tasks);

/** Leaves out a child of ours that has nothing to do with the target. */
void rk_balance_exclude(RkBalance *balance, const struct rusage *stranger);

/** Call it when sampling stops, while the processes are still tracked. */
void rk_balance_stop(RkBalance *balance, const RkTasks *tasks);

/** Charges what is missing so far, while sampling goes on. */
void rk_balance_catch_up(const RkBalance *balance, RkTasks *tasks, bool has_lost_samples);

/** Charges what is missing. A held child must have been waited for. */
void rk_balance_close(const RkBalance *balance, RkTasks *tasks, bool has_lost_samples);
