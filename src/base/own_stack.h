/* Stacks of the usual size, whatever `ulimit -s` is. The limit is the measured program's to
 * inherit, and may be a hard one. */
#pragma once

#include <stddef.h>

/** For the threads that are started from now on. */
void rk_set_thread_stack_size(size_t size);

/** Returns `run(argv)`. It, and the threads that are started from now on, get 8 MiB of stack. */
int rk_run_on_full_stack(int (*run)(char **argv), char **argv);
