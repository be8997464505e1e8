#include "base/memory.h"

#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    LARGEST_FROM_HEAP = 12 << 20,
    RESERVE = 32 << 20,
    USUAL_PADDING = 128 << 10,
};

void rk_prefer_huge_pages(void)
{
    char *start = sbrk(0);
    mallopt(M_MMAP_THRESHOLD, LARGEST_FROM_HEAP);
    mallopt(M_TRIM_THRESHOLD, 2 * RESERVE);
    mallopt(M_TOP_PAD, RESERVE);
    void *volatile block = malloc(LARGEST_FROM_HEAP / 2);
    free(block);
    mallopt(M_TOP_PAD, USUAL_PADDING);
    madvise(start - (uintptr_t)start % (uintptr_t)getpagesize(), (size_t)((char *)sbrk(0) - start),
            MADV_HUGEPAGE);
}
