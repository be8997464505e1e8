#include "record/resident/syscall_restart.h"

#include "record/process/proc.h"

/* A signal handler must find a transfer cut short, as it would without us. */
static bool runs_handler(const RkTraceStop *stop)
{
    return stop->kind == RK_AT_SIGNAL && rk_proc_handles_signal(stop->tid, stop->signal_number);
}

void rk_syscall_restart_step(RkSyscallRestart *restart, const RkTraceStop *stop,
                             const RkThreadRegisters *registers)
{
    RkTracedSyscall call = rk_arch_syscall(registers);
    if (restart->is_active) {
        if (stop->kind == RK_AT_STEP) {
            restart->is_active = rk_transfer_step(&restart->transfer, stop->tid, &call);
        } else if (runs_handler(stop)) {
            rk_transfer_end(&restart->transfer, stop->tid);
            restart->is_active = false;
        }
        return;
    }
    if (!rk_arch_is_64_bit(registers))
        return;
    if (rk_traced_syscall_can_restart(&call))
        rk_arch_restart_syscall(stop->tid, registers);
    else if (rk_transfer_was_cut_short(stop->tid, &call, true) && !runs_handler(stop))
        restart->is_active = rk_transfer_begin(&restart->transfer, stop->tid, registers);
}
