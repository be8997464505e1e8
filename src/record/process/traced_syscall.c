#include "record/process/traced_syscall.h"

#include <errno.h>
#include <sched.h>
#include <sys/ptrace.h>

enum {
    LAST_ERRNO = 4095,
    /* The kernel's own errors, which it turns into a restart before the program can see them. */
    FIRST_RESTART_CODE = 512,
    LAST_RESTART_CODE = 516,
};

bool rk_traced_syscall_has_failed(const RkTracedSyscall *call)
{
    return call->result < 0 && call->result >= -LAST_ERRNO;
}

bool rk_traced_syscall_was_interrupted(const RkTracedSyscall *call)
{
    bool will_restart = call->result <= -FIRST_RESTART_CODE && call->result >= -LAST_RESTART_CODE;
    return call->number >= 0 && (call->result == -EINTR || will_restart);
}

bool rk_traced_syscall_can_restart(const RkTracedSyscall *call)
{
    /* close() releases its descriptor even when it fails. */
    return call->number >= 0 && call->result == -EINTR && call->number != SYS_close;
}

bool rk_traced_syscall_shares_memory(pid_t tid, const RkThreadRegisters *registers)
{
    if (!rk_arch_is_64_bit(registers))
        return false;
    RkTracedSyscall call = rk_arch_syscall(registers);
    switch (call.number) {
    case SYS_vfork:
        return true;
    case SYS_clone:
        return call.arguments[0] & CLONE_VM;
    case SYS_clone3: /* The flags are the first field of its structure. */
        return ptrace(PTRACE_PEEKDATA, tid, call.arguments[0], NULL) & CLONE_VM;
    default:
        return false;
    }
}
