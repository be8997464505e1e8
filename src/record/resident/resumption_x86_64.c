#include "record/resident/resumption_x86_64.h"

#include "record/cpu/transfers_x86_64.h"
#include "record/proc.h"

#include <errno.h>

static void end_transfer(RkResumption *resumption, pid_t tid)
{
    ptrace(PTRACE_SETREGS, tid, NULL, &resumption->returned);
    resumption->is_active = false;
}

static void continue_transfer(RkResumption *resumption, pid_t tid)
{
    RkThreadRegisters next;
    if (rk_transfer_continue(tid, &resumption->returned, &next))
        ptrace(PTRACE_SETREGS, tid, NULL, &next);
    else
        end_transfer(resumption, tid);
}

static void follow_transfer(RkResumption *resumption, pid_t tid, const RkThreadRegisters *registers)
{
    resumption->is_in_call = !resumption->is_in_call;
    if (resumption->is_in_call)
        return;
    int64_t done = (int64_t)registers->rax;
    resumption->returned.rax += (uint64_t)MAX(done, 0);
    if (done > 0 || rk_call_was_interrupted(registers))
        continue_transfer(resumption, tid);
    else
        end_transfer(resumption, tid);
}

/* A handler must find the call cut short, as its signal alone would have left it. */
static bool runs_handler(const RkTraceStop *stop)
{
    return stop->kind == RK_AT_SIGNAL &&
           ((uint64_t)rk_proc_status(stop->tid, "SigCgt", 16) >> (stop->signal_number - 1) & 1);
}

void rk_resume_call(RkResumption *resumption, const RkTraceStop *stop,
                    const RkThreadRegisters *registers)
{
    if (resumption->is_active) {
        if (stop->kind == RK_AT_STEP)
            follow_transfer(resumption, stop->tid, registers);
        else if (runs_handler(stop))
            end_transfer(resumption, stop->tid);
    } else if (!rk_is_64_bit(registers) || (int64_t)registers->orig_rax < 0) {
        return;
    } else if ((int64_t)registers->rax == -EINTR && registers->orig_rax != SYS_close) {
        RkThreadRegisters again = *registers;
        again.rax = (uint64_t)-RK_RESTART_UNLESS_HANDLED;
        ptrace(PTRACE_SETREGS, stop->tid, NULL, &again);
    } else if (rk_transfer_was_cut_short(stop->tid, registers, true) && !runs_handler(stop)) {
        *resumption = (RkResumption){.is_active = true, .returned = *registers};
        continue_transfer(resumption, stop->tid);
    }
}
