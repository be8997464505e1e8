/* Work of a known size, for the benchmarks of each harness. The tests edit the numbers. */
#pragma once

#include <cstdlib>

#ifdef __aarch64__
#define LOOP "1: subs %0, %0, 1\nb.ne 1b"
#else
#define LOOP "1: dec %0\njnz 1b"
#endif

/* Two instructions for each round, on the line that uses it. */
#define SPIN(rounds)                                  \
    do {                                              \
        long left = (rounds);                         \
        __asm__ volatile(LOOP : "+r"(left) : : "cc"); \
    } while (false)

inline void measured()
{
    SPIN(2000);
}

inline void steady()
{
    SPIN(3000);
}

inline void set_up()
{
    SPIN(50000);
}

/* Its first call takes longer than a whole batch. */
inline void lazy()
{
    static bool is_ready;
    if (!is_ready)
        SPIN(9000000);
    is_ready = true;
    steady();
}

inline void allocate()
{
    void *block = std::malloc(100);
    __asm__ volatile("" : : "r"(block) : "memory");
    std::free(block);
}
