/* stacks SHAPE: works for a second at the end of a stack that is hard to unwind. */
#include "../common/work.h"

#include <alloca.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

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

/* It has no epilogue from which its frame could be worked out. */
NOINLINE static void never_returns(void)
{
    BURN(500);
    exit(0);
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

static void sleeping_handler(int number)
{
    CHECK(write(STDOUT_FILENO, "\n", 1) == 1);
    syscall(SYS_nanosleep, &(struct timespec){.tv_sec = 100L * number}, NULL);
    STAY();
}

static int sleeping_comparison(const void *a, const void *b)
{
    raise(SIGUSR1);
    return a != b;
}

NOINLINE static void sleeping(void)
{
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = sleeping_handler}, NULL);
    qsort((int[]){2, 1}, 2, sizeof(int), sleeping_comparison);
    STAY();
}

NOINLINE static void read_clock(void)
{
    for (double end = clock_ms(CLOCK_THREAD_CPUTIME_ID) + 1000;
         clock_ms(CLOCK_THREAD_CPUTIME_ID) < end;)
        for (int i = 0; i < 10000; i++)
            clock_ms(CLOCK_MONOTONIC_COARSE);
}

/* Like much hand-written code, it has neither unwind information nor a frame pointer. */
void bare_spin(long rounds);
#ifdef __aarch64__
#define BARE_BODY "stp xzr, xzr, [sp, #-16]!\n" COUNT_DOWN("x0") "add sp, sp, #16"
#else
#define BARE_BODY "push $0; push $0\n" COUNT_DOWN("%rdi") "add $16, %rsp"
#endif
__asm__(".text; .p2align 2; .type bare_spin, @function; bare_spin:" BARE_BODY
        "; ret; .size bare_spin, . - bare_spin");

NOINLINE static void calls_bare(void)
{
    while (clock_ms(CLOCK_THREAD_CPUTIME_ID) < 300)
        bare_spin(10000000);
}

static ucontext_t home;
static ucontext_t away;

NOINLINE static void create_coroutine(void)
{
    static char stack[1 << 16];
    char padding[8000];
    KEEP(padding);
    getcontext(&away);
    away.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    away.uc_link = &home;
    makecontext(&away, hot, 0);
    STAY();
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    if (strcmp(argv[1], "recurse") == 0)
        recurse(1000);
    else if (strcmp(argv[1], "big_frame") == 0)
        big_frame();
    else if (strcmp(argv[1], "endless") == 0)
        never_returns();
    else if (strcmp(argv[1], "realigned") == 0)
        realigned(strlen(argv[0]));
    else if (strcmp(argv[1], "read_clock") == 0)
        read_clock();
    else if (strcmp(argv[1], "sleeping") == 0)
        sleeping();
    else if (strcmp(argv[1], "bare") == 0)
        calls_bare();
    else if (strcmp(argv[1], "coroutine") == 0)
        create_coroutine(), swapcontext(&home, &away);
    else
        interrupted(strcmp(argv[1], "alternate_stack") == 0 ? SA_ONSTACK : 0);
    return 0;
}
