/* Usage: moved_code HOW MILLISECONDS [LIBRARY]. Moves its own code, or that of a library that is
 * built from this file too, and then works and allocates in it. After a library, it puts generated
 * code at the same address and runs that as long. */
#include "../common/work.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

void move_code(const char *how, void *inside);
static char *volatile block;

NOINLINE static void leaf(double ms)
{
    block = malloc(16 << 20); /* allocating line */
    for (int i = 0; i < 16 << 20; i += 64)
        block[i] = 1;
    for (double end = clock_ms(CLOCK_THREAD_CPUTIME_ID) + ms;
         clock_ms(CLOCK_THREAD_CPUTIME_ID) < end;)
        SPIN(300000); /* hot line */
}

NOINLINE void work(double ms)
{
    leaf(ms);
    block[0] = 0;
}

static void run_generated(void (*address)(long), double ms)
{
    static const unsigned char count_down[] = COUNT_DOWN_CODE;
    size_t page_size = (size_t)getpagesize();
    char *page = (char *)((size_t)address & -page_size);
    if (mmap(page, 2 * page_size, PROT_READ | PROT_WRITE | PROT_EXEC,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) != page)
        abort();
    memcpy((void *)address, count_down, sizeof count_down);
    __builtin___clear_cache(page, page + 2 * page_size);
    for (double end = clock_ms(CLOCK_THREAD_CPUTIME_ID) + ms;
         clock_ms(CLOCK_THREAD_CPUTIME_ID) < end;)
        address(300000);
}

int main(int argc, char **argv)
{
    void *library = argc > 3 ? dlopen(argv[3], RTLD_NOW) : NULL;
    void (*function)(double) = library ? (void (*)(double))dlsym(library, "work") : work;
    double ms = strtod(argv[2], NULL);
    move_code(argv[1], (void *)function);
    puts("moved");
    fflush(stdout);
    function(ms);
    if (library) {
        dlclose(library);
        run_generated((void (*)(long))function, ms);
    }
    return 0;
}
