#include "agents/heap/tracking/tracker.h"
#include "agents/heap/runtime/shared_table.h"

/* The block table needs every site to be aligned to 64 bytes. */
_Alignas(64) RkSiteStats rk_inherited_ignored_site = {.is_ignored = true};

RK_HOT RkSiteStats *site_of(RkThreadState *state, uint32_t node, RkHookFrame frame)
{
    uint32_t id = rk_site_tree_site(&state->tree, node);
    RkSiteStats *site = id ? rk_shared_table_at(RK_TABLE_SITES, id) : NULL;
    if (site)
        rk_stack_cache_offer(&state->stack_cache, &state->unwinder, frame, site);
    return site;
}

typedef struct {
    RkHookFrame frame;
    uint32_t node; /* 0 if that is new too. */
    RkSiteStats *site;
} NewStack;

static void add_stack(void *data)
{
    NewStack *stack = data;
    RkThreadState *state = rk_thread.state;
    if (!rk_agent_is_attached())
        return;
    if (!stack->node)
        stack->node = rk_unwinder_find_node(&state->unwinder, &state->tree, stack->frame);
    stack->site = site_of(state, stack->node, stack->frame);
}

static __attribute__((noinline)) RkSiteStats *find_new_site(RkHookFrame frame, uint32_t node)
{
    NewStack stack = {.frame = frame, .node = node};
    rk_agent_stack_run(add_stack, &stack);
    return stack.site;
}

/* For a stack that the cache has just missed. */
RK_HOT RkSiteStats *find_site_by_unwinding(RkThreadState *state, RkHookFrame frame)
{
    uint32_t node = rk_unwinder_find_near_node(&state->unwinder, &state->tree, frame);
    if (RK_UNLIKELY(!node))
        node = rk_unwinder_find_node(&state->unwinder, &state->tree, frame);
    RkSiteStats *site = site_of(state, node, frame);
    return RK_LIKELY(site) ? site : find_new_site(frame, node);
}

RK_HOT RkSiteStats *find_site(RkThreadState *state, RkHookFrame frame)
{
    RkSiteStats *site = rk_stack_cache_find(&state->stack_cache, frame);
    return RK_LIKELY(site) ? site : find_site_by_unwinding(state, frame);
}

static __attribute__((noinline)) void count_unseen_free(RkLiveBlock block)
{
    rk_peak_quota_apply((RkHeapChange){.from = block.site, .freed = block.size});
}

/* Stores the block in the table. Returns whether it is to be counted. */
RK_HOT bool remember_block(const void *address, RkLiveBlock block)
{
    RkLiveBlock stale = {0};
    bool is_kept = block.site && rk_block_table_put((uintptr_t)address, block, &stale);
    if (RK_UNLIKELY(stale.site) && rk_tracker_is_counted(stale.site))
        count_unseen_free(stale);
    if (RK_UNLIKELY(!is_kept))
        __atomic_fetch_add(&rk_agent_state()->missed_for_memory, 1, __ATOMIC_RELAXED);
    rk_thread.newest_block = address;
    if (is_kept && RK_UNLIKELY(block.site->is_ignored)) {
        rk_block_table_mark_ignored((uintptr_t)address);
        return false;
    }
    return is_kept;
}

/* Whether a change needs nothing but to be counted. Most do, and the functions for them hand all
 * other cases on before they have changed anything. So they keep no values across a call. */
RK_HOT bool is_routine(const RkThreadState *state)
{
    return rk_thread_state_is_valid(state) && !rk_snapshot_timer_is_due(&state->timer);
}

static __attribute__((noinline)) void add_at_site(const void *block, size_t size, RkSiteStats *site)
{
    if (remember_block(block, (RkLiveBlock){.site = site, .size = (int64_t)size}))
        rk_peak_quota_apply((RkHeapChange){.to = site, .allocated = (int64_t)size});
}

static __attribute__((noinline)) void add_by_unwinding(const void *block, size_t size,
                                                       RkHookFrame frame)
{
    add_at_site(block, size, find_site_by_unwinding(rk_thread.state, frame));
}

static __attribute__((noinline)) void add_any_block(const void *block, size_t size,
                                                    RkHookFrame frame)
{
    RkThreadState *state = rk_thread_state_before_change((int64_t)size, true);
    if (state)
        add_at_site(block, size, find_site(state, frame));
}

void rk_tracker_add_block(const void *block, size_t size, RkHookFrame frame)
{
    if (RK_UNLIKELY(!block))
        return;
    rk_thread_set_mode(RK_THREAD_IN_AGENT);
    RkThreadState *state = rk_thread.state;
    RkBlockEntry *entry = rk_block_table_find((uintptr_t)block);
    if (RK_UNLIKELY(!is_routine(state) || !entry || *entry || size >= RK_HUGE_SIZE)) {
        add_any_block(block, size, frame);
        return;
    }
    state->timer.bytes_until_check -= (int64_t)size;
    RkSiteStats *site = rk_stack_cache_find(&state->stack_cache, frame);
    if (RK_UNLIKELY(!site)) {
        add_by_unwinding(block, size, frame);
    } else if (RK_UNLIKELY(site->is_ignored)) {
        add_at_site(block, size, site);
    } else {
        rk_block_entry_set(
            entry, rk_block_table_entry((uintptr_t)block,
                                        (RkLiveBlock){.site = site, .size = (int64_t)size}));
        rk_thread.newest_block = block;
        rk_peak_quota_apply((RkHeapChange){.to = site, .allocated = (int64_t)size});
    }
}

RK_HOT void count_free(const void *block, RkLiveBlock old)
{
    bool was_temporary = block == rk_thread.newest_block;
    rk_thread.newest_block = NULL;
    rk_peak_quota_apply(
        (RkHeapChange){.from = old.site, .freed = old.size, .was_temporary = was_temporary});
}

static __attribute__((noinline)) void free_any_block(const void *block)
{
    RkLiveBlock old = rk_tracker_take_block((uintptr_t)block);
    if (!rk_tracker_is_counted(old.site))
        return;
    rk_thread_state_before_change(old.size, false);
    count_free(block, old);
}

void rk_tracker_free_block(const void *block)
{
    if (!block)
        return;
    rk_thread_set_mode(RK_THREAD_IN_AGENT);
    RkThreadState *state = rk_thread.state;
    RkBlockEntry *entry = rk_block_table_find((uintptr_t)block);
    RkLiveBlock old = rk_block_table_unpack(entry ? *entry : 0);
    if (RK_UNLIKELY(!is_routine(state) || old.size == RK_HUGE_SIZE ||
                    !rk_tracker_is_counted(old.site))) {
        free_any_block(block);
        return;
    }
    rk_block_entry_set(entry, 0);
    state->timer.bytes_until_check -= old.size;
    count_free(block, old);
}

void rk_tracker_resize_block(const void *old_block, RkLiveBlock old, const void *block, size_t size,
                             RkHookFrame frame)
{
    rk_thread_set_mode(RK_THREAD_IN_AGENT);
    bool has_failed = !block && (size || !old.site);
    if (has_failed) {
        /* Put the old block back. */
        if (old.site && old.site->is_ignored)
            rk_block_table_mark_ignored((uintptr_t)old_block);
        if (old.site && old.site != &rk_inherited_ignored_site)
            rk_block_table_put((uintptr_t)old_block, old, &(RkLiveBlock){0});
        return;
    }
    RkHeapChange change = {0};
    if (rk_tracker_is_counted(old.site))
        change = (RkHeapChange){.from = old.site,
                                .freed = old.size,
                                .was_temporary = old_block == rk_thread.newest_block};
    rk_thread.newest_block = NULL;
    RkThreadState *state =
        rk_thread_state_before_change(change.freed + (int64_t)size, !change.from);
    if (state && block) {
        bool was_ignored = old.site && !change.from;
        RkLiveBlock resized = {.site = was_ignored ? old.site : find_site(state, frame),
                               .size = (int64_t)size};
        /* As in Massif, an ignored block stays ignored, and a resize by an ignored function leaves
         * a counted block its size and site. */
        if (RK_UNLIKELY(resized.site && resized.site->is_ignored) && change.from) {
            if (remember_block(block, old))
                return;
        } else if (remember_block(block, resized)) {
            change.to = resized.site;
            change.allocated = resized.size;
        }
    }
    if (change.from || change.to)
        rk_peak_quota_apply(change);
}
