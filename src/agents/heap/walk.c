#include "agents/heap/walk.h"

#include "agents/heap/memory.h"

typedef struct {
    uint32_t kept; /* Outer frames of the last stack that still stand. */
    bool is_complete;
    bool is_provable;
} Outcome;

static bool reserve(RkPath *path, uint32_t count)
{
    return RK_LIKELY(count <= path->capacity) ||
           rk_private_grow(&path->frames, &path->capacity, sizeof *path->frames, count);
}

RK_HOT bool is_at(const RkPathFrame *frame, const RkFramePosition *at)
{
    return frame->pc_slot == at->pc_slot && frame->pc == at->pc;
}

/* Steps outwards from the last stack's frame `count` - 1, which `at` is. That is quick because no
 * step waits for a lookup. Returns how many frames there are up to the first that has changed. */
RK_HOT uint32_t count_changed(RkWalker *walker, RkFramePosition at, uint32_t count)
{
    const RkPathFrame *frames = walker->last.frames;
    while (--count >= walker->plain_count && count)
        if (!rk_take_step(&walker->steps, &at, &frames[count].step.rule) ||
            !is_at(&frames[count - 1], &at))
            return count;
    while (count && *frames[count - 1].pc_slot == frames[count - 1].pc)
        count--;
    return count;
}

RK_HOT bool is_plain(const RkRule *rule)
{
    return rule->kind == RK_RULE_COMPACT && rule->base_register == RK_RSP;
}

/* The loader's lazy binding keeps its frame base in rbx, which an inner frame has saved. */
RK_HOT bool step_by_saved_register(RkWalker *walker, RkFramePosition *at, const RkRule *rule)
{
    const RkPathFrame *frames = walker->fresh.frames;
    if (rule->kind != RK_RULE_COMPACT || rule->base_register != RK_RBX)
        return false;
    for (uint32_t i = walker->fresh.count - 1; i--;) {
        uint8_t slot = frames[i].step.rule.slots[1];
        uint64_t rbx;
        if (slot)
            return rk_read_word(&walker->steps, at, (uintptr_t)(frames[i + 1].pc_slot + 1 - slot),
                                &rbx) &&
                   rk_leave_frame(&walker->steps, at, rbx + (uint64_t)(int64_t)rule->base_offset,
                                  rule->slots[0]);
    }
    return false;
}

/* Collects frames in `fresh` until one is part of the last stack. */
RK_HOT Outcome unwind(RkWalker *walker, RkFramePosition at)
{
    RkPath *fresh = &walker->fresh;
    const RkPathFrame *last = walker->last.frames;
    Outcome outcome = {.is_provable = true};
    bool is_interrupted = false;
    fresh->count = 0;
    for (uint32_t candidates = walker->last.count;;) {
        while (candidates && last[candidates - 1].pc_slot < at.pc_slot)
            candidates--;
        if (candidates && is_at(&last[candidates - 1], &at) &&
            candidates + fresh->count <= RK_MAX_HEAP_DEPTH) {
            outcome.kept = candidates;
            if (!(candidates = count_changed(walker, at, candidates)))
                return outcome;
            outcome.kept = 0;
        }
        if (fresh->count == RK_MAX_HEAP_DEPTH || !reserve(fresh, fresh->count + 1))
            return (Outcome){0};
        const RkStep *step = rk_step_at(&walker->steps, at.pc - !is_interrupted);
        RkPathFrame *frame = &fresh->frames[fresh->count++];
        frame->pc_slot = at.pc_slot;
        frame->pc = at.pc;
        frame->step = *step;
        outcome.is_complete = step->rule.kind == RK_RULE_OUTERMOST;
        is_interrupted = step->rule.kind == RK_RULE_SIGNAL;
        outcome.is_provable &= !is_interrupted;
        if (RK_LIKELY(rk_take_step(&walker->steps, &at, &step->rule)))
            continue;
        if (!step_by_saved_register(walker, &at, &step->rule))
            return outcome;
        outcome.is_provable = false;
    }
}

/* At the broken end of a stack, an address in no module is more likely noise than code. */
static uint32_t cut_broken_end(RkPath *fresh, RkSites *sites)
{
    while (fresh->count > 1 &&
           rk_place_module(fresh->frames[fresh->count - 1].step.place) == RK_IN_GENERATED_CODE)
        fresh->count--;
    return rk_sites_child(sites, sites->root, rk_place(RK_IN_TRUNCATED, 0));
}

uint32_t rk_walk_stack(RkWalker *walker, RkSites *sites, const uint64_t *frame)
{
    RkPath *last = &walker->last;
    RkPath *fresh = &walker->fresh;
    Outcome outcome = unwind(walker, rk_caller_of(frame));
    uint32_t node = outcome.kept          ? last->frames[outcome.kept - 1].node
                    : outcome.is_complete ? sites->root
                                          : cut_broken_end(fresh, sites);
    last->count = 0;
    if (!outcome.kept)
        walker->is_last_complete = outcome.is_complete;
    if (!reserve(last, outcome.kept + fresh->count))
        return 0;
    uint32_t plain_count = walker->plain_count < outcome.kept ? walker->plain_count : outcome.kept;
    for (uint32_t i = fresh->count, at = outcome.kept; i--; at++) {
        RkPathFrame *next = &last->frames[at];
        next->pc_slot = fresh->frames[i].pc_slot;
        next->pc = fresh->frames[i].pc;
        next->step = fresh->frames[i].step;
        next->node = node = rk_sites_child(sites, node, next->step.place);
        /* Unless it led to the entry point, a guess may have led off the stack. */
        outcome.is_provable &=
            walker->is_last_complete || !at || next->step.rule.kind != RK_RULE_NONE;
        /* No step is taken from the outermost frame. */
        plain_count += plain_count == at && (!at || is_plain(&next->step.rule));
    }
    walker->plain_count = plain_count;
    if (node && outcome.is_provable)
        last->count = outcome.kept + fresh->count;
    return node;
}

RkCheck *rk_walk_proof(RkWalker *walker, const uint64_t *frame, RkCheck *checks)
{
    RkFramePosition at = rk_caller_of(frame);
    checks[0] = (RkCheck){at.pc_slot, at.pc};
    at.log = checks + 1;
    for (uint32_t i = walker->last.count; --i;)
        rk_take_step(&walker->steps, &at, &walker->last.frames[i].step.rule);
    return at.log;
}
