#include "agents/heap/runtime/private_memory.h"

#include <string.h>
#include <sys/mman.h>

enum {
    LARGE_BLOCK = 16 << 10,
    MIN_SPARE = 32 << 10,
};

static size_t inherited_bytes;

size_t rk_private_inherited_bytes(void)
{
    return __atomic_load_n(&inherited_bytes, __ATOMIC_RELAXED);
}

/* The pages are populated at once. That is quicker than page faults, and lets the recorder subtract
 * their exact size from the resident size. */
static void *map_private(const RkPool *pool, size_t size)
{
    long start = rk_syscall(SYS_mmap, 0, size, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (start < 0)
        return NULL;
    if (pool == &rk_agent.wiped_pool)
        rk_syscall(SYS_madvise, start, size, MADV_WIPEONFORK);
    else
        __atomic_fetch_add(&inherited_bytes, size, __ATOMIC_RELAXED);
    rk_agent_count_own_bytes((int64_t)size);
    return (void *)start;
}

static bool refill(RkPool *pool)
{
    size_t size = rk_page_up(MIN_SPARE + pool->total_size / 16);
    char *spare = map_private(pool, size);
    if (!spare) {
        size = rk_page_up(LARGE_BLOCK);
        spare = map_private(pool, size);
    }
    if (spare)
        *pool = (RkPool){.spare = spare, .spare_size = size, .total_size = pool->total_size + size};
    return spare;
}

static void *take_from(RkPool *pool, size_t size)
{
    if (size >= LARGE_BLOCK)
        return map_private(pool, rk_page_up(size));
    size = (size + 63) & ~(size_t)63;
    char *block = NULL;
    if (!rk_lock(&rk_agent.memory_lock))
        return NULL;
    if (pool->spare_size >= size || refill(pool)) {
        block = pool->spare;
        pool->spare += size;
        pool->spare_size -= size;
    }
    rk_unlock(&rk_agent.memory_lock);
    return block;
}

void *rk_private_new(size_t size)
{
    return take_from(&rk_agent.inherited_pool, size);
}

void *rk_private_new_wiped(size_t size)
{
    return take_from(&rk_agent.wiped_pool, size);
}

void rk_private_free(void *block, size_t size)
{
    if (size < LARGE_BLOCK || rk_syscall(SYS_munmap, block, size) != 0)
        return;
    __atomic_fetch_sub(&inherited_bytes, rk_page_up(size), __ATOMIC_RELAXED);
    rk_agent_count_own_bytes(-(int64_t)rk_page_up(size));
}

bool rk_private_grow(void *array, uint32_t *capacity, size_t element_size, uint32_t needed)
{
    if (needed <= *capacity)
        return true;
    uint32_t larger = *capacity ? *capacity : 32;
    while (larger < needed)
        larger *= 2;
    void *elements = rk_private_new(larger * element_size);
    if (!elements)
        return false;
    void *old;
    memcpy(&old, array, sizeof old);
    if (old)
        memcpy(elements, old, *capacity * element_size);
    rk_private_free(old, *capacity * element_size);
    memcpy(array, &elements, sizeof elements);
    *capacity = larger;
    return true;
}
