/* A benchmark for tests to edit. Its first argument picks a way to behave. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __aarch64__
#define LOOP "1: subs %0, %0, 1\nb.ne 1b"
#else
#define LOOP "1: dec %0\njnz 1b"
#endif
#define KEEP(value) __asm__ volatile("" : : "r"(value) : "memory")
#define SPIN(rounds)                                  \
    do {                                              \
        long left = (rounds);                         \
        __asm__ volatile(LOOP : "+r"(left) : : "cc"); \
    } while (0)

static char from[1 << 16];
static char to[1 << 16];
static volatile size_t copied = sizeof from;
static volatile int is_done;

__attribute__((noinline)) static void steady_work(void)
{
    SPIN(4000000);
    KEEP(to);
}

__attribute__((noinline)) static void small_work(void)
{
    SPIN(1000000);
    KEEP(from);
}

__attribute__((noinline)) static void hold(size_t size)
{
    char *table = malloc(size);
    char *buffer = malloc(8000);
    KEEP(table);
    KEEP(buffer);
    free(buffer);
    free(table);
}

static void *spin_on_flag(void *unused)
{
    while (!is_done)
        KEEP(unused);
    return NULL;
}

/* One more percent of work than the last run, whichever side that was. */
static void drift(const char *path)
{
    FILE *file = fopen(path, "a");
    fputc('.', file);
    SPIN(50000 * ftell(file));
    fclose(file);
}

static void behave(const char *how, const char *operand)
{
    unsigned char chance = 0;
    pthread_t spinner;
    if (strcmp(how, "drift") == 0) {
        drift(operand);
    } else if (strcmp(how, "random") == 0 && getrandom(&chance, 1, 0)) {
        SPIN(1 + 2000L * chance);
    } else if (strcmp(how, "spin") == 0 &&
               pthread_create(&spinner, NULL, spin_on_flag, NULL) == 0) {
        SPIN(3000000);
        is_done = 1;
        pthread_join(spinner, NULL);
    } else if (strcmp(how, "family") == 0) {
        if (fork() == 0) {
            hold(50000000);
            _exit(0);
        }
        wait(NULL);
    } else if (strcmp(how, "arena") == 0) {
        size_t size = 64 << 20;
        memset(mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1,
               size);
    }
}

int main(int argc, char **argv)
{
    if (argc > 1)
        behave(argv[1], argv[2]);
    steady_work();
    small_work();
    hold(1000000);
    KEEP(copied); /* More work goes here. */
    return 0;
}
