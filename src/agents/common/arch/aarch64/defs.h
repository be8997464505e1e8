/* The aarch64 side of agents/common/arch.h. */
#pragma once

#include <elf.h>
#include <unistd.h>

enum {
    RK_MIN_PAGE_SIZE = 4 << 10,
    RK_MAX_PAGE_SIZE = 64 << 10,
    RK_ADDRESS_BITS = 52,
    RK_ELF_MACHINE = EM_AARCH64,
};

#define RK_PROCESSOR_NAME "aarch64"
#define RK_GLIBC_LOADER "ld-linux-aarch64.so"

static inline uint64_t rk_page_size(void)
{
    return (uint64_t)getpagesize();
}

static inline uint64_t rk_untagged(uint64_t address)
{
    return address << 8 >> 8;
}

static inline long rk_syscall6(long number, long a, long b, long c, long d, long e, long f)
{
    register long x8 __asm__("x8") = number;
    register long x0 __asm__("x0") = a;
    register long x1 __asm__("x1") = b;
    register long x2 __asm__("x2") = c;
    register long x3 __asm__("x3") = d;
    register long x4 __asm__("x4") = e;
    register long x5 __asm__("x5") = f;
    __asm__ volatile("svc #0"
                     : "+r"(x0)
                     : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
                     : "memory");
    return x0;
}

/* `yield` takes no time on a core that runs one thread. */
static inline void rk_spin_hint(void)
{
    __asm__ volatile("isb");
}
