/* stacks SHAPE: works for a second at the end of a stack that is hard to unwind. */
#include "work.h"

#include <alloca.h>
#include <signal.h>
#include <string.h>

NOINLINE static void hot(void)
{
    BURN(1000);
}

NOINLINE static void recurse(int depth)
{
    volatile char locals[80];
    locals[0] = 0;
    if (depth > 1)
        recurse(depth - 1);
    else
        hot();
    locals[1] = locals[0];
}

NOINLINE static void big_frame(void)
{
    char array[100 * 1024];
    __asm__ volatile("" : : "r"(array) : "memory");
    hot();
    STAY();
}

/* gcc finds this frame through an expression. */
NOINLINE static void realigned(size_t size)
{
    _Alignas(256) char aligned[256];
    __asm__ volatile("" : : "r"(aligned), "r"(alloca(size)) : "memory");
    hot();
    STAY();
}

static void handler(int number)
{
    (void)number;
    hot();
    STAY();
}

NOINLINE static void interrupted(int flags)
{
    static char alternate[1 << 16];
    CHECK(sigaltstack(&(stack_t){.ss_sp = alternate, .ss_size = sizeof alternate}, NULL) == 0);
    CHECK(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, NULL) ==
          0);
    raise(SIGUSR1);
    STAY();
}

NOINLINE static void read_clock(void)
{
    for (double end = clock_ms(CLOCK_THREAD_CPUTIME_ID) + 1000;
         clock_ms(CLOCK_THREAD_CPUTIME_ID) < end;)
        for (int i = 0; i < 10000; i++)
            clock_ms(CLOCK_MONOTONIC_COARSE);
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    if (strcmp(argv[1], "recurse") == 0)
        recurse(1000);
    else if (strcmp(argv[1], "big_frame") == 0)
        big_frame();
    else if (strcmp(argv[1], "realigned") == 0)
        realigned(strlen(argv[0]));
    else if (strcmp(argv[1], "read_clock") == 0)
        read_clock();
    else
        interrupted(strcmp(argv[1], "alternate_stack") == 0 ? SA_ONSTACK : 0);
    return 0;
}
