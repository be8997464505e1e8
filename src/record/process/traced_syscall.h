/* What the system call of a thread that ptrace has stopped means, on any processor. */
#pragma once

#include "record/arch.h"

#include <sys/syscall.h>

/* Newer processors lack these older calls. They get numbers that no call has. */
#ifndef SYS_vfork
#define SYS_vfork 0x10001
#define SYS_poll 0x10002
#define SYS_select 0x10003
#define SYS_pause 0x10004
#define SYS_epoll_wait 0x10005
#endif

/** Whether the call has returned an errno. */
bool rk_traced_syscall_has_failed(const RkTracedSyscall *call);

/** Whether the call has returned EINTR, or is about to be restarted by the kernel. */
bool rk_traced_syscall_was_interrupted(const RkTracedSyscall *call);

/** Whether the call has returned EINTR and can be made again. */
bool rk_traced_syscall_can_restart(const RkTracedSyscall *call);

/** Whether the call is a clone or vfork whose child shares its parent's memory. Either of the two
 * can be asked, right after the call. */
bool rk_traced_syscall_shares_memory(pid_t tid, const RkThreadRegisters *registers);
