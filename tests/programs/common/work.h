/* Work that takes a known CPU time on any processor, in the function that asks for it. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define NOINLINE __attribute__((noinline))
/* After a call, this keeps it from becoming a jump. */
#define STAY() __asm__ volatile("" ::: "memory")

/* This keeps an allocation from being optimised away. */
#define KEEP(block) __asm__ volatile("" : : "r"(block) : "memory")

#define CHECK(condition)                                                        \
    do {                                                                        \
        if (!(condition)) {                                                     \
            fprintf(stderr, "%s:%d: %s: %m\n", __FILE__, __LINE__, #condition); \
            exit(1);                                                            \
        }                                                                       \
    } while (0)

static inline double clock_ms(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

#define SPIN(rounds)                         \
    for (long spin = (rounds); spin; spin--) \
    __asm__ volatile("" : "+r"(spin))

#define BURN(ms)                                                     \
    for (double burn_end = clock_ms(CLOCK_THREAD_CPUTIME_ID) + (ms); \
         clock_ms(CLOCK_THREAD_CPUTIME_ID) < burn_end;)              \
    SPIN(300000)

/* A loop that counts a register down to 0, and the bytes of a function that does so with its
 * argument. */
#ifdef __aarch64__
#define COUNT_DOWN(name) "1: subs " name ", " name ", #1; b.ne 1b\n"
#define COUNT_DOWN_CODE                                                        \
    {                                                                          \
        0x00, 0x04, 0x00, 0xf1, 0xe1, 0xff, 0xff, 0x54, 0xc0, 0x03, 0x5f, 0xd6 \
    }
#else
#define COUNT_DOWN(name) "1: dec " name "; jnz 1b\n"
#define COUNT_DOWN_CODE                    \
    {                                      \
        0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3 \
    }
#endif
