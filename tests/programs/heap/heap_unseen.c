/* heap_unseen CASE: memory that is not the heap's, or not resident. */
#include "heap.h"

#include <sys/mman.h>
#include <unistd.h>

#define MIB ((size_t)1 << 20)

SITE void from_malloc(void)
{
    kept(memset(kept(malloc(64 * MIB)), 1, 64 * MIB));
}

static inline __attribute__((always_inline)) char *mapped(size_t size)
{
    char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(pages != MAP_FAILED);
    return pages;
}

SITE void from_arena(void)
{
    munmap(kept(memset(mapped(64 * MIB), 1, 64 * MIB)), 64 * MIB);
}

SITE void static_data(void)
{
    static char data[40 * MB];
    kept(memset(data, 1, sizeof data));
    free(kept(malloc(100)));
}

SITE void untouched(void)
{
    kept(malloc(100 * MB));
}

SITE void mapped_file(void)
{
    int fd = memfd_create("file", 0);
    CHECK(ftruncate(fd, 100 * MB) == 0);
    const volatile char *pages = mmap(NULL, 100 * MB, PROT_READ, MAP_SHARED, fd, 0);
    for (size_t at = 0; at < 100 * MB; at += 4096)
        CHECK(!pages[at]);
}

/* Frees all but every hundredth of 500,000 blocks of 100 bytes, which keeps their pages in use. */
SITE void fragmented(void)
{
    void **last = NULL;
    for (int i = 0; i < 500000; i++) {
        void **block = malloc(100);
        *block = last;
        last = block;
    }
    for (int i = 0; last; i++) {
        void **next = *last;
        if (i % 100)
            free(last);
        last = next;
    }
}

SITE char *maps_ten(void)
{
    return kept(mapped(10 * MIB));
}

SITE char *remaps_to_twenty(char *pages)
{
    return kept(mremap(pages, 4 * MIB, 20 * MIB, MREMAP_MAYMOVE));
}

SITE void moves_the_break(void)
{
    CHECK(sbrk(3 * MIB) != (void *)-1);
}

/* At the peak, 4 MiB of the first mapping are left, beside the 20 and the 3. */
static void pages(void)
{
    char *first = maps_ten();
    munmap(first + 4 * MIB, 2 * MIB);
    char *second = remaps_to_twenty(first);
    moves_the_break();
    munmap(second, 20 * MIB);
}

/* Writes over what the process shares with a recorder. */
static void scribble(void)
{
    untouched();
    FILE *maps = fopen("/proc/self/maps", "r");
    struct {
        char *start, *end;
    } parts[20];
    int count = 0;
    for (char line[512]; count < 20 && fgets(line, sizeof line, maps);)
        if (strstr(line, " rw-s "))
            count +=
                sscanf(line, "%p-%p", (void **)&parts[count].start, (void **)&parts[count].end) / 2;
    const char *text = getenv("SEED");
    unsigned seed = text ? (unsigned)strtoul(text, NULL, 10) : 0;
    for (int i = 0; i < count; i++)
        for (char *at = parts[i].start; at < parts[i].end && at < parts[i].start + 20000; at++)
            if (rand_r(&seed) % 20 == 0)
                *at = (char)rand_r(&seed);
    raise(SIGILL);
}

MAIN(CASE(from_malloc), CASE(from_arena), CASE(untouched), CASE(static_data), CASE(mapped_file),
     CASE(fragmented), CASE(pages), CASE(scribble))
