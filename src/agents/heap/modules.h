/* The loaded objects that stacks pass through, and the unwind rules of their code. */
#pragma once

#include "agents/heap/agent.h"
#include "unwind/cfi.h"

#include <link.h>

#pragma GCC visibility push(hidden)

typedef struct RkLoadedModule {
    const struct link_map *map; /* NULL once it is unloaded. */
    uint64_t bias;
    const ElfW(Phdr) * segments;
    size_t segment_count;
    RkCfi cfi;   /* With addresses as loaded. */
    uint32_t id; /* In RK_MODULES, or RK_IN_AGENT. */
    RkModuleRole role;
    struct RkLoadedModule *next;
} RkLoadedModule;

/** Advances when a module is unloaded: whatever was known by address is then void. Never 0. */
extern uint32_t rk_code_generation;

/** The module at `address`, which is reported to the recorder if it is new; or NULL. It takes none
 * of the loader's locks. */
const RkLoadedModule *rk_module_at(uint64_t address);

/** The loader frees an object's link map after unmapping it, and before it loads another. */
void rk_loader_frees(const void *block);

#pragma GCC visibility pop
