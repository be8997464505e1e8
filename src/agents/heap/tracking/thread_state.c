#include "agents/heap/tracking/thread_state.h"

#include "agents/heap/runtime/private_memory.h"
#include "agents/heap/runtime/process_record.h"

#include <errno.h>
#include <string.h>

enum {
    STATES_TO_TRY = 4
};

static RkThreadState no_state = {.generation = UINT64_MAX};

_Thread_local RkThreadLocal rk_thread = {.state = &no_state};

static bool has_thread_ended(const RkThreadState *state)
{
    if (!state->tid || rk_syscall(SYS_tgkill, rk_agent_state()->pid, state->tid, 0) != -ESRCH)
        return false;
    /* Its exit has released what it wrote to the state, but the kernel's answer acquires nothing.
     */
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    return true;
}

/* Each new thread searches a few states further along the circular list. */
static RkThreadState *find_unused_state(void)
{
    for (unsigned i = 0; rk_agent.thread_states && i < STATES_TO_TRY; i++) {
        rk_agent.thread_states = rk_agent.thread_states->next;
        if (has_thread_ended(rk_agent.thread_states))
            return rk_agent.thread_states;
    }
    return NULL;
}

static RkThreadState *add_state(void)
{
    RkThreadState *state = rk_private_new(sizeof *state);
    if (!state)
        return NULL;
    state->record = rk_agent.record;
    state->tree.quota = &state->quota;
    RkThreadState *before = rk_agent.thread_states ? rk_agent.thread_states : state;
    state->next = before->next;
    before->next = state;
    rk_agent.thread_states = state;
    return state;
}

static RkThreadState *take_state(void)
{
    rk_lock(&rk_agent.thread_states_lock);
    RkThreadState *state = find_unused_state();
    if (!state)
        state = add_state();
    /* A child of vfork takes the state on behalf of its parent's thread, whose id it does not
     * know. */
    if (state)
        state->tid = rk_agent_owns_record() ? (int32_t)rk_syscall(SYS_gettid) : 0;
    rk_unlock(&rk_agent.thread_states_lock);
    return state;
}

static RkThreadState *begin_thread(void)
{
    RkThreadState *state = take_state();
    if (!state || !rk_stack_cache_reset(&state->stack_cache) ||
        !rk_site_tree_begin_thread(&state->tree, state->tid)) {
        __atomic_fetch_add(&rk_agent_state()->missed_for_memory, 1, __ATOMIC_RELAXED);
        return NULL;
    }
    memset(state->unwinder.cache.readable_pages, 0, sizeof state->unwinder.cache.readable_pages);
    rk_thread.newest_block = NULL;
    rk_thread.state = state;
    return state;
}

static void prepare(void *result)
{
    if (!rk_process_record_attach())
        return;
    RkThreadState *state = rk_thread.state;
    if (state->record != rk_agent.record)
        state = begin_thread();
    if (!state)
        return;
    uint64_t generation = __atomic_load_n(&rk_wiped.generation, __ATOMIC_RELAXED);
    if (state->generation != generation) {
        rk_hash_map_clear(&state->unwinder.cache.index);
        rk_hash_map_clear(&state->unwinder.cache.guesses);
    }
    rk_stack_cache_reset(&state->stack_cache);
    state->unwinder.last.count = 0;
    state->generation = generation;
    *(RkThreadState **)result = state;
}

RkThreadState *rk_thread_state_prepare(bool may_attach)
{
    RkThreadState *state = NULL;
    if (may_attach ? !rk_agent_cannot_attach() : rk_agent_is_attached())
        rk_agent_stack_run(prepare, &state);
    return state;
}
