/* The x86-64 side of agents/common/arch.h. */
#pragma once

#include <elf.h>

enum {
    RK_PAGE_SIZE = 4096,
    RK_MIN_PAGE_SIZE = RK_PAGE_SIZE,
    RK_MAX_PAGE_SIZE = RK_PAGE_SIZE,
    RK_ADDRESS_BITS = 47,
    RK_ELF_MACHINE = EM_X86_64,
};

#define RK_PROCESSOR_NAME "x86-64"
#define RK_GLIBC_LOADER "ld-linux-x86-64.so"

static inline uint64_t rk_page_size(void)
{
    return RK_PAGE_SIZE;
}

static inline uint64_t rk_untagged(uint64_t address)
{
    return address;
}

static inline long rk_syscall6(long number, long a, long b, long c, long d, long e, long f)
{
    register long r10 __asm__("r10") = d;
    register long r8 __asm__("r8") = e;
    register long r9 __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}

static inline void rk_spin_hint(void)
{
    __builtin_ia32_pause();
}
