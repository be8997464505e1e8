/* aarch64's registers as ptrace, /proc and perf show them, and its convention for system calls.
 *
 * Before a stop for a signal or an interrupt, the kernel here forgets that the thread was in a
 * system call, and has already rewound one that it means to restart. The call is found again from
 * the code around the program counter. */
#include "record/arch.h"

#include "base/fd.h"
#include "record/process/descriptors.h"
#include "record/process/proc.h"
#include "unwind/arch/aarch64/encodings.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>

enum {
    NUMBER_REGISTER = 8,
};

/* Makes one of ptrace's requests for a set of registers, and returns the set's size, or 0. */
static size_t exchange(enum __ptrace_request request, pid_t tid, long set, void *data, size_t size)
{
    struct iovec buffer = {.iov_base = data, .iov_len = size};
    return ptrace(request, tid, set, &buffer) == 0 ? buffer.iov_len : 0;
}

static void set_kernel_number(pid_t tid, int number)
{
    exchange(PTRACE_SETREGSET, tid, NT_ARM_SYSTEM_CALL, &number, sizeof number);
}

/* The kernel keeps the first argument, but shows it only in /proc, and only during a call. */
static bool read_first_argument(pid_t tid, uint64_t *argument)
{
    rk_autofd int fd = -1;
    char text[256];
    const char *blank =
        rk_proc_poll(tid, "syscall", &fd, text, sizeof text) ? strchr(text, ' ') : NULL;
    *argument = blank ? strtoull(blank, NULL, 16) : 0;
    return blank != NULL;
}

/* A signal frame stays below the stack pointer after its handler has returned. */
static bool has_signal_frame(pid_t tid, const struct user_regs_struct *general)
{
    mcontext_t saved;
    size_t size = offsetof(mcontext_t, pstate);
    uint64_t address = general->sp / 16 * 16 - 2 * sizeof(uint64_t) - sizeof saved;
    rk_autofd int memory = rk_proc_open(tid, "mem");
    return pread(memory, &saved, size, (off_t)address) == (ssize_t)size &&
           memcmp(saved.regs, general, size - offsetof(mcontext_t, regs)) == 0;
}

/* A thread that is just back from a signal handler looks as if its call had only now returned.
 * But that call is over, and the first argument that the kernel has is a leftover of the handler.
 */
static bool follows_handler(pid_t tid, const RkThreadRegisters *registers)
{
    bool was_interrupted = (int64_t)registers->general.regs[0] == -EINTR;
    switch (was_interrupted ? registers->number : -1) {
    case SYS_epoll_pwait:
    case SYS_epoll_pwait2:
        /* Event loops often have a frame left from an earlier signal. */
        return !rk_descriptor_is_epoll(tid, registers->first_argument);
    case SYS_futex:
    case SYS_nanosleep:
    case SYS_clock_nanosleep:
    case SYS_restart_syscall:
    case SYS_ppoll:
    case SYS_pselect6:
    case SYS_rt_sigsuspend:
    case SYS_wait4:
    case SYS_waitid:
        /* The kernel would have rewound these. The frame may be on an alternate stack. */
        return true;
    default:
        return has_signal_frame(tid, &registers->general);
    }
}

static void recall_returned_call(pid_t tid, RkThreadRegisters *registers)
{
    set_kernel_number(tid, (int)registers->number);
    bool is_known = read_first_argument(tid, &registers->first_argument);
    set_kernel_number(tid, -1);
    registers->has_result = true;
    if (!is_known || follows_handler(tid, registers))
        registers->number = -1;
}

static void recall_call(pid_t tid, RkThreadRegisters *registers)
{
    static const struct user_regs_struct after_exec;
    const struct user_regs_struct *general = &registers->general;
    if (memcmp(general->regs, after_exec.regs, sizeof after_exec.regs) == 0) {
        registers->number = SYS_execve;
        registers->has_result = true;
        return;
    }
    uint64_t code = (uint64_t)ptrace(PTRACE_PEEKTEXT, tid, general->pc - RK_A64_SIZE, NULL);
    registers->is_rewound = code >> 32 == RK_A64_SVC;
    if (registers->is_rewound || (uint32_t)code == RK_A64_SVC)
        registers->number = (int32_t)general->regs[NUMBER_REGISTER];
    if (!registers->is_rewound && registers->number >= 0)
        recall_returned_call(tid, registers);
}

bool rk_arch_get_registers(pid_t tid, RkThreadRegisters *registers)
{
    *registers = (RkThreadRegisters){.number = -1};
    struct user_regs_struct *general = &registers->general;
    size_t size = exchange(PTRACE_GETREGSET, tid, NT_PRSTATUS, general, sizeof *general);
    registers->is_64_bit = size == sizeof *general;
    if (!registers->is_64_bit) {
        /* A 32-bit program has registers of half the size. The 16th is its program counter. */
        *general = (struct user_regs_struct){.pc = general->regs[7] >> 32};
        return size != 0;
    }
    int number = -1;
    exchange(PTRACE_GETREGSET, tid, NT_ARM_SYSTEM_CALL, &number, sizeof number);
    registers->number = number;
    registers->first_argument = general->regs[0];
    struct __ptrace_syscall_info stop = {0};
    ptrace(PTRACE_GET_SYSCALL_INFO, tid, sizeof stop, &stop);
    registers->has_result = stop.op == PTRACE_SYSCALL_INFO_EXIT;
    if (registers->has_result && number >= 0)
        read_first_argument(tid, &registers->first_argument);
    else if (!registers->has_result && number < 0)
        recall_call(tid, registers);
    return true;
}

bool rk_arch_set_registers(pid_t tid, const RkThreadRegisters *registers)
{
    struct user_regs_struct general = registers->general;
    return registers->is_64_bit &&
           exchange(PTRACE_SETREGSET, tid, NT_PRSTATUS, &general, sizeof general);
}

bool rk_arch_is_64_bit(const RkThreadRegisters *registers)
{
    return registers->is_64_bit;
}

uint64_t rk_arch_pc(const RkThreadRegisters *registers)
{
    return registers->general.pc + (registers->is_rewound ? RK_A64_SIZE : 0);
}

uint64_t rk_arch_sp(const RkThreadRegisters *registers)
{
    return registers->general.sp;
}

RkRegisters rk_arch_unwind_registers(const RkThreadRegisters *registers)
{
    RkRegisters result = {0};
    for (RkRegister number = RK_X0; number <= RK_X30; number++)
        rk_register_set(&result, number, registers->general.regs[number]);
    rk_register_set(&result, RK_SP, rk_arch_sp(registers));
    rk_register_set(&result, RK_PC, registers->general.pc);
    return result;
}

RkTracedSyscall rk_arch_syscall(const RkThreadRegisters *registers)
{
    RkTracedSyscall call = {.number = registers->number, .result = -ENOSYS};
    memcpy(call.arguments, registers->general.regs, sizeof call.arguments);
    call.arguments[0] = registers->first_argument;
    if (registers->has_result)
        call.result = (int64_t)registers->general.regs[0];
    else if (registers->is_rewound)
        call.result = -RK_RESTART_UNLESS_HANDLED;
    return call;
}

void rk_arch_set_syscall_argument(RkThreadRegisters *registers, unsigned index, uint64_t value)
{
    if (!index)
        registers->first_argument = value;
    if (index || !registers->has_result)
        registers->general.regs[index] = value;
}

void rk_arch_set_syscall_result(RkThreadRegisters *registers, int64_t result)
{
    registers->general.regs[0] = (uint64_t)result;
}

void rk_arch_prepare_syscall(RkThreadRegisters *registers, uint64_t pc, const RkTracedSyscall *call)
{
    registers->general.pc = pc;
    registers->general.regs[NUMBER_REGISTER] = (uint64_t)call->number;
    memcpy(registers->general.regs, call->arguments, sizeof call->arguments);
}

static bool will_run_handler(pid_t tid)
{
    /* In the stop for a signal, that signal is no longer pending. */
    siginfo_t stop = {0};
    ptrace(PTRACE_GETSIGINFO, tid, NULL, &stop);
    bool is_for_signal = stop.si_signo && stop.si_code >> 8 != PTRACE_EVENT_STOP;
    return rk_proc_has_signal_to_handle(tid, is_for_signal ? stop.si_signo : 0);
}

/* It is too late to ask the kernel, so the thread is put back to just before the call. */
void rk_arch_restart_syscall(pid_t tid, const RkThreadRegisters *registers)
{
    if (will_run_handler(tid))
        return;
    /* epoll_pwait()'s own mask is still in force, and a signal must not slip through it before the
     * call. These two requests bring back the mask from before. */
    uint64_t mask;
    if (ptrace(PTRACE_GETSIGMASK, tid, sizeof mask, &mask) == 0)
        ptrace(PTRACE_SETSIGMASK, tid, sizeof mask, &mask);
    RkThreadRegisters changed = *registers;
    RkTracedSyscall call = rk_arch_syscall(registers);
    rk_arch_prepare_syscall(&changed, rk_arch_pc(registers) - RK_A64_SIZE, &call);
    rk_arch_set_registers(tid, &changed);
}

RkRegisters rk_arch_sleeper_registers(G_GNUC_UNUSED const RkTracedSyscall *call, uint64_t sp,
                                      uint64_t pc)
{
    RkRegisters registers = {0};
    rk_register_set(&registers, RK_SP, sp);
    rk_register_set(&registers, RK_PC, pc);
    return registers;
}

RkRegisters rk_arch_read_perf_registers(RkCursor *record)
{
    /* perf numbers them as DWARF does. */
    RkRegisters registers = {0};
    for (RkRegister number = RK_X0; number < RK_REGISTER_COUNT; number++)
        rk_register_set(&registers, number, rk_cursor_uint(record, 8));
    return registers;
}
