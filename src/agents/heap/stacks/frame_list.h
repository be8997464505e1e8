/* The frames that an unwind has found. */
#pragma once

#include "agents/heap/runtime/private_memory.h"
#include "agents/heap/stacks/unwind_cache.h"

#pragma GCC visibility push(hidden)

typedef struct {
    const uint64_t *pc_slot; /* Where on the stack `pc` is stored. */
    uint64_t pc;
    RkFrameInfo info;
    uint32_t node; /* In the site tree, for the stack that ends at this frame. */
    /* The low bits of its stack pointer. Only with a link register does `pc_slot` not tell that. */
    uint32_t sp;
} RkUnwoundFrame;

typedef struct {
    RkUnwoundFrame *frames;
    uint32_t count;
    uint32_t capacity;
} RkFrameList;

/** Makes room for `count` frames. The list grows only on the agent's stack. */
static inline bool rk_frame_list_reserve(RkFrameList *list, uint32_t count)
{
    return RK_LIKELY(count <= list->capacity) ||
           (rk_is_on_agent_stack &&
            rk_private_grow(&list->frames, &list->capacity, sizeof *list->frames, count));
}

#pragma GCC visibility pop
