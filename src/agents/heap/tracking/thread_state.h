/* What the agent keeps for each thread. A new thread takes over the state of one that has ended, so
 * there are about as many states as there were threads at one time. */
#pragma once

#include "agents/heap/stacks/stack_cache.h"
#include "agents/heap/tracking/peak_quota.h"
#include "agents/heap/tracking/snapshot_timer.h"

#pragma GCC visibility push(hidden)

typedef struct RkThreadState {
    RkStackCache stack_cache;
    uint64_t generation; /* The process's, when the caches were last valid. */
    RkSnapshotTimer timer;
    int32_t tid; /* 0 if no other thread may take the state over. */
    RkSiteTree tree;
    RkUnwinder unwinder;
    /* If this is not the process's, a fork has inherited the state. */
    const RkProcessRecord *record;
    struct RkThreadState *next;
    RkPeakQuota quota;
} RkThreadState;

typedef enum {
    RK_THREAD_NEW, /* It has not entered a hook yet. */
    RK_THREAD_IN_PROGRAM,
    RK_THREAD_IN_ALLOCATOR, /* In the real allocator, whose own calls are not the program's. */
    RK_THREAD_IN_AGENT,     /* In the agent, so another call can only come from a signal handler. */
} RkThreadMode;

typedef struct {
    RkThreadState *state;
    const void *newest_block; /* The block that its last call allocated, or NULL. */
    uint64_t hook_position;   /* Of the hook that set the mode. */
    RkThreadMode mode;
} RkThreadLocal;

/* Initial-exec, because dynamic TLS calls malloc on first access. */
extern _Thread_local RkThreadLocal rk_thread __attribute__((tls_model("initial-exec")));

RK_HOT void rk_thread_set_mode(RkThreadMode mode)
{
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    rk_thread.mode = mode;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

RK_HOT bool rk_thread_state_is_valid(const RkThreadState *state)
{
    return state->generation == __atomic_load_n(&rk_wiped.generation, __ATOMIC_RELAXED);
}

/** The slow path of rk_thread_state_before_change(). */
RkThreadState *rk_thread_state_prepare(bool may_attach);

/** Returns the calling thread's state, or NULL if nothing can be recorded. Call it before each
 * change, with the bytes that will be allocated and freed, since snapshots are taken here.
 *
 * A change to a block that is already known must not attach. The process can then lack a record
 * only if it was forked in the middle of this hook, and the block is its parent's. */
RK_HOT RkThreadState *rk_thread_state_before_change(int64_t bytes, bool may_attach)
{
    RkThreadState *state = rk_thread.state;
    if (RK_UNLIKELY(!rk_thread_state_is_valid(state))) {
        state = rk_thread_state_prepare(may_attach);
        if (!state)
            return NULL;
    }
    rk_snapshot_timer_advance(&state->timer, bytes);
    return state;
}

#pragma GCC visibility pop
