/* The loaded objects that stacks pass through, and their call-frame information (CFI). */
#pragma once

#include "agents/heap/runtime/agent.h"
#include "unwind/cfi.h"

#include <link.h>

#pragma GCC visibility push(hidden)

typedef struct RkLoadedModule {
    uint64_t bias;
    const ElfW(Phdr) * segments;
    size_t segment_count;
    RkCfi cfi;                     /* What is in memory, with addresses as loaded. */
    const RkSharedCfi *shared_cfi; /* The rest, from the recorder; NULL until it is needed. */
    size_t shared_cfi_size;
    uint32_t id; /* In RK_TABLE_MODULES, or RK_IN_AGENT. */
    RkModuleRole role;
    /* These come last, since they are read without a lock, also while the entry is being reused. */
    const struct link_map *map; /* NULL once it is unloaded. */
    struct RkLoadedModule *next;
} RkLoadedModule;

RkModuleRole rk_module_role(const char *path, uint64_t bias);

/** The module that has code at `address`, or NULL. A new one is published to the recorder. This
 * takes none of the loader's locks. Call it on the agent's stack. */
RkLoadedModule *rk_module_at(uint64_t address);

/** Finds the CFI for `*address`, and converts that to an address of the kind that `fde` has: as
 * loaded, or as linked. */
bool rk_module_find_row(RkLoadedModule *module, uint64_t *address, RkFde *fde, RkCfiRow *row);

RK_HOT size_t rk_module_link_map_bit(const void *block)
{
    return (uintptr_t)block / 16 % RK_LINK_MAP_BITS;
}

/** A quick test of whether a block that is being freed may be a module's link map; if so, call
 * rk_module_forget(). This is how the agent notices dlclose: the loader frees the link map after it
 * has unmapped the object, and before it loads another. */
RK_HOT bool rk_module_may_be_link_map(const void *block)
{
    size_t bit = rk_module_link_map_bit(block);
    return __atomic_load_n(&rk_wiped.link_maps[bit / 64], __ATOMIC_RELAXED) >> bit % 64 & 1;
}

/** If the block is a module's link map, drops the module and begins a new generation. */
void rk_module_forget(void *link_map);

#pragma GCC visibility pop
