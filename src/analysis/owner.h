/* The owner line. Nobody can act on a line of a standard library, so its cost belongs to the
 * nearest calling frame in the user's own source. */
#pragma once

#include "profile/profile.h"

/** For each stack, the stack that ends at its owner: itself unless it ends in the runtime and has
 * such a caller. The caller frees the array. */
uint32_t *rk_owner_stacks(const RkProfile *profile);
