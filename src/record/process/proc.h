/* Reading /proc. Any task may vanish at any moment, so failure is ordinary and carries no error. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

enum {
    RK_TASK_NAME_SIZE = 16
};

/** Opens /proc/TID/task/TID/NAME, which is about that thread alone. */
int rk_proc_open(pid_t tid, const char *name);

/** The whole of that file with a NUL after it, or NULL. `size` may be NULL. */
char *rk_proc_read(pid_t tid, const char *name, size_t *size);

/** Reads a short file that will be read again, and keeps it open in `*fd`, which starts as -1. */
bool rk_proc_poll(pid_t tid, const char *name, int *fd, char *text, size_t capacity);

/** The number in the last column of a line of the status file, or -1. */
int64_t rk_proc_status(pid_t tid, const char *key, unsigned base);

/** Whether the thread's process has installed a handler for the signal. */
bool rk_proc_handles_signal(pid_t tid, int signal_number);

/** Whether it has one for that signal, unless that is 0, or for one that is pending and unblocked.
 */
bool rk_proc_has_signal_to_handle(pid_t tid, int signal_number);

/** Removes the " (deleted)" that the kernel appends to the path of a file that is gone. */
void rk_proc_strip_deleted(char *path);

/** An entry of the process's auxiliary vector, such as AT_ENTRY, or 0. */
uint64_t rk_proc_auxiliary_value(pid_t tid, uint64_t type);

/** The threads of a process as pid_t, or all processes if `pid` is 0. */
GArray *rk_proc_list(pid_t pid);

/** The processes that any of `threads` has started or adopted, as pid_t. */
GArray *rk_proc_children(const GArray *threads);

/** A process's arguments, or NULL if it has none any more. */
GStrv rk_proc_arguments(pid_t pid);

/** /proc/TID/schedstat. For a running thread, `cpu_ns` lags by up to a scheduler tick. */
typedef struct {
    int64_t cpu_ns;
    int64_t queued_ns; /* Runnable, but waiting for a processor. */
    int64_t runs;      /* How often it was given a processor. */
} RkSchedstat;

/** `fd` is as for rk_proc_poll(). */
bool rk_proc_schedstat(pid_t tid, int *fd, RkSchedstat *schedstat);

typedef struct {
    char name[RK_TASK_NAME_SIZE];
    char state;
    int processor;
    int exit_signal;     /* The signal that its parent gets when it ends. */
    int64_t start_ticks; /* Since boot. */
    int64_t faults;      /* Page faults that needed no disk. */
} RkTaskState;

typedef struct {
    int64_t total_ns;
    int64_t kernel_ns;
} RkUsage;

/** The CPU time of a process and of the children that it has waited for. */
RkUsage rk_proc_usage(pid_t pid);

/** The page faults of all threads of a process, polled through one of them; 0 if it is gone. */
int64_t rk_proc_faults(pid_t tid, int *fd);

/** Reads /proc/TID/stat. `fd` is as for rk_proc_poll(), or NULL to keep nothing open. */
bool rk_proc_state(pid_t tid, int *fd, RkTaskState *state);

/** True only if the process has certainly ended. /proc may hide a process that is alive, and its
 * first thread may end before the others. */
bool rk_proc_has_ended(pid_t pid);

static inline bool rk_task_state_is_dead(const RkTaskState *state)
{
    return state->state == 'Z' || state->state == 'X';
}
