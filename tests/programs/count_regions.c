/* Scenes in which only the spins of 10 or 100 rounds are in a region. */
#include "count.h"

#include "../../include/reckon/region.h"

#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

SPINNER(spin);

enum {
    RUNNING_ON_VALGRIND = 0x1001,
    MALLOCLIKE_BLOCK = 0x1301,
    FREELIKE_BLOCK,
    CACHEGRIND_START = 0x43470000,
    CACHEGRIND_STOP,
    CALLGRIND_DUMP = 0x43540000,
    CALLGRIND_ZERO,
    CALLGRIND_TOGGLE,
    OUTSIDE = 5000,
};

static unsigned long request(unsigned long code, unsigned long result)
{
    static char pool[777];
    volatile unsigned long words[6] = {code, (unsigned long)pool, sizeof pool};
    __asm__ volatile(
        "rol $3, %%rdi; rol $13, %%rdi; rol $61, %%rdi; rol $51, %%rdi; xchg %%rbx, %%rbx"
        : "+d"(result)
        : "a"(words)
        : "cc", "memory");
    return result;
}

static void *work(void *rounds)
{
    spin((long)rounds);
    return NULL;
}

static void in_a_thread(long rounds)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, work, (void *)rounds) == 0);
    pthread_join(thread, NULL);
}

static void nested(void)
{
    in_a_thread(OUTSIDE);
    spin(OUTSIDE);
    RECKON_REGION_START();
    RECKON_REGION_START();
    spin(10);
    RECKON_REGION_STOP();
    in_a_thread(100);
    RECKON_REGION_STOP();
    spin(OUTSIDE);
}

static void stopped_first(void)
{
    spin(10);
    request(CACHEGRIND_STOP, 0);
    spin(OUTSIDE);
    request(CACHEGRIND_START, 0);
    spin(100);
}

static void started_first(void)
{
    spin(OUTSIDE);
    request(CACHEGRIND_START, 0);
    spin(10);
    spin(100);
    request(CACHEGRIND_STOP, 0);
    spin(OUTSIDE);
}

static void toggled(void)
{
    spin(OUTSIDE);
    for (long rounds = 10; rounds <= 100; rounds *= 10) {
        request(CALLGRIND_TOGGLE, 0);
        spin(rounds);
        in_a_thread(OUTSIDE);
        request(CALLGRIND_TOGGLE, 0);
        spin(OUTSIDE);
    }
}

static void zeroed(void)
{
    for (long rounds = 10; rounds <= 100; rounds *= 10) {
        spin(OUTSIDE);
        request(CALLGRIND_ZERO, 0);
        spin(rounds);
        request(CALLGRIND_DUMP, 0);
    }
}

static void unmarked(void)
{
    spin(strtol(arguments[2], NULL, 10));
}

static void execute(const char *rounds)
{
    if (!fork())
        execl(arguments[0], arguments[0], "unmarked", rounds, NULL);
    wait(NULL);
}

static void with_children(void)
{
    execute("5000");
    RECKON_REGION_START();
    spin(10);
    execute("100");
    RECKON_REGION_STOP();
    execute("5000");
}

static void asking(void)
{
    printf("%lu %lu\n", request(RUNNING_ON_VALGRIND, 0), request(0x12345, 7));
}

static void own_block(void)
{
    request(MALLOCLIKE_BLOCK, 0);
    request(FREELIKE_BLOCK, 0);
}

int main(int argc, char **argv)
{
    (void)argc;
    return play(argv, (Scene[]){SCENE(nested),
                                SCENE(stopped_first),
                                SCENE(started_first),
                                SCENE(toggled),
                                SCENE(zeroed),
                                SCENE(unmarked),
                                SCENE(with_children),
                                SCENE(asking),
                                SCENE(own_block),
                                {0}});
}
