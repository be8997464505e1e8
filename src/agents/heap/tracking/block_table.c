#include "agents/heap/tracking/block_table.h"

#include "agents/heap/runtime/private_memory.h"

unsigned rk_block_table_granule_bits = 4;
bool rk_block_table_has_ignored;
static RkBlockRegion *ignored[RK_REGION_BUCKETS];

typedef void *Allocate(size_t size);

static RkBlockRegion *find_or_add_region(RkBlockRegion **regions, Allocate *allocate,
                                         uint64_t number)
{
    RkBlockRegion **bucket = &regions[number % RK_REGION_BUCKETS];
    for (RkBlockRegion *region = *bucket; region; region = region->next)
        if (region->number == number)
            return region;
    RkBlockRegion *region = allocate(sizeof *region);
    if (region) {
        region->number = number;
        region->next = *bucket;
        __atomic_store_n(bucket, region, __ATOMIC_RELEASE);
    }
    return region;
}

static RkBlockEntry *create(RkBlockRegion **regions, Allocate *allocate, uint64_t address)
{
    uint64_t key = rk_block_table_key(address);
    if (!rk_lock(&rk_agent.block_table_lock))
        return NULL;
    RkBlockRegion *region = find_or_add_region(regions, allocate, key >> RK_REGION_BITS);
    RkBlockEntry **leaf = region ? &region->leaves[(key >> RK_LEAF_BITS) % RK_LEAF_LENGTH] : NULL;
    if (leaf && !*leaf)
        __atomic_store_n(leaf, allocate(RK_LEAF_LENGTH * sizeof **leaf), __ATOMIC_RELEASE);
    rk_unlock(&rk_agent.block_table_lock);
    return rk_block_table_find_in(regions, address);
}

RkBlockEntry *rk_block_table_create(uint64_t address)
{
    return create(rk_wiped.regions, rk_private_new_wiped, address);
}

void rk_block_table_mark_ignored(uint64_t address)
{
    RkBlockEntry *entry = rk_block_table_find_in(ignored, address);
    if (!entry)
        entry = create(ignored, rk_private_new, address);
    if (entry)
        *entry = true;
    if (!__atomic_load_n(&rk_block_table_has_ignored, __ATOMIC_RELAXED))
        __atomic_store_n(&rk_block_table_has_ignored, true, __ATOMIC_RELAXED);
}

bool rk_block_table_unmark_ignored(uint64_t address)
{
    RkBlockEntry *entry = rk_block_table_find_in(ignored, address);
    bool was_marked = entry && *entry;
    if (was_marked)
        *entry = false;
    return was_marked;
}

bool rk_block_table_put_huge_size(uint64_t address, int64_t size)
{
    RkBlockEntry *entry = rk_block_table_create(address + 1);
    if (entry)
        rk_block_entry_set(entry, (uint64_t)size);
    return entry;
}

int64_t rk_block_table_huge_size(uint64_t address)
{
    const RkBlockEntry *entry = rk_block_table_find(address + 1);
    return entry ? (int64_t)__atomic_load_n(entry, __ATOMIC_RELAXED) : 0;
}

RkLiveBlock rk_block_table_peek(uint64_t address)
{
    const RkBlockEntry *found = address % 8 || rk_untagged(address) >> RK_ADDRESS_BITS
                                    ? NULL
                                    : rk_block_table_find(address);
    RkBlockEntry entry = found ? __atomic_load_n(found, __ATOMIC_RELAXED) : 0;
    return (entry & 1) == (address >> 4 & 1) ? rk_block_table_block(entry, address)
                                             : (RkLiveBlock){0};
}
