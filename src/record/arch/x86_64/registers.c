/* x86-64's registers as ptrace, /proc and perf show them, and its convention for system calls. */
#include "record/arch.h"

#include <sys/ptrace.h>

enum {
    CODE_SEGMENT_64 = 0x33
};

bool rk_arch_get_registers(pid_t tid, RkThreadRegisters *registers)
{
    return ptrace(PTRACE_GETREGS, tid, NULL, registers) == 0;
}

bool rk_arch_set_registers(pid_t tid, const RkThreadRegisters *registers)
{
    return ptrace(PTRACE_SETREGS, tid, NULL, registers) == 0;
}

bool rk_arch_is_64_bit(const RkThreadRegisters *registers)
{
    return registers->cs == CODE_SEGMENT_64;
}

uint64_t rk_arch_pc(const RkThreadRegisters *registers)
{
    return registers->rip;
}

uint64_t rk_arch_sp(const RkThreadRegisters *registers)
{
    return registers->rsp;
}

RkRegisters rk_arch_unwind_registers(const RkThreadRegisters *registers)
{
    return (RkRegisters){.values = {[RK_RAX] = registers->rax,
                                    [RK_RDX] = registers->rdx,
                                    [RK_RCX] = registers->rcx,
                                    [RK_RBX] = registers->rbx,
                                    [RK_RSI] = registers->rsi,
                                    [RK_RDI] = registers->rdi,
                                    [RK_RBP] = registers->rbp,
                                    [RK_RSP] = registers->rsp,
                                    [RK_R8] = registers->r8,
                                    [RK_R9] = registers->r9,
                                    [RK_R10] = registers->r10,
                                    [RK_R11] = registers->r11,
                                    [RK_R12] = registers->r12,
                                    [RK_R13] = registers->r13,
                                    [RK_R14] = registers->r14,
                                    [RK_R15] = registers->r15,
                                    [RK_RIP] = registers->rip},
                         .known = (1U << RK_REGISTER_COUNT) - 1};
}

RkTracedSyscall rk_arch_syscall(const RkThreadRegisters *registers)
{
    return (RkTracedSyscall){.number = (int64_t)registers->orig_rax,
                             .arguments = {registers->rdi, registers->rsi, registers->rdx,
                                           registers->r10, registers->r8, registers->r9},
                             .result = (int64_t)registers->rax};
}

void rk_arch_set_syscall_argument(RkThreadRegisters *registers, unsigned index, uint64_t value)
{
    unsigned long long *const arguments[] = {&registers->rdi, &registers->rsi, &registers->rdx,
                                             &registers->r10, &registers->r8,  &registers->r9};
    *arguments[index] = value;
}

void rk_arch_set_syscall_result(RkThreadRegisters *registers, int64_t result)
{
    registers->rax = (uint64_t)result;
}

void rk_arch_prepare_syscall(RkThreadRegisters *registers, uint64_t pc, const RkTracedSyscall *call)
{
    registers->rip = pc;
    registers->rax = (uint64_t)call->number;
    registers->orig_rax = UINT64_MAX; /* Not in a call, so that the kernel restarts nothing. */
    for (unsigned i = 0; i < sizeof call->arguments / sizeof *call->arguments; i++)
        rk_arch_set_syscall_argument(registers, i, call->arguments[i]);
}

void rk_arch_restart_syscall(pid_t tid, const RkThreadRegisters *registers)
{
    RkThreadRegisters changed = *registers;
    rk_arch_set_syscall_result(&changed, -RK_RESTART_UNLESS_HANDLED);
    rk_arch_set_registers(tid, &changed);
}

RkRegisters rk_arch_sleeper_registers(const RkTracedSyscall *call, uint64_t sp, uint64_t pc)
{
    RkRegisters registers = {0};
    /* glibc's vfork keeps its return address in the register of the first argument. */
    if (call->number >= 0)
        rk_register_set(&registers, RK_RDI, call->arguments[0]);
    rk_register_set(&registers, RK_RSP, sp);
    rk_register_set(&registers, RK_RIP, pc);
    return registers;
}

RkRegisters rk_arch_read_perf_registers(RkCursor *record)
{
    /* In the order of the mask's bits. */
    static const RkRegister recorded[] = {RK_RAX, RK_RBX, RK_RCX, RK_RDX, RK_RSI, RK_RDI,
                                          RK_RBP, RK_RSP, RK_RIP, RK_R8,  RK_R9,  RK_R10,
                                          RK_R11, RK_R12, RK_R13, RK_R14, RK_R15};
    RkRegisters registers = {0};
    for (size_t i = 0; i < sizeof recorded / sizeof *recorded; i++)
        rk_register_set(&registers, recorded[i], rk_cursor_uint(record, 8));
    return registers;
}
