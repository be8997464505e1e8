/* Unwinding with all registers, for the rare stack that frame_step.h cannot follow: code that keeps
 * its frame base in another register, describes it by an expression, or has switched stacks. */
#pragma once

#include "agents/heap/arch.h"
#include "agents/heap/stacks/frame_list.h"

#pragma GCC visibility push(hidden)

/** Fills `list` with the callers of the hook that has `frame`, innermost first,
 * and sets only their `info`. Returns whether they reach the entry point. Call it on the agent's
 * stack. */
bool rk_full_unwinder_run(RkUnwindCache *cache, RkHookFrame frame, RkFrameList *list);

#pragma GCC visibility pop
