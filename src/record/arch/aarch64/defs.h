/* aarch64's types and constants for the recorders. record/arch.h explains each name. */
#pragma once

#include <asm/perf_regs.h>
#include <elf.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/user.h>

/* The kernel's registers, and what they do not tell about the system call. */
typedef struct {
    struct user_regs_struct general;
    int64_t number;          /* Or -1. */
    uint64_t first_argument; /* Its register takes the result. */
    bool has_result;
    bool is_rewound; /* The program counter is back on the instruction of the call. */
    bool is_64_bit;
} RkThreadRegisters;

#define RK_ARCH_SYSCALL_INSTRUCTION "\x01\x00\x00\xd4"

enum {
    RK_ARCH_ELF_MACHINE = EM_AARCH64,
    RK_ARCH_SYSCALL_SIZE = 4,
};

/* x0 to x30, sp and pc. */
#define RK_ARCH_PERF_REGISTER_MASK ((UINT64_C(2) << PERF_REG_ARM64_PC) - 1)
