/* Recording allocations and frees: what the hooks call around the real allocator. Nothing here
 * changes errno. `frame` is always the hook's own frame.
 *
 * A block must be removed before the real allocator frees it, and added after that has allocated
 * it, since another thread may get the same address in between. */
#pragma once

#include "agents/heap/tracking/block_table.h"
#include "agents/heap/tracking/thread_state.h"

#pragma GCC visibility push(hidden)

/** Stands for the site of an ignored block that a forked child has inherited. */
extern RkSiteStats rk_inherited_ignored_site;

RK_HOT bool rk_tracker_is_counted(const RkSiteStats *site)
{
    return RK_LIKELY(site && !site->is_ignored);
}

/** Removes a block from the table and returns it, without counting a free. Call it before a
 * resize. */
RK_HOT RkLiveBlock rk_tracker_take_block(uint64_t address)
{
    RkLiveBlock block = rk_block_table_take(address);
    if (!rk_tracker_is_counted(block.site) &&
        __atomic_load_n(&rk_block_table_has_ignored, __ATOMIC_RELAXED) &&
        rk_block_table_unmark_ignored(address) && !block.site)
        block.site = &rk_inherited_ignored_site;
    return block;
}

/** Counts an allocation. Does nothing for NULL. */
void rk_tracker_add_block(const void *block, size_t size, RkHookFrame frame);

/** Counts a free. Does nothing for a block that is not known. */
void rk_tracker_free_block(const void *block);

/** Counts a resize. `old` came from rk_tracker_take_block() before the real call. If `block` is
 * NULL, the old block was freed if `size` is 0, and otherwise stays as it was. */
void rk_tracker_resize_block(const void *old_block, RkLiveBlock old, const void *block, size_t size,
                             RkHookFrame frame);

#pragma GCC visibility pop
