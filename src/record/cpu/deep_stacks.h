/* Under the perf engine, a thread whose stacks keep outgrowing the kernel's copy is sampled by
 * stopping it instead. Memory read from it while it runs would prove nothing about a sample. */
#pragma once

#include "record/cpu/tasks.h"

void rk_deep_stacks_note_copy(RkTrackedThread *thread, bool was_outgrown);

/** Whether the thread should be sampled by stopping from now on. */
bool rk_deep_stacks_want_stops(const RkTrackedThread *thread);

/** Call it after each sample by stopping: now and then the copies get another try. */
void rk_deep_stacks_note_stop(const RkTasks *tasks, RkTrackedThread *thread);

/** The thread may not be stopped, so cut stacks are the best there is. */
void rk_deep_stacks_give_up(const RkTasks *tasks, RkTrackedThread *thread);
