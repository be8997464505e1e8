/* Stepping from a frame of the running thread to its caller's, with only the stack pointer and the
 * frame pointer.
 *
 * The result depends only on the words that are read from the stack, so an unwind that finds the
 * same words at the same addresses has found the same call stack. No word is read before its page
 * is known to be mapped, since hand-written code and coroutines can mislead an unwinder. */
#pragma once

#include "agents/heap/arch.h"
#include "agents/heap/stacks/unwind_cache.h"

#pragma GCC visibility push(hidden)

enum {
    RK_MAX_READS_PER_STEP = 3,
    RK_LARGEST_GUESSED_FRAME = 1 << 20, /* In bytes, for code without unwind rules. */
};

/** A word that was read from the stack. */
typedef struct {
    const uint64_t *slot;
    uint64_t value;
} RkStackWord;

/** The first of these words that has another value now. There must be one. */
RK_HOT const RkStackWord *rk_stack_first_changed(const RkStackWord *words)
{
    for (;; words += 4) {
#pragma GCC unroll 4
        for (unsigned i = 0; i < 4; i++)
            if (RK_UNLIKELY(*words[i].slot != words[i].value))
                return &words[i];
    }
}

/** The frame that an unwind has reached. */
typedef struct {
    const uint64_t *pc_slot; /* Where `pc` was read from. */
    uint64_t pc;             /* As it is there, which may be with a pointer authentication code. */
    uint64_t sp;
    uint64_t fp_slot; /* Where this frame's frame pointer is saved. It is read only if needed. */
    RkStackWord *log; /* If not NULL, each word that is read is appended here. */
} RkFrameCursor;

/** The caller of the hook that has `frame`. */
RK_HOT RkFrameCursor rk_frame_of_caller(RkHookFrame frame)
{
    return (RkFrameCursor){.pc_slot = &frame.record[1],
                           .pc = frame.record[1],
                           .sp = rk_arch_caller_sp(frame),
                           .fp_slot = (uintptr_t)frame.record};
}

RK_HOT bool rk_frame_read_word(RkUnwindCache *cache, RkFrameCursor *at, uint64_t address,
                               uint64_t *value)
{
    if (!rk_unwind_cache_can_read(cache, address))
        return false;
    *value = *(const uint64_t *)address;
    if (at->log)
        *at->log++ = (RkStackWord){.slot = (const uint64_t *)address, .value = *value};
    return true;
}

/** Moves to the caller of the frame whose base is `base`. That frame has saved the return address
 * and the frame pointer so many words below its base, or the latter not at all if that is 0. */
RK_HOT bool rk_frame_leave(RkUnwindCache *cache, RkFrameCursor *at, uint64_t base,
                           RkFrameSlot return_slot, RkFrameSlot fp_slot)
{
    if (RK_UNLIKELY(base <= at->sp))
        return false;
    uint64_t pc_slot = base - UINT64_C(8) * return_slot;
    at->sp = base;
    at->pc_slot = (const uint64_t *)pc_slot;
    at->fp_slot = fp_slot ? base - UINT64_C(8) * fp_slot : at->fp_slot;
    return rk_frame_read_word(cache, at, pc_slot, &at->pc);
}

/** Fails where the rule needs another register. */
RK_HOT bool rk_frame_step_compact(RkUnwindCache *cache, RkFrameCursor *at, const RkRule *rule)
{
    uint64_t from = at->sp;
    return (rule->base_register == RK_DWARF_SP ||
            (rule->base_register == RK_DWARF_FP &&
             rk_frame_read_word(cache, at, at->fp_slot, &from))) &&
           rk_frame_leave(cache, at, from + (uint64_t)(int64_t)rule->base_offset,
                          rk_rule_return_slot(rule), rule->slots[0]);
}

/** Whether a step by this rule gives only a lower bound of the caller's stack pointer. */
RK_HOT bool rk_frame_step_is_rough(const RkRule *rule)
{
    return RK_LINK_REGISTER_MASK != 0 && rule->kind == RK_RULE_NONE;
}

RK_HOT bool rk_frame_has_fixed_size(const RkRule *rule)
{
    return rule->kind == RK_RULE_COMPACT && rule->base_register == RK_DWARF_SP;
}

/** For the frame after a rough step: makes its rule do without the stack pointer. Fails if that
 * takes a frame pointer, and the function keeps none. */
bool rk_frame_rule_avoid_sp(RkRule *rule);

/** The slow path of rk_frame_step(): signal frames, realigned frames and code without rules. */
bool rk_frame_step_slow(RkUnwindCache *cache, RkFrameCursor *at, const RkRule *rule);

/** Moves to the caller. Fails at the outermost frame, and where the rule needs another register. */
RK_HOT bool rk_frame_step(RkUnwindCache *cache, RkFrameCursor *at, const RkRule *rule)
{
    if (RK_LIKELY(rule->kind == RK_RULE_COMPACT))
        return rk_frame_step_compact(cache, at, rule);
    /* The slow path gets a copy, made field by field, so that `*at` can stay in registers. */
    RkFrameCursor copy = {
        .pc_slot = at->pc_slot, .pc = at->pc, .sp = at->sp, .fp_slot = at->fp_slot, .log = at->log};
    bool has_moved = rk_frame_step_slow(cache, &copy, rule);
    *at = (RkFrameCursor){.pc_slot = copy.pc_slot,
                          .pc = copy.pc,
                          .sp = copy.sp,
                          .fp_slot = copy.fp_slot,
                          .log = at->log ? copy.log : NULL};
    return has_moved;
}

#pragma GCC visibility pop
