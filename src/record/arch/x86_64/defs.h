/* x86-64's types and constants for the recorders. record/arch.h explains each name. */
#pragma once

#include <asm/perf_regs.h>
#include <elf.h>
#include <sys/user.h>

typedef struct user_regs_struct RkThreadRegisters;

#define RK_ARCH_SYSCALL_INSTRUCTION "\x0f\x05"

enum {
    RK_ARCH_ELF_MACHINE = EM_X86_64,
    RK_ARCH_SYSCALL_SIZE = 2,
    /* rax up to rip, and r8 to r15. */
    RK_ARCH_PERF_REGISTER_MASK = ((2 << PERF_REG_X86_IP) - 1) | (0xff << PERF_REG_X86_R8),
};
