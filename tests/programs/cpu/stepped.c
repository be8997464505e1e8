/* Between two stops of its own, runs once through functions of many shapes. */
#include "../common/work.h"

#include <alloca.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

static volatile long sink;

NOINLINE static long leaf(long n)
{
    return n * 3 + sink;
}

NOINLINE static long leaf_with_locals(long n)
{
    volatile long locals[20];
    locals[n & 15] = n;
    return locals[n & 15];
}

NOINLINE static long saves_registers(long a, long b, long c)
{
    long first = leaf(a);
    long second = leaf_with_locals(b);
    return first * second + leaf(c) * a + b;
}

/* Compilers set its frame up only on the path that needs one. */
NOINLINE static long may_return_early(long n)
{
    if (n < 2)
        return n + sink;
    return may_return_early(n - 1) * leaf(n) + saves_registers(n, 2, 3);
}

NOINLINE static long ends_in_a_jump(long n, long (*next)(long))
{
    long result = leaf(n) + n;
    return n & 1 ? next(result) : leaf_with_locals(result);
}

NOINLINE static long switches(long n)
{
    switch (n) {
    case 0:
        return leaf(1) + 7;
    case 1:
        return leaf_with_locals(n) * n;
    case 2:
        return sink;
    case 3:
        return saves_registers(n, n, n) - 1;
    case 4:
        return ends_in_a_jump(n, leaf) + 2;
    default:
        return ends_in_a_jump(n, leaf);
    }
}

NOINLINE static void large_frame(void)
{
    char array[70000];
    KEEP(array);
    sink = leaf(1);
    KEEP(array);
}

NOINLINE static void growing_frame(size_t size)
{
    char *block = alloca(size);
    KEEP(block);
    sink = leaf(2);
    KEEP(block);
}

static int compare(const void *a, const void *b)
{
    return (int)(leaf(*(const int *)a) - leaf(*(const int *)b));
}

static void handler(int number)
{
    sink = saves_registers(number, 1, 2);
}

NOINLINE static void uses_libraries(void)
{
    int numbers[] = {3, 1, 2};
    qsort(numbers, 3, sizeof *numbers, compare);
    /* In the vDSO. Reading a clock would start again whenever it ticks between two steps. */
    sink = clock_getres(CLOCK_MONOTONIC, &(struct timespec){0});
    kill(getpid(), SIGUSR1);
    STAY();
}

int main(void)
{
    signal(SIGUSR1, handler);
    uses_libraries();
    kill(getpid(), SIGSTOP);
    for (long i = sink; i < 6; i++)
        sink = switches(i) & 1;
    sink = may_return_early(3 + (sink & 1)) & 1;
    large_frame();
    growing_frame(100 + (size_t)(sink & 1));
    uses_libraries();
    sink = getppid(); /* Its name may be bound only now. */
    kill(getpid(), SIGSTOP);
    return 0;
}
