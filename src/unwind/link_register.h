/* What a walk needs on a processor whose calls put the return address into a register. */
#pragma once

#include "unwind/walker.h"

/** A rule that is based on the stack pointer needs its exact value. If the function keeps a frame
 * pointer, that gives it. Otherwise the lower bound is taken, if a return address confirms it. */
bool rk_link_provide_stack_pointer(RkWalker *walker);

/** A thread that sleeps in a function without a frame does not show who called it. But if the frame
 * on top of the stack begins with a return address, the call before that names the frame's owner.
 * This finds the C library's own small wrappers, without stopping the thread. */
void rk_link_provide_register(RkWalker *walker);

/** Whether the link register holds the function's return address, and no frame of its own does.
 * After a call it points into the function itself, so it must point to code that cannot be that. */
bool rk_link_leads_to_caller(const RkWalker *walker);
