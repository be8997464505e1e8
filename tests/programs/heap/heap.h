/* What the programs with a known heap share. */
#pragma once

#include "../common/work.h"

#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MB ((size_t)1000000)
/* A function that stays one, with its own name. */
#if defined(__clang__)
#define SITE NOINLINE static
#else
#define SITE __attribute__((noipa)) static
#endif

static inline __attribute__((always_inline)) void *kept(void *block)
{
    KEEP(block);
    return block;
}

/* It runs no fork handlers. */
static inline pid_t raw_fork(void)
{
    return (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
}

/* Defines a function in assembly. */
#define FUNCTION(name, body)                                                  \
    __asm__(".balign 4; .globl " #name "; .type " #name ", %function\n" #name \
            ": .cfi_startproc\n" body "\n.cfi_endproc; .size " #name ", . - " #name)

typedef struct {
    const char *name;
    void (*run)(void);
} Case;

/* clang-format off */
#define CASE(name) {#name, name}
/* clang-format on */

/* Runs the case that the first argument names. */
#define MAIN(...)                                                 \
    int main(int argc, char **argv)                               \
    {                                                             \
        static const Case cases[] = {__VA_ARGS__};                \
        for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) \
            if (argc > 1 && strcmp(argv[1], cases[i].name) == 0)  \
                return cases[i].run(), 0;                         \
        return 2;                                                 \
    }
