#include "agents/heap/blocks.h"

#include "agents/heap/lifecycle.h"

bool rk_enter_otherwise(const void *frame)
{
    RkThreadMode mode = rk_thread.mode;
    /* The allocator's own calls come from further down the stack. */
    bool has_jumped_out = mode == RK_THREAD_IN_ALLOCATOR && frame >= rk_thread.hook_frame;
    if ((has_jumped_out || mode == RK_THREAD_IN_AGENT) && rk_agent.record)
        __atomic_fetch_add(&rk_state()->missed_in_handlers, 1, __ATOMIC_RELAXED);
    if (mode != RK_THREAD_NEW && !has_jumped_out)
        return false;
    rk_thread.hook_frame = frame;
    rk_set_mode(RK_THREAD_IN_ALLOCATOR);
    rk_start_once();
    return true;
}

static __attribute__((noinline)) RkCell *find_cell_by_walking(RkLane *lane, const uint64_t *frame)
{
    uint32_t id = rk_sites_cell(&lane->sites, rk_walk_stack(&lane->walker, &lane->sites, frame));
    RkCell *cell = id ? rk_record_at(RK_CELLS, id) : NULL;
    if (cell)
        rk_memo_offer(&lane->memo, &lane->walker, frame, cell);
    return cell;
}

RK_HOT RkCell *find_cell(RkLane *lane, const uint64_t *frame)
{
    RkCell *cell = rk_memo_find(&lane->memo, frame);
    return RK_LIKELY(cell) ? cell : find_cell_by_walking(lane, frame);
}

RK_HOT bool counts(const RkCell *cell)
{
    return RK_LIKELY(cell && !cell->is_ignored);
}

static __attribute__((noinline)) void account_unseen_free(RkBlock block)
{
    rk_account((RkChange){.from = block.cell, .freed = block.size});
}

/* Returns whether the block counts. */
RK_HOT bool admit(const void *address, RkBlock block)
{
    RkBlock stale = {0};
    bool is_kept = block.cell && rk_shadow_put((uintptr_t)address, block, &stale);
    if (RK_UNLIKELY(stale.cell) && counts(stale.cell))
        account_unseen_free(stale);
    if (RK_UNLIKELY(!is_kept))
        __atomic_fetch_add(&rk_state()->missed_for_memory, 1, __ATOMIC_RELAXED);
    rk_thread.newest_block = address;
    return is_kept && counts(block.cell);
}

void rk_note_allocation(const void *block, size_t size, const uint64_t *frame)
{
    if (RK_UNLIKELY(!block))
        return;
    rk_set_mode(RK_THREAD_IN_AGENT);
    RkLane *lane = rk_lane_for_change((int64_t)size);
    if (RK_UNLIKELY(!lane))
        return;
    RkCell *cell = find_cell(lane, frame);
    if (admit(block, (RkBlock){cell, (int64_t)size}))
        rk_account((RkChange){.to = cell, .allocated = (int64_t)size});
}

void rk_note_free(const void *block)
{
    RkBlock old = rk_shadow_take((uintptr_t)block);
    if (!counts(old.cell))
        return;
    rk_set_mode(RK_THREAD_IN_AGENT);
    bool was_temporary = block == rk_thread.newest_block;
    rk_thread.newest_block = NULL;
    rk_lane_for_change(old.size);
    rk_account((RkChange){.from = old.cell, .freed = old.size, .was_temporary = was_temporary});
    rk_set_mode(RK_THREAD_IN_ALLOCATOR);
}

void rk_note_resize(const void *old_block, RkBlock old, const void *block, size_t size,
                    const uint64_t *frame)
{
    rk_set_mode(RK_THREAD_IN_AGENT);
    if (!block && (size || !old.cell)) {
        if (old.cell)
            rk_shadow_put((uintptr_t)old_block, old, &(RkBlock){0});
        return;
    }
    RkChange change = {0};
    if (counts(old.cell))
        change = (RkChange){old.cell, old.size, old_block == rk_thread.newest_block};
    rk_thread.newest_block = NULL;
    RkLane *lane = rk_lane_for_change(change.freed + (int64_t)size);
    /* What was ignored stays so, as in Massif. */
    RkCell *cell = !lane || !block            ? NULL
                   : old.cell && !change.from ? old.cell
                                              : find_cell(lane, frame);
    if (lane && block && admit(block, (RkBlock){cell, (int64_t)size})) {
        change.to = cell;
        change.allocated = (int64_t)size;
    }
    if (change.from || change.to)
        rk_account(change);
}
