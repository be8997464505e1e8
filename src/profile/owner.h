/* The owner line. Nobody can act on a line of a standard library, an address in a system library or
 * the one call in xmalloc, so such cost belongs to the nearest calling frame in the user's source.
 */
#pragma once

#include "profile/profile.h"

/** For each stack, the stack that ends at its owner: itself unless it ends in such code and has
 * such a caller. With `is_heap`, a stack with no source of the user's goes to the nearest caller
 * outside the runtime and the wrappers. The caller frees the array. */
uint32_t *rk_owner_stacks(const RkProfile *profile, bool is_heap);
