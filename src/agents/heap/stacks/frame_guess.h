/* Verifying the steps out of code that has no unwind rules.
 *
 * Such a step guesses that the code keeps a frame pointer. If it does not, the register holds any
 * number, or else the frame of a function further out, and following it would skip callers. */
#pragma once

#include "agents/heap/stacks/frame_step.h"

#pragma GCC visibility push(hidden)

typedef enum {
    RK_GUESS_UNVERIFIED, /* Try again on the agent's stack. */
    RK_GUESS_RIGHT,
    RK_GUESS_WRONG,
} RkGuess;

/** Whether a step from here is a guess that needs verifying. Generated code is trusted. */
RK_HOT bool rk_frame_guess_is_needed(const RkFrameInfo *info)
{
    return info->rule.kind == RK_RULE_NONE && rk_place_module(info->place) != RK_IN_GENERATED_CODE;
}

/** The slow path of rk_frame_guess_verify(). */
RkGuess rk_frame_guess_verify_slow(RkUnwindCache *cache, uint64_t pc, uint64_t sp,
                                   uint64_t caller_pc, uint64_t caller_sp);

/** Verifies the step from `pc` and `sp` to the supposed caller. A step to more code without rules
 * is accepted, so only the last step of such a chain is examined. */
RK_HOT RkGuess rk_frame_guess_verify(RkUnwindCache *cache, uint64_t pc, uint64_t sp,
                                     uint64_t caller_pc, uint64_t caller_sp)
{
    const RkFrameInfo *caller = rk_unwind_cache_find(cache, caller_pc, false);
    if (!caller)
        return RK_GUESS_UNVERIFIED;
    if (rk_frame_guess_is_needed(caller))
        return RK_GUESS_RIGHT;
    return rk_frame_guess_verify_slow(cache, rk_arch_code_address(pc), sp,
                                      rk_arch_code_address(caller_pc), caller_sp);
}

#pragma GCC visibility pop
