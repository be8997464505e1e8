#include "agents/heap/tracking/runtime_blocks.h"

#include "agents/heap/arch.h"
#include "agents/heap/runtime/dynamic_symbols.h"
#include "agents/heap/runtime/hash_map.h"
#include "agents/heap/runtime/private_memory.h"
#include "agents/heap/runtime/shared_table.h"
#include "agents/heap/stacks/modules.h"
#include "agents/heap/tracking/block_table.h"
#include "agents/heap/tracking/peak_quota.h"

#include <dlfcn.h>
#include <stdio.h>

enum {
    LARGEST_SEARCHED_BLOCK = 32 << 10,
    LARGEST_STATIC_TLS = 1 << 24,
    MAX_THREAD_DATA = 8,
};

/* glibc's list of open streams. */
extern FILE *open_streams __asm__("_IO_list_all");

/* The runtimes' thread-local data, at offsets from the thread pointer. */
static struct {
    uint64_t offset;
    uint64_t size;
} thread_data[MAX_THREAD_DATA];
static size_t thread_data_count;

static int add_thread_data(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size, (void)unused;
    if (!object->dlpi_tls_data ||
        rk_module_role(object->dlpi_name, object->dlpi_addr) != RK_ROLE_RUNTIME)
        return false;
    for (size_t i = 0; i < object->dlpi_phnum; i++)
        if (object->dlpi_phdr[i].p_type == PT_TLS)
            thread_data[thread_data_count].size = object->dlpi_phdr[i].p_memsz;
    uint64_t offset = (uintptr_t)object->dlpi_tls_data - (uintptr_t)__builtin_thread_pointer();
    /* Data that is further away is dynamic TLS on the heap, whose offset differs for each
     * thread. */
    uint64_t distance = thread_data[0].offset ? offset : -offset;
    if (distance < LARGEST_STATIC_TLS &&
        !rk_block_table_peek((uintptr_t)object->dlpi_tls_data).site) {
        thread_data[thread_data_count].offset = offset;
        thread_data_count++;
    }
    return thread_data_count == MAX_THREAD_DATA;
}

void rk_runtime_blocks_locate_tls(void)
{
    /* glibc's own struct for the thread either starts at the thread pointer or ends there. Static
     * TLS is on the other side. */
    thread_data[0].offset = pthread_self() - (uintptr_t)__builtin_thread_pointer();
    const uint32_t *size = rk_object_find_next("_thread_db_sizeof_pthread");
    thread_data[0].size = size ? *size : 0;
    thread_data_count = 1;
    dl_iterate_phdr(add_thread_data, NULL);
}

typedef struct {
    RkHashMap seen;
    uint64_t *pending; /* Blocks whose content is still to be searched. */
    uint32_t pending_count;
    uint32_t pending_capacity;
} Search;

static RkModuleRole role_of_allocating_code(const RkSiteStats *site)
{
    rk_lock(&rk_agent.tables_lock);
    const RkSharedNode *node = rk_shared_table_at(RK_TABLE_NODES, site->node);
    rk_unlock(&rk_agent.tables_lock);
    uint32_t id = rk_place_module(node->place);
    if (!id || id >= RK_MAX_MODULES)
        return RK_ROLE_PROGRAM;
    const RkSharedModule *module = rk_shared_table_at(RK_TABLE_MODULES, id);
    return module->role;
}

static uint32_t id_of(const RkSiteStats *site)
{
    for (unsigned chunk = 0;; chunk++) {
        size_t index =
            ((uintptr_t)site - (uintptr_t)rk_agent.tables[RK_TABLE_SITES].chunks[chunk]) /
            sizeof *site;
        if (index < rk_chunk_length(chunk))
            return rk_chunk_first_id(chunk) + (uint32_t)index;
    }
}

/* Returns whether the block was not seen before. */
static bool see(Search *search, uint64_t address)
{
    return !rk_hash_map_find(&search->seen, address, 0) &&
           rk_hash_map_add(&search->seen, address, 0, 1);
}

static void search_words(Search *search, uint64_t start, uint64_t size)
{
    for (uint64_t at = (start + 7) & -8; at + 8 <= start + size; at += 8) {
        /* Other threads may be writing there. */
        uint64_t address = rk_untagged(__atomic_load_n((const uint64_t *)at, __ATOMIC_RELAXED));
        RkLiveBlock block = rk_block_table_peek(address);
        if (!block.site || role_of_allocating_code(block.site) != RK_ROLE_RUNTIME ||
            !see(search, address))
            continue;
        rk_shared_table_append(RK_TABLE_RUNTIME_BLOCKS,
                               &(RkRuntimeBlock){.site = id_of(block.site), .bytes = block.size});
        /* Large blocks are not searched: they hold text, and another thread's realloc could unmap
         * them. */
        if (block.size <= LARGEST_SEARCHED_BLOCK &&
            rk_private_grow(&search->pending, &search->pending_capacity, sizeof address,
                            search->pending_count + 1))
            search->pending[search->pending_count++] = address;
    }
}

static void search_module(Search *search, const RkLoadedModule *module)
{
    for (size_t i = 0; i < module->segment_count; i++) {
        const ElfW(Phdr) *segment = &module->segments[i];
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_W))
            search_words(search, module->bias + segment->p_vaddr, segment->p_memsz);
    }
}

void rk_runtime_blocks_find(void)
{
    Search search = {0};
    /* This also keeps other threads from completing a free. */
    rk_peak_quota_freeze();
    rk_agent_state()->first_runtime_block = rk_shared_table_last_id(RK_TABLE_RUNTIME_BLOCKS);
    /* A stream that was never closed is on glibc's list, but it is the program's leak. Marking it
     * as seen keeps it out of the search. Another thread may be adding one, whose link can become
     * visible later than the stream does. */
    for (const FILE *stream = open_streams;
         stream && (__libc_single_threaded || rk_is_readable((uintptr_t)&stream->_chain)) &&
         see(&search, rk_untagged((uintptr_t)stream));
         stream = stream->_chain)
        continue;
    rk_lock(&rk_agent.modules_lock);
    for (const RkLoadedModule *module = rk_agent.modules; module; module = module->next) {
        struct dl_find_object still_loaded;
        if (module->map && module->role != RK_ROLE_PROGRAM &&
            _dl_find_object((void *)module->segments, &still_loaded) == 0)
            search_module(&search, module);
    }
    rk_unlock(&rk_agent.modules_lock);
    for (size_t i = 0; i < thread_data_count; i++)
        search_words(&search, (uintptr_t)__builtin_thread_pointer() + thread_data[i].offset,
                     thread_data[i].size);
    while (search.pending_count) {
        search.pending_count--;
        uint64_t address = search.pending[search.pending_count];
        search_words(&search, rk_arch_with_memory_tag(address),
                     (uint64_t)rk_block_table_peek(address).size);
    }
    rk_peak_quota_thaw();
}
