/* named_regions MODE: does work of a known size in regions that have names.
 *   marks     by reckon/region.h, nested and in a loop
 *   deadline  in a loop that runs for 50 ms
 *   threads   two threads are in different regions at once
 *   dumps     by Callgrind's dumps, as CodSpeed's harnesses do, if it is told that Valgrind runs it
 *   dumps-always  the same without asking */
#include <pthread.h>
#include <reckon/region.h>
#include <string.h>
#include <time.h>
#include <valgrind/callgrind.h>

#ifdef __aarch64__
#define LOOP "1: subs %0, %0, 1\nb.ne 1b"
#else
#define LOOP "1: dec %0\njnz 1b"
#endif

/* Two instructions for each round. */
#define SPIN(rounds)                                  \
    do {                                              \
        long left = (rounds);                         \
        __asm__ volatile(LOOP : "+r"(left) : : "cc"); \
    } while (0)

static pthread_barrier_t barrier;

static void marks(void)
{
    for (int round = 0; round < 10; round++) {
        RECKON_REGION_START_NAMED("solve");
        SPIN(1000000);
        RECKON_REGION_START_NAMED("solve/inner");
        SPIN(2000);
        RECKON_REGION_STOP();
        RECKON_REGION_STOP();
        SPIN(50000);
    }
    RECKON_REGION_START();
    SPIN(7000);
    RECKON_REGION_STOP();
}

static double now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static void deadline(void)
{
    RECKON_REGION_START_NAMED("loop");
    for (double end = now_ms() + 50; now_ms() < end;)
        SPIN(2000);
    RECKON_REGION_STOP();
}

static void *in_region(void *name)
{
    RECKON_REGION_START_NAMED((const char *)name);
    pthread_barrier_wait(&barrier);
    SPIN(1000000 * (long)strlen(name));
    pthread_barrier_wait(&barrier);
    RECKON_REGION_STOP();
    return NULL;
}

static void threads(void)
{
    pthread_t other;
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_create(&other, NULL, in_region, (void *)"a");
    in_region((void *)"bbb");
    pthread_join(other, NULL);
}

static void dumps(void)
{
    CALLGRIND_DUMP_STATS_AT("Metadata: harness 1.0");
    SPIN(50000);
    CALLGRIND_ZERO_STATS;
    CALLGRIND_START_INSTRUMENTATION;
    SPIN(2000);
    CALLGRIND_STOP_INSTRUMENTATION;
    CALLGRIND_DUMP_STATS_AT("file.c::first");
    CALLGRIND_ZERO_STATS;
    CALLGRIND_START_INSTRUMENTATION;
    SPIN(3000);
    CALLGRIND_STOP_INSTRUMENTATION;
    CALLGRIND_DUMP_STATS_AT("file.c::second");
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "";
    if (strcmp(mode, "marks") == 0)
        marks();
    else if (strcmp(mode, "deadline") == 0)
        deadline();
    else if (strcmp(mode, "threads") == 0)
        threads();
    else if (strcmp(mode, "dumps-always") == 0 || RUNNING_ON_VALGRIND)
        dumps();
    return 0;
}
