/* The size and site of each live block, in shadow memory: a table of two levels that is indexed by
 * address. Blocks that are neighbours share a cache line here too, which in a hash table they would
 * not, and the program's blocks need no header.
 *
 * Only the thread that holds a block changes its entry, so no lock is needed: whatever hands the
 * block or its address to another thread, in the program or the allocator, orders the entry too. */
#pragma once

#include "agents/heap/runtime/agent.h"

#pragma GCC visibility push(hidden)

enum {
    RK_LEAF_BITS = 9,
    RK_REGION_BITS = 2 * RK_LEAF_BITS,
    RK_LEAF_LENGTH = 1 << RK_LEAF_BITS,
};

/** A NULL site means that there is no block. */
typedef struct {
    RkSiteStats *site;
    int64_t size;
} RkLiveBlock;

/* One block, from the top bits down: its size, its site's address without the six low zeros, and
 * bit 4 of its own address, which the key may lack. A size that does not fit is stored in the entry
 * for the block's address + 1, where no block can start. */
typedef uint64_t RkBlockEntry;

enum {
    RK_SIZE_SHIFT = RK_ADDRESS_BITS - 5,
    RK_HUGE_SIZE = (1 << (64 - RK_SIZE_SHIFT)) - 1,
};

/** The store is atomic for the sake of rk_block_table_peek(). */
/* NOLINTNEXTLINE(readability-non-const-parameter): the builtin writes through it. */
RK_HOT void rk_block_entry_set(RkBlockEntry *entry, RkBlockEntry value)
{
    __atomic_store_n(entry, value, __ATOMIC_RELAXED);
}

typedef struct RkBlockRegion {
    uint64_t number;
    struct RkBlockRegion *next;
    RkBlockEntry *leaves[RK_LEAF_LENGTH];
} RkBlockRegion;

/** No two blocks start closer than 2 to this power, unless one is not aligned to 16 bytes. */
extern unsigned rk_block_table_granule_bits;

/** The address's low four bits go to the top, so that the rare blocks which are not aligned to 16
 * bytes get regions of their own. */
RK_HOT uint64_t rk_block_table_key(uint64_t address)
{
    return rk_untagged(address) >> rk_block_table_granule_bits | address << 60;
}

/** The entry for an address, or NULL if there has never been a block near it. */
RK_HOT RkBlockEntry *rk_block_table_find_in(RkBlockRegion *const *regions, uint64_t address)
{
    uint64_t key = rk_block_table_key(address);
    uint64_t number = key >> RK_REGION_BITS;
    const RkBlockRegion *region =
        __atomic_load_n(&regions[number % RK_REGION_BUCKETS], __ATOMIC_ACQUIRE);
    while (RK_LIKELY(region) && RK_UNLIKELY(region->number != number))
        region = region->next;
    if (RK_UNLIKELY(!region))
        return NULL;
    RkBlockEntry *leaf =
        __atomic_load_n(&region->leaves[(key >> RK_LEAF_BITS) % RK_LEAF_LENGTH], __ATOMIC_ACQUIRE);
    return RK_LIKELY(leaf) ? &leaf[key % RK_LEAF_LENGTH] : NULL;
}

RK_HOT RkBlockEntry *rk_block_table_find(uint64_t address)
{
    return rk_block_table_find_in(rk_wiped.regions, address);
}

/** Like rk_block_table_find(), but it allocates what is missing. NULL for lack of memory. */
RkBlockEntry *rk_block_table_create(uint64_t address);

bool rk_block_table_put_huge_size(uint64_t address, int64_t size);
int64_t rk_block_table_huge_size(uint64_t address);

/** The block in `entry`, with a size of at most RK_HUGE_SIZE. */
RK_HOT RkLiveBlock rk_block_table_unpack(RkBlockEntry entry)
{
    return (RkLiveBlock){.site =
                             (RkSiteStats *)((entry & ((UINT64_C(1) << RK_SIZE_SHIFT) - 2)) << 5),
                         .size = (int64_t)(entry >> RK_SIZE_SHIFT)};
}

/** The block in `entry`, which rk_block_table_find() gave for `address`. */
RK_HOT RkLiveBlock rk_block_table_block(RkBlockEntry entry, uint64_t address)
{
    RkLiveBlock block = rk_block_table_unpack(entry);
    if (RK_UNLIKELY(block.size == RK_HUGE_SIZE))
        block.size = rk_block_table_huge_size((address & ~UINT64_C(16)) | (entry & 1) << 4);
    return block;
}

/** The entry for a block whose size is at most RK_HUGE_SIZE. */
RK_HOT RkBlockEntry rk_block_table_entry(uint64_t address, RkLiveBlock block)
{
    return (uint64_t)block.size << RK_SIZE_SHIFT | (uintptr_t)block.site >> 5 | (address >> 4 & 1);
}

/** Removes and returns the block at `address`. */
RK_HOT RkLiveBlock rk_block_table_take(uint64_t address)
{
    RkBlockEntry *entry = rk_block_table_find(address);
    if (RK_UNLIKELY(!entry || !*entry))
        return (RkLiveBlock){0};
    RkLiveBlock block = rk_block_table_block(*entry, address);
    rk_block_entry_set(entry, 0);
    return block;
}

/** Stores a block, or fails for lack of memory. If another was still stored at that address, it was
 * freed without a hook, and is returned in `*stale`. */
RK_HOT bool rk_block_table_put(uint64_t address, RkLiveBlock block, RkLiveBlock *stale)
{
    RkBlockEntry *entry = rk_block_table_find(address);
    if (RK_UNLIKELY(!entry)) {
        entry = rk_block_table_create(address);
        if (!entry)
            return false;
    }
    if (RK_UNLIKELY(*entry))
        *stale = rk_block_table_block(*entry, address);
    if (RK_UNLIKELY(block.size >= RK_HUGE_SIZE)) {
        rk_block_entry_set(entry, 0);
        if (!rk_block_table_put_huge_size(address, block.size))
            return false;
        block.size = RK_HUGE_SIZE;
    }
    rk_block_entry_set(entry, rk_block_table_entry(address, block));
    return true;
}

/* Ignored blocks are also marked in a table that a forked child inherits, so that they stay ignored
 * when it resizes them. */
extern bool rk_block_table_has_ignored;
void rk_block_table_mark_ignored(uint64_t address);
/** Returns whether there was a mark. */
bool rk_block_table_unmark_ignored(uint64_t address);

/** The block that starts exactly at `address`, which may be any number. It stays in the table, and
 * may be another thread's. That thread may have just added its site, so hold `rk_agent.tables_lock`
 * to read that. */
RkLiveBlock rk_block_table_peek(uint64_t address);

#pragma GCC visibility pop
