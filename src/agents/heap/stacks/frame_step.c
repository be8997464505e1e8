#include "agents/heap/stacks/frame_step.h"

static bool follow_frame_pointer(RkUnwindCache *cache, RkFrameCursor *at)
{
    uint64_t fp;
    if (!rk_frame_read_word(cache, at, at->fp_slot, &fp) || fp - at->sp > RK_LARGEST_GUESSED_FRAME)
        return false;
    uint64_t base = fp + UINT64_C(8) * RK_ABI_FRAME_POINTER_SLOT;
    uint64_t return_slot = base - UINT64_C(8) * RK_ABI_RETURN_ADDRESS_SLOT;
    /* The cache of readable pages cannot be trusted here: the register may as well point into a
     * heap block that has been unmapped since the last time. */
    bool is_same_page = return_slot / RK_MIN_PAGE_SIZE == (at->sp - 8) / RK_MIN_PAGE_SIZE;
    return (is_same_page || rk_is_readable(return_slot)) &&
           rk_frame_leave(cache, at, base, RK_ABI_RETURN_ADDRESS_SLOT, RK_ABI_FRAME_POINTER_SLOT);
}

static bool leave_realigned_frame(RkUnwindCache *cache, RkFrameCursor *at, const RkRule *rule)
{
    uint64_t fp;
    uint64_t base;
    if (!rk_frame_read_word(cache, at, at->fp_slot, &fp) ||
        !rk_frame_read_word(cache, at, fp + (uint64_t)(int64_t)rule->base_offset, &base))
        return false;
    at->fp_slot = fp;
    return rk_frame_leave(cache, at, base, RK_ABI_RETURN_ADDRESS_SLOT, 0);
}

static bool leave_signal_frame(RkUnwindCache *cache, RkFrameCursor *at)
{
    RkSignalSlots slots = rk_arch_signal_slots(at->sp);
    at->pc_slot = (const uint64_t *)slots.pc;
    at->fp_slot = slots.fp;
    return rk_frame_read_word(cache, at, slots.sp, &at->sp) &&
           rk_frame_read_word(cache, at, slots.pc, &at->pc);
}

bool rk_frame_rule_avoid_sp(RkRule *rule)
{
    if (!rk_frame_has_fixed_size(rule))
        return rule->kind != RK_RULE_SIGNAL;
    if (!rk_rule_has_frame_record(rule))
        return false;
    rule->base_register = RK_DWARF_FP;
    rule->base_offset = 8 * rule->slots[0];
    return true;
}

bool rk_frame_step_slow(RkUnwindCache *cache, RkFrameCursor *at, const RkRule *rule)
{
    switch (rule->kind) {
    case RK_RULE_NONE:
        return follow_frame_pointer(cache, at);
    case RK_RULE_REALIGNED:
        return leave_realigned_frame(cache, at, rule);
    case RK_RULE_SIGNAL:
        return leave_signal_frame(cache, at);
    default:
        return false;
    }
}
