/* Entering and leaving a hook, which is a function that the agent puts in the place of one of the
 * program's. The first hook that is entered sets the agent up. Nothing here changes errno. */
#pragma once

#include "agents/heap/tracking/tracker.h"

#pragma GCC visibility push(hidden)

#define RK_EXPORT __attribute__((visibility("default")))

/** Finds the real functions and the recorder, unless that is done. Other libraries' constructors
 * run before the agent's, so any hook may be the first to need them. */
void rk_hook_start_once(void);

/** Where a hook is on the stack, whatever the size of its frame. With the offset, this takes no
 * instruction where the frame record comes first. */
RK_HOT uint64_t rk_hook_position(RkHookFrame frame)
{
    return rk_arch_caller_sp(frame) - UINT64_C(8) * RK_ABI_FRAME_POINTER_SLOT;
}

/** The slow path of rk_hook_enter(). */
bool rk_hook_enter_slow(uint64_t position);

/** Returns whether this call is to be recorded, in which case rk_hook_leave() must follow. Either
 * way, the real allocator can be called afterwards. */
RK_HOT bool rk_hook_enter(void)
{
    if (RK_UNLIKELY(rk_thread.mode != RK_THREAD_IN_PROGRAM))
        return rk_hook_enter_slow(rk_hook_position(RK_HOOK_FRAME));
    rk_thread.hook_position = rk_hook_position(RK_HOOK_FRAME);
    rk_thread_set_mode(RK_THREAD_IN_ALLOCATOR);
    return true;
}

/** Counts a free, which the real allocator may then make. */
RK_HOT void rk_hook_free_block(const void *block)
{
    rk_tracker_free_block(block);
    rk_thread_set_mode(RK_THREAD_IN_ALLOCATOR);
}

RK_HOT void rk_hook_leave(void)
{
    rk_thread_set_mode(RK_THREAD_IN_PROGRAM);
}

/** Records the block from a call that may throw or run the program's new_handler, and so cannot be
 * made between rk_hook_enter() and rk_hook_leave(). `newest_before` is what the thread's newest
 * block was before the call. */
void rk_hook_add_new_block(const void *block, size_t size, const void *newest_before,
                           RkHookFrame frame);

/* The bodies of hooks, where `call` calls the real function. They are macros because they need the
 * hook's own frame. */
#define RK_ALLOCATE(call, size)                        \
    if (!rk_hook_enter())                              \
        return call;                                   \
    void *result = call;                               \
    rk_tracker_add_block(result, size, RK_HOOK_FRAME); \
    rk_hook_leave();                                   \
    return result

/* Some programs allocate only by resizing NULL, which the quicker path serves as well. */
#define RK_RESIZE(call, block, size)                                  \
    if (!(block)) {                                                   \
        RK_ALLOCATE(call, size);                                      \
    }                                                                 \
    if (!rk_hook_enter())                                             \
        return call;                                                  \
    RkLiveBlock old = rk_tracker_take_block((uintptr_t)(block));      \
    void *result = call;                                              \
    rk_tracker_resize_block(block, old, result, size, RK_HOOK_FRAME); \
    rk_hook_leave();                                                  \
    return result

#pragma GCC visibility pop
