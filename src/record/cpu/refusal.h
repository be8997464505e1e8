/* Why the kernel will not let us sample a process, and what the user can do about it. */
#pragma once

#include <sys/types.h>

char *rk_explain_perf_refusal(pid_t pid, int code);
char *rk_explain_ptrace_refusal(pid_t pid, int code);

/** The remedies where Yama's `ptrace_scope` is above 0, and perf events could not be used either.
 */
char *rk_explain_yama(long ptrace_scope, long perf_event_paranoid);
