/* Why the kernel will not let us sample a process, and what the user can do about it. */
#pragma once

#include <sys/types.h>

char *rk_explain_perf_refusal(pid_t pid, int code);
char *rk_explain_ptrace_refusal(pid_t pid, int code);
