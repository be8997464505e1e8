/* The global state of the agent in one process. A process is "attached" once it has a record of its
 * own in the shared file.
 *
 * In the child of a fork, however that was made, the kernel zeroes `rk_wiped` and the block table
 * (MADV_WIPEONFORK). So the child is not attached, and knows none of the blocks that it inherits.
 * Its first allocation clears `rk_agent` and attaches it. `rk_agent` must stay valid until then,
 * because a signal handler may fork in the middle of a hook, which then runs on in the child. */
#pragma once

#include "agents/common/system.h"
#include "agents/heap/protocol/records.h"
#include "agents/heap/runtime/agent_stack.h"
#include "agents/heap/runtime/lock.h"

#pragma GCC visibility push(hidden)

enum {
    RK_REGION_BUCKETS = 1024,
    RK_LINK_MAP_BITS = 1 << 14,
};

typedef struct {
    /* Changes when a module is unloaded, which invalidates all that was cached by address. It is 0
     * until the process is attached. */
    _Alignas(RK_MAX_PAGE_SIZE) uint64_t generation;
    uint32_t attach_lock;
    bool cannot_attach;
    /* Saved at the fork, since a child of vfork may be the one that attaches this process. */
    int32_t forked_pid;
    int64_t forked_ns; /* The time of the fork, which may be long before attaching. */
    struct RkBlockRegion *regions[RK_REGION_BUCKETS]; /* See tracking/block_table.h. */
    uint64_t link_maps[RK_LINK_MAP_BITS / 64];        /* See stacks/modules.h. */
    char end[];                                       /* Only padding follows. */
} RkWipedOnFork;

/** The memory that small blocks are taken from; see private_memory.c. */
typedef struct {
    char *spare;
    size_t spare_size;
    size_t total_size;
} RkPool;

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): it keeps cache lines apart. */
typedef struct {
    RkProcessRecord *record; /* An ancestor's or NULL, until the process is attached. */
    RkChunkedArray tables[RK_SHARED_TABLE_COUNT];

    /* The quotas that are granted, and their sum. Both are under the record's lock; see
     * tracking/peak_quota.h. */
    _Alignas(64) struct RkPeakQuota *quotas;
    int64_t granted_bytes;

    /* Each lock guards the fields after it. Locks must be taken in the order in which they stand
     * here, and after the record's. */
    _Alignas(64) uint32_t thread_states_lock;
    struct RkThreadState *thread_states; /* A circular list. */
    uint32_t request_lock;

    uint32_t modules_lock;
    struct RkLoadedModule *modules;

    uint32_t block_table_lock;

    uint32_t tables_lock;
    uint32_t last_ids[RK_SHARED_TABLE_COUNT]; /* The record's copies are not trusted. */
    uint64_t checksum;                        /* Of the tables; see shared_table.c. */
    uint32_t recursive_nodes;                 /* See stacks/site_tree.c. */
    char *last_mapping;
    uint64_t last_mapping_offset;

    uint32_t memory_lock;
    RkPool inherited_pool;
    RkPool wiped_pool;
} RkAgent;

extern RkWipedOnFork rk_wiped;
extern RkAgent rk_agent;

/** NULL if the shared file could not be opened. A forked child inherits it. */
extern RkSharedSession *rk_session;

static inline bool rk_agent_is_attached(void)
{
    return __atomic_load_n(&rk_wiped.generation, __ATOMIC_ACQUIRE);
}

/** Notes that the program has ended. One thread may exit while another starts an exec. */
void rk_agent_end_phase(RkProcessPhase phase);

/** Sets a generation that neither this process nor its ancestors have had. */
void rk_agent_begin_generation(void);

/** Whether the calling process is attached, and is not a child of vfork that sees its parent's
 * record. */
bool rk_agent_owns_record(void);

static inline RkProcessState *rk_agent_state(void)
{
    return &rk_agent.record->state;
}

static inline void rk_agent_report_damage(void)
{
    __atomic_store_n(&rk_session->is_damaged, true, __ATOMIC_RELAXED);
}

static inline bool rk_agent_cannot_attach(void)
{
    return __atomic_load_n(&rk_wiped.cannot_attach, __ATOMIC_RELAXED);
}

/** Counts memory as the agent's, which the recorder subtracts from the resident size. */
static inline void rk_agent_count_own_bytes(int64_t bytes)
{
    __atomic_fetch_add(&rk_agent_state()->agent_bytes, bytes, __ATOMIC_RELAXED);
}

#pragma GCC visibility pop
