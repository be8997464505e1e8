/* The kernel gives a set-user-id program no privileges if its exec happens while it is traced. */
#pragma once

#include "record/thread_registers_x86_64.h"

/** If the stopped thread has just executed such a program, makes it execute the same again, and
 * returns true. It must then be detached. */
bool rk_repeat_privileged_exec(pid_t tid, const RkThreadRegisters *registers);
