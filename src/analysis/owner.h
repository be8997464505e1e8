/* The owner line. Nobody can act on a line of a standard library, so its cost belongs to the
 * nearest calling frame in the user's own source. */
#pragma once

#include "profile/profile.h"

/** For each stack, the stack that ends at its owner: itself unless it ends in the runtime and has
 * such a caller. With `accepts_any_caller`, a stack with no source of the user's goes to the
 * nearest caller outside the runtime. The caller frees the array. */
uint32_t *rk_owner_stacks(const RkProfile *profile, bool accepts_any_caller);
