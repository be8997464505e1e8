#include "agents/heap/stacks/frame_guess.h"

#include "agents/heap/stacks/modules.h"
#include <dlfcn.h>

/* The function that the call before a return address enters, or 0 if the code does not tell. */
static uint64_t callee_before(uint64_t pc)
{
    uint64_t callee = rk_arch_got_callee(pc);
    if (callee)
        return callee;
    callee = rk_arch_direct_callee(pc);
    if (!callee || rk_module_at(callee) != rk_module_at(pc - 1))
        return 0;
    return rk_arch_skip_plt_stub(callee);
}

/* Whether following the frame pointer has skipped a caller: the stack between `start` and `end`
 * then holds a return address into code with rules, after a call to a function that has neither
 * rules nor a frame pointer, and that may be the one at `pc`. */
static bool holds_skipped_call(RkUnwindCache *cache, uint64_t pc, uint64_t start, uint64_t end)
{
    for (uint64_t slot = start; slot < end; slot += 8) {
        uint64_t word;
        struct dl_find_object object;
        if (!rk_frame_read_word(cache, &(RkFrameCursor){0}, slot, &word))
            break;
        word = rk_arch_code_address(word);
        if (_dl_find_object((void *)word, &object) != 0)
            continue;
        uint64_t callee = callee_before(word);
        if (callee && callee < pc && rk_module_at(callee) == rk_module_at(pc) &&
            !rk_arch_sets_frame_pointer(callee) && !rk_code_has_unwind_rules(callee) &&
            rk_code_has_unwind_rules(word - 1))
            return true;
    }
    return false;
}

static bool is_real_caller(RkUnwindCache *cache, uint64_t pc, uint64_t sp, uint64_t caller_pc,
                           uint64_t caller_sp)
{
    uint8_t kind = rk_unwind_cache_find(cache, caller_pc, false)->rule.kind;
    if (kind != RK_RULE_SIGNAL && kind != RK_RULE_OUTERMOST && !rk_arch_is_after_call(caller_pc))
        return false;
    /* The frame belongs to the function that was called. If that one has rules, it is not ours. */
    uint64_t callee = callee_before(caller_pc);
    return callee ? !rk_code_has_unwind_rules(callee)
                  : !holds_skipped_call(cache, pc, sp,
                                        caller_sp - UINT64_C(8) * RK_ABI_FRAME_POINTER_SLOT);
}

RkGuess rk_frame_guess_verify_slow(RkUnwindCache *cache, uint64_t pc, uint64_t sp,
                                   uint64_t caller_pc, uint64_t caller_sp)
{
    RkGuess guess = rk_hash_map_find(&cache->guesses, caller_pc, (uint32_t)pc);
    if (guess || !rk_is_on_agent_stack)
        return guess;
    guess = is_real_caller(cache, pc, sp, caller_pc, caller_sp) ? RK_GUESS_RIGHT : RK_GUESS_WRONG;
    /* Do not cache the answer for generated code, which can be replaced without notice. */
    if (rk_module_at(caller_pc - 1))
        rk_hash_map_add(&cache->guesses, caller_pc, (uint32_t)pc, guess);
    return guess;
}
