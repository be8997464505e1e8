/* 1,000 threads that live at once, or 1,000 short processes, each with the same known work;
 * or ten lines that each allocate as often as the second argument says. */
#include "../count/count.h"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    CROWD = 1000,
    BLOCK_SIZE = 500,
    MAPPING_SIZE = 8192,
};

SPINNER(spin);

static pthread_barrier_t all_there;

NOINLINE static void *member(void *barrier)
{
    void *block = malloc(BLOCK_SIZE);
    KEEP(block);
    CHECK(mmap(NULL, MAPPING_SIZE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
    spin(100000);
    if (barrier)
        pthread_barrier_wait(barrier);
    free(block);
    return NULL;
}

static void print_cpu_time(void)
{
    struct rusage used;
    getrusage(RUSAGE_CHILDREN, &used);
    printf("%f\n", clock_ms(CLOCK_PROCESS_CPUTIME_ID) +
                       (double)(used.ru_utime.tv_sec + used.ru_stime.tv_sec) * 1e3 +
                       (double)(used.ru_utime.tv_usec + used.ru_stime.tv_usec) / 1e3);
}

static void threads(void)
{
    static pthread_t all[CROWD];
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    /* The least that aarch64 allows. Stacks of the default size could get huge pages. */
    CHECK(pthread_attr_setstacksize(&attributes, 1 << 17) == 0);
    pthread_barrier_init(&all_there, NULL, CROWD);
    for (int i = 0; i < CROWD; i++)
        CHECK(pthread_create(&all[i], &attributes, member, &all_there) == 0);
    for (int i = 0; i < CROWD; i++)
        pthread_join(all[i], NULL);
    print_cpu_time();
}

static void processes(void)
{
    for (int i = 0; i < CROWD; i++) {
        pid_t child = fork();
        if (child == 0)
            _exit(member(NULL) != NULL);
        int status;
        CHECK(waitpid(child, &status, 0) == child && status == 0);
    }
    print_cpu_time();
}

static void alone(void)
{
    member(NULL);
    BURN(30);
    print_cpu_time();
}

#define PAIR() free(kept(malloc(24)))

static inline __attribute__((always_inline)) void *kept(void *block)
{
    KEEP(block);
    return block;
}

static void pairs(void)
{
    for (long rounds = strtol(arguments[2], NULL, 10); rounds > 0; rounds--) {
        PAIR();
        PAIR();
        PAIR();
        PAIR();
        PAIR();
        PAIR();
        PAIR();
        PAIR();
        PAIR();
        PAIR();
    }
}

int main(int argc, char **argv)
{
    (void)argc;
    return play(argv, (Scene[]){SCENE(threads), SCENE(processes), SCENE(alone), SCENE(pairs), {0}});
}
