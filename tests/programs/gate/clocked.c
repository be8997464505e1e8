/* Loops whose rounds depend on the clock, and programs that only look at it. The argument names
 * one. A call of work() is 2 * SPINS instructions, and a few more. */
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#ifdef __aarch64__
#define LOOP "1: subs %0, %0, 1\nb.ne 1b"
#else
#define LOOP "1: dec %0\njnz 1b"
#endif

enum {
    SPINS = 4000,
    SET_UP_ROUNDS = 1,
    FIXED_ROUNDS = 2000,
    LENGTH_US = 60000,
};

static const double length_s = LENGTH_US / 1e6;
static atomic_bool is_over;

__attribute__((noinline)) static void work(void)
{
    long left = SPINS;
    __asm__ volatile(LOOP : "+r"(left) : : "cc"); /* The work. */
}

static void repeat(long rounds)
{
    for (long i = 0; i < rounds; i++)
        work();
}

/* Loops go by CPU time where they can, so that a busy machine does not decide their rounds. */
static double seconds(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static double cpu_seconds_of(long rounds)
{
    double start = seconds(CLOCK_PROCESS_CPUTIME_ID);
    repeat(rounds);
    return seconds(CLOCK_PROCESS_CPUTIME_ID) - start;
}

static void deadline(void)
{
    repeat(SET_UP_ROUNDS);
    double end = seconds(CLOCK_MONOTONIC) + 2 * length_s;
    do
        work();
    while (seconds(CLOCK_MONOTONIC) < end);
}

static void batches(void)
{
    clock_t end = clock() + LENGTH_US;
    while (clock() < end)
        repeat(100);
}

static void doubling(void)
{
    for (long rounds = 1; cpu_seconds_of(rounds) < length_s / 2;)
        rounds *= 2;
}

static void calibrating(void)
{
    repeat((long)(length_s / cpu_seconds_of(1000) * 1000));
}

static void stop(int signal_number)
{
    is_over = signal_number;
}

static void timer(void)
{
    signal(SIGVTALRM, stop);
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_usec = LENGTH_US}, NULL);
    while (!is_over)
        work();
}

static void *stop_later(void *nothing)
{
    usleep(2 * LENGTH_US);
    is_over = 1;
    return nothing;
}

static void timer_thread(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, stop_later, NULL);
    while (!is_over)
        work();
    pthread_join(thread, NULL);
}

static void cycles(void)
{
#ifdef __aarch64__
    unsigned long start, now, per_second;
    __asm__ volatile("mrs %0, cntvct_el0\nmrs %1, cntfrq_el0" : "=r"(start), "=r"(per_second));
    do {
        work();
        __asm__ volatile("mrs %0, cntvct_el0" : "=r"(now));
    } while (now < start + per_second / 10);
#else
    for (unsigned long long end = __builtin_ia32_rdtsc() + 200000000; __builtin_ia32_rdtsc() < end;)
        work();
#endif
}

static void logging(void)
{
    printf("%f s\n", cpu_seconds_of(FIXED_ROUNDS));
}

static void progress(void)
{
    double next = 0;
    for (int round = 0; round < FIXED_ROUNDS; round++) {
        work();
        if (seconds(CLOCK_MONOTONIC) > next) {
            printf("round %d\n", round);
            next = seconds(CLOCK_MONOTONIC) + 1;
        }
    }
}

static void sleeping(void)
{
    repeat(FIXED_ROUNDS);
    usleep(1000);
}

static void watchdog(void)
{
    alarm(600);
    double end = seconds(CLOCK_MONOTONIC) + 600;
    for (int round = 0; round < FIXED_ROUNDS && seconds(CLOCK_MONOTONIC) < end; round++)
        work();
}

int main(int count, char **words)
{
#define MODE(function)      \
    {                       \
#function, function \
    }
    static const struct {
        const char *name;
        void (*run)(void);
    } modes[] = {MODE(deadline), MODE(batches),      MODE(doubling), MODE(calibrating),
                 MODE(timer),    MODE(timer_thread), MODE(cycles),   MODE(logging),
                 MODE(progress), MODE(sleeping),     MODE(watchdog)};
    for (size_t i = 0; count == 2 && i < sizeof modes / sizeof *modes; i++) {
        if (strcmp(words[1], modes[i].name) == 0) {
            modes[i].run();
            return 0;
        }
    }
    return 2;
}
