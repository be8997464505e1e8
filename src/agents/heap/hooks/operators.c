/* Hooks for C++'s operators new and delete, in all their forms.
 *
 * The C++ runtime's operators only call malloc, but with a rounded size. Those of an allocator
 * library do not call malloc at all. A real operator new is always called after rk_hook_leave(),
 * since it may throw or run the program's new_handler. */
#include "agents/heap/hooks/hook.h"
#include "agents/heap/hooks/real_allocator.h"

#include <stdlib.h>

static __attribute__((noinline)) void *call_real_new(RkOperatorForm form, size_t size,
                                                     size_t second, size_t third, RkHookFrame frame)
{
    if (!rk_real_allocator.operators[form])
        abort();
    const void *newest_before = rk_thread.newest_block;
    void *block = rk_real_allocator.operators[form](size, second, third);
    if (rk_real_allocator.operator_mode == RK_OPERATORS_RECORD)
        rk_hook_add_new_block(block, size, newest_before, frame);
    return block;
}

RK_HOT void *new_block(RkOperatorForm form, bool is_aligned, size_t size, size_t second,
                       size_t third, RkHookFrame frame)
{
    void *block = NULL;
    if (rk_hook_enter()) {
        if (RK_LIKELY(rk_real_allocator.operator_mode == RK_OPERATORS_USE_MALLOC ||
                      !rk_real_allocator.operators[form])) {
            size_t nonzero_size = size ? size : 1;
            block = is_aligned ? rk_real_allocator.memalign(second, nonzero_size)
                               : rk_real_allocator.malloc(nonzero_size);
            rk_tracker_add_block(block, size, frame);
        }
        rk_hook_leave();
    }
    if (RK_UNLIKELY(!block))
        block = call_real_new(form, size, second, third, frame);
    /* This prevents a tail call, which would give up the frame that `frame` points to. */
    __asm__ volatile("");
    return block;
}

RK_HOT void delete_block(RkOperatorForm form, void *block, size_t second, size_t third)
{
    if (rk_hook_enter()) {
        if (rk_real_allocator.operator_mode != RK_OPERATORS_PASS_ON)
            rk_hook_free_block(block);
        if (RK_LIKELY(rk_real_allocator.operator_mode == RK_OPERATORS_USE_MALLOC)) {
            rk_real_allocator.free(block);
            rk_hook_leave();
            return;
        }
        rk_hook_leave();
    }
    if (rk_real_allocator.operators[form])
        rk_real_allocator.operators[form]((uintptr_t)block, second, third);
    else
        free(block);
}

#define DEFINE_NEW(name, is_aligned)                                                     \
    RK_EXPORT void *hook##name(size_t, size_t, size_t) __asm__(#name);                   \
    void *hook##name(size_t size, size_t second, size_t third)                           \
    {                                                                                    \
        return new_block(RK_FORM##name, is_aligned, size, second, third, RK_HOOK_FRAME); \
    }
#define DEFINE_DELETE(name)                                           \
    RK_EXPORT void hook##name(void *, size_t, size_t) __asm__(#name); \
    void hook##name(void *block, size_t second, size_t third)         \
    {                                                                 \
        delete_block(RK_FORM##name, block, second, third);            \
    }
RK_OPERATORS_NEW(DEFINE_NEW)
RK_OPERATORS_DELETE(DEFINE_DELETE)
