#include "agents/heap/lock.h"

#include <setjmp.h>

enum {
    LONGEST_SPIN = 256,
    NAP_NS = 20000,
    NAPS_BEFORE_GIVING_UP = 15000,
};

static _Thread_local jmp_buf *way_out;

/* A waiter sleeps in the end, in case the holder needs its processor. */
void rk_lock_after_waiting(uint32_t *lock)
{
    unsigned pauses = 2;
    unsigned naps = 0;
    do {
        if (pauses <= LONGEST_SPIN) {
            for (unsigned i = 0; i < pauses; i++)
                __builtin_ia32_pause();
            pauses *= 2;
        } else if (++naps > NAPS_BEFORE_GIVING_UP && way_out) {
            _longjmp(*way_out, 1);
        } else {
            rk_syscall(SYS_futex, lock, FUTEX_WAIT_PRIVATE, RK_LOCKED,
                       &(struct timespec){.tv_nsec = NAP_NS});
        }
    } while (__atomic_load_n(lock, __ATOMIC_RELAXED) == RK_LOCKED ||
             __atomic_exchange_n(lock, RK_LOCKED, __ATOMIC_ACQUIRE) == RK_LOCKED);
}

bool rk_run_unless_blocked(void (*job)(void))
{
    jmp_buf here;
    way_out = &here;
    if (_setjmp(here)) {
        way_out = NULL;
        return false;
    }
    job();
    way_out = NULL;
    return true;
}
