/* System calls and compiler hints for code that runs inside the measured process. It cannot use the
 * C library's wrappers: those set errno, are cancellation points, and may have been replaced by
 * another library that the user has preloaded. */
#pragma once

#include "agents/common/arch.h"

#include <linux/futex.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>

#define RK_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define RK_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define RK_HOT static inline __attribute__((always_inline))
#define RK_LENGTH(array) (sizeof(array) / sizeof *(array))

#define RK_SYSCALL6(number, a, b, c, d, e, f, ...) \
    rk_syscall6(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
/** Returns the result, or a negative errno. */
#define rk_syscall(...) RK_SYSCALL6(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)

/** Advances a doorbell, which is a futex in memory that processes share, and wakes its waiters. */
static inline void rk_doorbell_ring(uint32_t *bell)
{
    __atomic_fetch_add(bell, 1, __ATOMIC_SEQ_CST);
    rk_syscall(SYS_futex, bell, FUTEX_WAKE, INT32_MAX);
}

/** Sleeps until the doorbell differs from `last_seen`, or the timeout has passed. */
static inline void rk_doorbell_wait(const uint32_t *bell, uint32_t last_seen,
                                    struct timespec timeout)
{
    rk_syscall(SYS_futex, bell, FUTEX_WAIT, last_seen, &timeout);
}

/** Whether the aligned word that holds `address` can be read, and with it its page. It makes a
 * system call that always fails: the kernel reads the signal mask before it finds that the
 * operation is invalid. Give the very address that is wanted, since other words may have other
 * memory tags. */
static inline bool rk_is_readable(uint64_t address)
{
    enum {
        INVALID_ARGUMENT = -22
    };
    uint64_t word = address & -UINT64_C(8);
    return word && rk_syscall(SYS_rt_sigprocmask, -1, word, 0, 8) == INVALID_ARGUMENT;
}
