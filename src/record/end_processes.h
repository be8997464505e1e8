/* Ending a group of processes, with time for them to clean up. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/** Sends SIGTERM, and after a while SIGKILL, through `signal_all`, until that finds no process of
 * `id` or they have had their time. */
void rk_end_processes(bool (*signal_all)(pid_t id, int number), pid_t id);
