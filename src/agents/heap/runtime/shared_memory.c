#include "agents/heap/runtime/shared_memory.h"

#include "agents/heap/runtime/connection.h"
#include <sys/mman.h>

enum {
    SHORTEST_HOP_PAGES = 8
};

/* Maps `size` bytes of the file that lie `distance` bytes after those mapped at `from`.
 *
 * The file cannot be opened again: the program may have closed every descriptor, changed its root
 * or dropped its privileges. But mremap with an old size of 0 maps a shared file anew from the same
 * offset, at any length. So this maps from the earlier part up to the wanted one and unmaps the
 * start, in several hops if address space is short. */
static char *map_further_on(char *from, uint64_t distance, size_t size)
{
    char *at = from;
    for (uint64_t hop = distance; distance && hop;) {
        hop = hop < distance ? hop : distance;
        long start = rk_syscall(SYS_mremap, at, 0, hop + (hop == distance ? size : rk_page_size()),
                                MREMAP_MAYMOVE);
        if (start < 0) {
            hop = hop > SHORTEST_HOP_PAGES * rk_page_size() ? rk_page_up(hop / 2) : 0;
            continue;
        }
        rk_syscall(SYS_munmap, start, hop);
        if (at != from)
            rk_syscall(SYS_munmap, at, rk_page_size());
        at = (char *)start + hop;
        distance -= hop;
    }
    if (distance && at != from)
        rk_syscall(SYS_munmap, at, rk_page_size());
    return distance ? NULL : at;
}

void *rk_shared_memory_allocate(size_t size, uint64_t *offset)
{
    size = rk_page_up(size);
    *offset = __atomic_fetch_add(&rk_session->allocated_end, size, __ATOMIC_RELAXED);
    if (!rk_agent.last_mapping) {
        rk_agent.last_mapping = (char *)rk_session;
        rk_agent.last_mapping_offset = RK_SESSION_OFFSET;
    }
    bool is_valid = *offset > rk_agent.last_mapping_offset && *offset <= INT64_MAX &&
                    *offset % rk_page_size() == 0;
    if (!is_valid)
        rk_agent_report_damage();
    char *start =
        is_valid && *offset + size <= rk_connection_file_size()
            ? map_further_on(rk_agent.last_mapping, *offset - rk_agent.last_mapping_offset, size)
            : NULL;
    if (!start) {
        /* Give the room back, or a process that fails again and again would use up the file. */
        __atomic_compare_exchange_n(&rk_session->allocated_end, &(uint64_t){*offset + size},
                                    *offset, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
        return NULL;
    }
    rk_agent.last_mapping_offset = *offset;
    rk_agent.last_mapping = start;
    return start;
}

const void *rk_shared_memory_map(RkSharedExtent extent)
{
    if (extent.offset <= RK_SESSION_OFFSET ||
        extent.offset + extent.size > rk_connection_file_size())
        return NULL;
    char *start =
        map_further_on((char *)rk_session, extent.offset - RK_SESSION_OFFSET, extent.size);
    if (start)
        rk_syscall(SYS_mprotect, start, extent.size, PROT_READ);
    return start;
}

static void replace_with_zeros(void *start, size_t size)
{
    if (start)
        rk_syscall(SYS_mmap, start, size, PROT_READ | PROT_WRITE,
                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE, -1, 0);
}

void rk_shared_memory_detach(void)
{
    replace_with_zeros(rk_agent.record, sizeof *rk_agent.record);
    for (RkSharedTableId table = 0; table < RK_SHARED_TABLE_COUNT; table++)
        for (unsigned chunk = 0; chunk < RK_CHUNK_COUNT; chunk++)
            replace_with_zeros(rk_agent.tables[table].chunks[chunk],
                               rk_chunk_length(chunk) * rk_shared_table_entry_size(table));
}
