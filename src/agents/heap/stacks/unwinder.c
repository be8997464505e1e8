#include "agents/heap/stacks/unwinder.h"

#include "agents/heap/stacks/frame_guess.h"
#include "agents/heap/stacks/full_unwinder.h"

RK_HOT bool is_at(const RkUnwoundFrame *frame, const RkFrameCursor *at)
{
    return frame->pc_slot == at->pc_slot && frame->pc == at->pc &&
           (RK_LINK_REGISTER_MASK == 0 || frame->sp == (uint32_t)at->sp);
}

RK_HOT void set_sp(RkUnwoundFrame *frame, uint64_t sp)
{
    if (RK_LINK_REGISTER_MASK != 0)
        frame->sp = (uint32_t)sp;
}

/* Whether the step from `frame`, where `at` is, still leads to the frame before it in the list. A
 * compact rule is checked against that frame, so that no read has to wait for another. */
RK_HOT bool steps_as_before(RkUnwinder *unwinder, RkFrameCursor *at, const RkUnwoundFrame *frame)
{
    const RkRule *rule = &frame->info.rule;
    const RkUnwoundFrame *caller = frame - 1;
    if (RK_UNLIKELY(rule->kind != RK_RULE_COMPACT))
        return rk_frame_step(&unwinder->cache, at, rule) && is_at(caller, at);
    uint64_t base = (uintptr_t)(caller->pc_slot + rk_rule_return_slot(rule));
    uint64_t fp;
    if (rule->base_register != RK_DWARF_SP &&
        (!rk_frame_read_word(&unwinder->cache, at, at->fp_slot, &fp) ||
         fp + (uint64_t)(int64_t)rule->base_offset != base))
        return false;
    at->sp = base;
    at->pc_slot = caller->pc_slot;
    at->pc = *at->pc_slot;
    at->fp_slot = rule->slots[0] ? base - UINT64_C(8) * rule->slots[0] : at->fp_slot;
    return at->pc == caller->pc;
}

/* `at` matches frame `count` - 1 of the last stack. This checks the frames further out, which is
 * quick because their rules are at hand. Returns 0 if all match, or else the number of frames from
 * the outermost up to and including the first that has changed. */
RK_HOT uint32_t count_changed(RkUnwinder *unwinder, RkFrameCursor at, uint32_t count)
{
    const RkUnwoundFrame *frames = unwinder->last.frames;
    const RkUnwoundFrame *frame = &frames[count - 1];
    const RkUnwoundFrame *fixed_size_end = &frames[unwinder->fixed_size_count];
    for (; frame >= fixed_size_end; frame--)
        if (!steps_as_before(unwinder, &at, frame))
            return (uint32_t)(frame - frames);
    for (; frame > frames; frame--)
        if (RK_UNLIKELY(*frame[-1].pc_slot != frame[-1].pc))
            return (uint32_t)(frame - frames);
    return 0;
}

/* The ABI ends a chain of frame pointers with 0. Outside such a chain, a 0 in that register means
 * nothing. */
RK_HOT bool ends_chain(RkUnwinder *unwinder, RkFrameCursor *at)
{
    const RkFrameList *inner = &unwinder->inner;
    uint64_t fp;
    return inner->count > 1 && inner->frames[inner->count - 1].info.rule.kind == RK_RULE_NONE &&
           inner->frames[inner->count - 2].info.rule.kind == RK_RULE_NONE &&
           rk_frame_read_word(&unwinder->cache, at, at->fp_slot, &fp) && !fp;
}

/* After a rough step, equal stack pointers prove nothing to a rule that is based on them. */
RK_HOT bool is_surely_at(const RkUnwoundFrame *frame, const RkFrameCursor *at, bool is_rough)
{
    return is_at(frame, at) && !(is_rough && rk_frame_has_fixed_size(&frame->info.rule));
}

/* `frame` has a copy of `info`, which this fits to a rough step. NULL if that cannot be done. */
RK_HOT const RkFrameInfo *adapt_info(RkUnwoundFrame *frame, const RkFrameInfo *info, bool is_rough)
{
    if (RK_LIKELY(!is_rough))
        return info;
    return rk_frame_rule_avoid_sp(&frame->info.rule) ? &frame->info : NULL;
}

RK_HOT bool may_need_all_registers(const RkRule *rule)
{
    return rule->kind == RK_RULE_GENERAL || rule->kind == RK_RULE_REALIGNED ||
           (rule->kind == RK_RULE_COMPACT && !rk_frame_has_fixed_size(rule));
}

/* Collects frames in `inner` until it reaches one from which on the last stack is unchanged. */
RK_HOT RkUnwindResult unwind(RkUnwinder *unwinder, RkFrameCursor at)
{
    RkFrameList *inner = &unwinder->inner;
    const RkUnwoundFrame *last = unwinder->last.frames;
    RkUnwindResult result = {.is_cacheable = true};
    bool is_interrupted = false;
    bool is_rough = false;
    inner->count = 0;
    for (uint32_t candidates = unwinder->last.count;;) {
        while (candidates && last[candidates - 1].pc_slot < at.pc_slot)
            candidates--;
        if (candidates && is_surely_at(&last[candidates - 1], &at, is_rough) &&
            candidates + inner->count <= RK_MAX_HEAP_DEPTH) {
            result.kept = candidates;
            candidates = count_changed(unwinder, at, candidates);
            if (!candidates)
                return result;
            result.kept = 0;
        }
        if (inner->count == RK_MAX_HEAP_DEPTH)
            return (RkUnwindResult){0};
        const RkFrameInfo *info = rk_unwind_cache_find(&unwinder->cache, at.pc, is_interrupted);
        if (RK_UNLIKELY(!info || !rk_frame_list_reserve(inner, inner->count + 1)))
            return (RkUnwindResult){.needs_agent_stack = true};
        RkUnwoundFrame *frame = &inner->frames[inner->count++];
        frame->pc_slot = at.pc_slot;
        frame->pc = at.pc;
        frame->info = *info;
        uint64_t sp = at.sp;
        set_sp(frame, sp);
        info = adapt_info(frame, info, is_rough);
        if (RK_UNLIKELY(!info))
            return (RkUnwindResult){.needs_agent_stack = true};
        is_rough = rk_frame_step_is_rough(&info->rule);
        result.is_complete = info->rule.kind == RK_RULE_OUTERMOST;
        is_interrupted = info->rule.kind == RK_RULE_SIGNAL;
        result.is_cacheable &= !is_interrupted;
        if (RK_LIKELY(rk_frame_step(&unwinder->cache, &at, &info->rule))) {
            if (RK_LIKELY(!rk_frame_guess_is_needed(info)))
                continue;
            RkGuess guess = rk_frame_guess_verify(&unwinder->cache, frame->pc, sp, at.pc, at.sp);
            if (guess == RK_GUESS_RIGHT)
                continue;
            result.needs_agent_stack = guess == RK_GUESS_UNVERIFIED;
            return result;
        }
        result.needs_agent_stack = may_need_all_registers(&info->rule);
        result.is_complete |= ends_chain(unwinder, &at);
        return result;
    }
}

/* Returns the node "[truncated]". At the broken end of a stack, addresses in no module are more
 * likely noise than generated code, so they are dropped. */
static uint32_t cut_broken_end(RkFrameList *inner, RkSiteTree *tree)
{
    while (inner->count > 1 &&
           rk_place_module(inner->frames[inner->count - 1].info.place) == RK_IN_GENERATED_CODE)
        inner->count--;
    return rk_site_tree_child(tree, tree->root, rk_place(RK_IN_TRUNCATED, 0));
}

uint32_t rk_unwinder_find_node(RkUnwinder *unwinder, RkSiteTree *tree, RkHookFrame frame)
{
    RkFrameList *last = &unwinder->last;
    RkFrameList *inner = &unwinder->inner;
    if (!rk_is_on_agent_stack || unwinder->result.needs_agent_stack)
        unwinder->result = unwind(unwinder, rk_frame_of_caller(frame));
    RkUnwindResult result = unwinder->result;
    if (RK_UNLIKELY(result.needs_agent_stack)) {
        if (!rk_is_on_agent_stack)
            return 0;
        result.is_complete = rk_full_unwinder_run(&unwinder->cache, frame, inner);
        result.is_cacheable = false;
    }
    uint32_t node;
    if (result.kept)
        node = last->frames[result.kept - 1].node;
    else if (result.is_complete)
        node = tree->root;
    else
        node = cut_broken_end(inner, tree);
    last->count = 0;
    if (!result.kept)
        unwinder->is_last_complete = result.is_complete;
    uint32_t fixed_size_count =
        unwinder->fixed_size_count < result.kept ? unwinder->fixed_size_count : result.kept;
    if (!rk_frame_list_reserve(last, result.kept + inner->count))
        return 0;
    for (uint32_t i = inner->count, at = result.kept; i--; at++) {
        RkUnwoundFrame *next = &last->frames[at];
        next->pc_slot = inner->frames[i].pc_slot;
        next->pc = inner->frames[i].pc;
        next->info = inner->frames[i].info;
        set_sp(next, inner->frames[i].sp);
        node = rk_site_tree_child(tree, node, next->info.place);
        next->node = node;
        if (RK_UNLIKELY(!node))
            return 0;
        /* A guessed step may have left the stack, unless the unwind went on to the entry point. */
        result.is_cacheable &=
            unwinder->is_last_complete || !at || next->info.rule.kind != RK_RULE_NONE;
        /* No step is taken from the outermost frame. */
        if (fixed_size_count == at && (!at || rk_frame_has_fixed_size(&next->info.rule)))
            fixed_size_count++;
    }
    unwinder->fixed_size_count = fixed_size_count;
    last->count = result.is_cacheable ? result.kept + inner->count : 0;
    return node;
}

/* Puts the `count` frames in `near` on the first `kept` of the last stack. */
RK_HOT uint32_t replace_inner_frames(RkUnwinder *unwinder, const RkSiteTree *tree, uint32_t kept,
                                     uint32_t count)
{
    RkFrameList *last = &unwinder->last;
    if (RK_UNLIKELY(kept + count > last->capacity || kept + count > RK_MAX_HEAP_DEPTH))
        return 0;
    uint32_t fixed_size_count =
        unwinder->fixed_size_count < kept ? unwinder->fixed_size_count : kept;
    uint32_t node = last->frames[kept - 1].node;
    for (const RkNearFrame *frame = unwinder->near + count; frame-- > unwinder->near; kept++) {
        node = rk_site_tree_find_child(tree, node, frame->info->place);
        if (RK_UNLIKELY(!node))
            break;
        RkUnwoundFrame *next = &last->frames[kept];
        next->pc_slot = frame->pc_slot;
        next->pc = *frame->pc_slot;
        next->info = *frame->info;
        next->node = node;
        set_sp(next, unwinder->near_sps[frame - unwinder->near]);
        fixed_size_count +=
            fixed_size_count == kept && rk_frame_has_fixed_size(&frame->info->rule) ? 1 : 0;
    }
    last->count = kept;
    unwinder->fixed_size_count = fixed_size_count;
    return node;
}

uint32_t rk_unwinder_find_near_node(RkUnwinder *unwinder, const RkSiteTree *tree, RkHookFrame frame)
{
    const RkUnwoundFrame *last = unwinder->last.frames;
    uint32_t candidates = unwinder->last.count;
    RkFrameCursor at = rk_frame_of_caller(frame);
    for (uint32_t count = 0; count < RK_NEAR_FRAMES; count++) {
        while (candidates && last[candidates - 1].pc_slot < at.pc_slot)
            candidates--;
        if (RK_UNLIKELY(!candidates))
            return 0;
        if (is_at(&last[candidates - 1], &at)) {
            uint32_t kept = candidates;
            candidates = count_changed(unwinder, at, kept);
            if (!candidates)
                return replace_inner_frames(unwinder, tree, kept, count);
        }
        const RkFrameInfo *info = rk_unwind_cache_find_known(&unwinder->cache, at.pc, false);
        if (RK_UNLIKELY(!info || info->rule.kind != RK_RULE_COMPACT))
            return 0;
        unwinder->near[count] = (RkNearFrame){.pc_slot = at.pc_slot, .info = info};
        if (RK_LINK_REGISTER_MASK != 0)
            unwinder->near_sps[count] = (uint32_t)at.sp;
        if (RK_UNLIKELY(!rk_frame_step_compact(&unwinder->cache, &at, &info->rule)))
            return 0;
    }
    return 0;
}

RkStackWord *rk_unwinder_list_words(RkUnwinder *unwinder, RkHookFrame frame, RkStackWord *words)
{
    RkFrameCursor at = rk_frame_of_caller(frame);
    words[0] = (RkStackWord){.slot = at.pc_slot, .value = at.pc};
    at.log = words + 1;
    for (uint32_t i = unwinder->last.count - 1; i > 0; i--)
        rk_frame_step(&unwinder->cache, &at, &unwinder->last.frames[i].info.rule);
    return at.log;
}
