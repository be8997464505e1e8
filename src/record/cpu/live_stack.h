/* Unwinding a thread that is standing still, straight out of its memory and to any depth. */
#pragma once

#include "record/cpu/tasks.h"

/** Fills `tasks->stack`. Nothing announces mappings here, so each one that the stack passes through
 * is checked against /proc; this is also how the ptrace engine notices an exec. */
void rk_live_stack_walk(RkTasks *tasks, RkTrackedThread *thread, const RkRegisters *registers);
