/* Finding the calling thread's stack in its site tree. The unwinder remembers the last stack, and
 * looks up rules and nodes only for the inner frames that differ from it. */
#pragma once

#include "agents/heap/stacks/frame_list.h"
#include "agents/heap/stacks/frame_step.h"
#include "agents/heap/stacks/site_tree.h"

#pragma GCC visibility push(hidden)

/** How far an unwind has come. */
typedef struct {
    uint32_t kept;          /* How many outer frames of the last stack are unchanged. */
    bool is_complete;       /* It has reached the entry point. */
    bool is_cacheable;      /* The same words on the stack will always mean the same callers. */
    bool needs_agent_stack; /* To look up new code, or to unwind with all registers. */
} RkUnwindResult;

enum {
    RK_NEAR_FRAMES = 32
};

typedef struct {
    const uint64_t *pc_slot;
    const RkFrameInfo *info;
} RkNearFrame;

typedef struct {
    RkUnwindCache cache;
    /* The last stack, outermost frame first. It is empty if that stack was not cacheable. */
    RkFrameList last;
    bool is_last_complete;
    /* How many of its outer frames have a fixed size. For those it is enough to compare return
     * addresses, without following frame pointers. */
    uint32_t fixed_size_count;
    RkFrameList inner; /* The frames that differ from it, innermost first. */
    RkUnwindResult result;
    RkNearFrame near[RK_NEAR_FRAMES];  /* The same for rk_unwinder_find_near_node(). */
    uint32_t near_sps[RK_NEAR_FRAMES]; /* As in RkUnwoundFrame. */
} RkUnwinder;

/** Returns the node for the callers of the hook that has `frame`, or 0. It fails
 * on a stack that is new or needs all registers. Then call it again on the agent's stack, where it
 * continues. */
uint32_t rk_unwinder_find_node(RkUnwinder *unwinder, RkSiteTree *tree, RkHookFrame frame);

/** The same for the usual case alone: a few frames differ from the last stack, and they have
 * compact rules and nodes already. Otherwise it returns 0. */
uint32_t rk_unwinder_find_near_node(RkUnwinder *unwinder, const RkSiteTree *tree,
                                    RkHookFrame frame);

/** Writes the words of the stack that identify the last stack, which must have been found just now
 * and not be empty. There are at most RK_MAX_READS_PER_STEP for each frame. Returns their end. */
RkStackWord *rk_unwinder_list_words(RkUnwinder *unwinder, RkHookFrame frame, RkStackWord *words);

#pragma GCC visibility pop
