#include "agents/count/probes/allocations.h"

#include "agents/count/probes/calls.h"
#include "agents/count/probes/memory_events.h"
#include "agents/count/report.h"

static uint64_t product(uint64_t count, uint64_t size)
{
    uint64_t result;
    return __builtin_mul_overflow(count, size, &result) ? UINT64_MAX : result;
}

static uint64_t size_asked(RkLandmarkKind hook, const uint64_t *arguments)
{
    switch (hook) {
    case RK_HOOK_CALLOC:
        return product(arguments[0], arguments[1]);
    case RK_HOOK_MEMALIGN:
    case RK_HOOK_REALLOC:
        return arguments[1];
    case RK_HOOK_POSIX_MEMALIGN:
        return arguments[2];
    case RK_HOOK_REALLOCARRAY:
        return product(arguments[1], arguments[2]);
    default:
        return arguments[0];
    }
}

static bool resizes(RkLandmarkKind hook)
{
    return hook == RK_HOOK_REALLOC || hook == RK_HOOK_REALLOCARRAY;
}

void rk_help_enter_allocator(RkThread *thread, RkHelperCall *call)
{
    RkLandmarkKind hook = call->arguments[0];
    RkProbeState *state = &thread->probes;
    const uint64_t arguments[] = {call->rdi, call->rsi, call->rdx};
    uint64_t sp = rk_helper_sp(thread);
    if (state->memory.hook.sp || state->calls.top->sp != sp)
        return;
    state->memory.hook = (RkOpenHook){sp, hook, size_asked(hook, arguments), arguments[0]};
    if (resizes(hook) || (hook == RK_HOOK_FREE && arguments[0]))
        rk_send_memory_event(thread, resizes(hook) ? RK_MEMORY_RESIZING : RK_MEMORY_FREED,
                             arguments[0], 0, sp);
}

void rk_leave_allocator(RkThread *thread, bool has_returned, uint64_t result)
{
    RkOpenHook *call = &thread->probes.memory.hook;
    uint64_t sp = call->sp;
    call->sp = 0;
    if (call->hook == RK_HOOK_POSIX_MEMALIGN)
        result = has_returned && !(int)result ? *(const uint64_t *)call->result_at : 0;
    if (resizes(call->hook))
        rk_send_memory_event(thread,
                             has_returned && (result || !call->size) ? RK_MEMORY_RESIZED
                                                                     : RK_MEMORY_NOT_RESIZED,
                             result, result ? call->size : 0, sp);
    else if (result && call->hook != RK_HOOK_FREE)
        rk_send_memory_event(thread, RK_MEMORY_ALLOCATED, result, call->size, sp);
}

void rk_note_own_block(RkThread *thread, bool is_freed, uint64_t address, uint64_t size)
{
    uint64_t sp = thread->registers[RK_RSP];
    if (rk_plan.subject != RK_SUBJECT_BLOCKS || !rk_plan.poses_as_valgrind || !address)
        return;
    rk_calls_interrupt(thread, thread->pc, sp - 1);
    rk_send_memory_event(thread, is_freed ? RK_MEMORY_FREED : RK_MEMORY_ALLOCATED, address, size,
                         sp);
    rk_calls_return(thread, sp - 1, 0);
}
