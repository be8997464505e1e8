#include "agents/heap/memory.h"

#include "agents/heap/audit.h"

#include <string.h>
#include <sys/mman.h>

enum {
    LARGE_BLOCK = 16 << 10,
    LEAST_SPARE = 64 << 10,
};

void rk_count_as_own(int64_t bytes)
{
    __atomic_fetch_add(&rk_state()->own_bytes, bytes, __ATOMIC_RELAXED);
}

/* Populated, which is quicker than faults and lets the recorder subtract it from resident size. */
static void *map_private(size_t size)
{
    long start = rk_syscall(SYS_mmap, 0, size, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (start < 0)
        return NULL;
    rk_syscall(SYS_madvise, start, size, MADV_WIPEONFORK);
    rk_count_as_own((int64_t)size);
    return (void *)start;
}

static bool refill_spare(void)
{
    size_t size = rk_whole_pages(LEAST_SPARE + (uint64_t)rk_state()->own_bytes / 16);
    char *spare = map_private(size);
    if (!spare)
        spare = map_private(size = LARGE_BLOCK);
    if (spare) {
        rk_agent.spare = spare;
        rk_agent.spare_size = size;
    }
    return spare;
}

void *rk_private_new(size_t size)
{
    if (size >= LARGE_BLOCK)
        return map_private(rk_whole_pages(size));
    size = (size + 63) & ~(size_t)63;
    char *block = NULL;
    rk_lock(&rk_agent.memory_lock);
    if (rk_agent.spare_size >= size || refill_spare()) {
        block = rk_agent.spare;
        rk_agent.spare += size;
        rk_agent.spare_size -= size;
    }
    rk_unlock(&rk_agent.memory_lock);
    return block;
}

void rk_private_free(void *block, size_t size)
{
    if (size >= LARGE_BLOCK && rk_syscall(SYS_munmap, block, size) == 0)
        rk_count_as_own(-(int64_t)rk_whole_pages(size));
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

/* The program may have closed every descriptor, changed its root or dropped its privileges. But
 * mremap with an old size of 0 maps a shared file again from the same offset, at any length: so map
 * from an earlier part to the one that is wanted, in several hops if address space is short. */
static char *map_further_on(char *from, uint64_t distance, size_t size)
{
    char *at = from;
    for (uint64_t hop = distance; distance && hop;) {
        hop = hop < distance ? hop : distance;
        long start = rk_syscall(SYS_mremap, at, 0, hop + (hop == distance ? size : RK_PAGE_SIZE),
                                MREMAP_MAYMOVE);
        if (start < 0) {
            hop = hop > LEAST_SPARE ? rk_whole_pages(hop / 2) : 0;
            continue;
        }
        rk_syscall(SYS_munmap, start, hop);
        if (at != from)
            rk_syscall(SYS_munmap, at, RK_PAGE_SIZE);
        at = (char *)start + hop;
        distance -= hop;
    }
    if (distance && at != from)
        rk_syscall(SYS_munmap, at, RK_PAGE_SIZE);
    return distance ? NULL : at;
}

void *rk_claim_shared(size_t size, uint64_t *offset)
{
    size = rk_whole_pages(size);
    *offset = __atomic_fetch_add(&rk_session->claimed, size, __ATOMIC_RELAXED);
    if (!rk_agent.last_claim) {
        rk_agent.last_claim = (char *)rk_session;
        rk_agent.last_claim_offset = RK_SESSION_OFFSET;
    }
    bool is_sound =
        *offset > rk_agent.last_claim_offset && *offset <= INT64_MAX && *offset % RK_PAGE_SIZE == 0;
    if (!is_sound)
        rk_session->is_damaged = true;
    char *start =
        is_sound && *offset + size <= rk_shared_file_size()
            ? map_further_on(rk_agent.last_claim, *offset - rk_agent.last_claim_offset, size)
            : NULL;
    if (!start) {
        /* A process at its limit tries again and again, and must not use up the file. */
        __atomic_compare_exchange_n(&rk_session->claimed, &(uint64_t){*offset + size}, *offset,
                                    false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
        return NULL;
    }
    rk_agent.last_claim_offset = *offset;
    return rk_agent.last_claim = start;
}

uint32_t rk_append(RkSharedTableId table, const void *record)
{
    RkSharedTable *shared = &rk_state()->tables[table];
    char **chunks = rk_agent.tables[table].chunks;
    size_t size = rk_record_size(table);
    rk_lock(&rk_agent.tables_lock);
    uint32_t id = rk_last_id(table) + 1;
    unsigned chunk = rk_chunk_of(id);
    if (chunk < RK_CHUNK_COUNT && !chunks[chunk])
        chunks[chunk] = rk_claim_shared(rk_chunk_length(chunk) * size, &shared->offsets[chunk]);
    if (chunk < RK_CHUNK_COUNT && chunks[chunk]) {
        memcpy(rk_record_at(table, id), record, size);
        rk_agent.digest += rk_digest_of(table, record) + shared->offsets[chunk];
        __atomic_store_n(&rk_agent.last_ids[table], id, __ATOMIC_RELEASE);
        __atomic_store_n(&shared->last, id, __ATOMIC_RELEASE);
        rk_count_as_own((int64_t)size);
    } else {
        id = 0;
    }
    rk_unlock(&rk_agent.tables_lock);
    return id;
}
