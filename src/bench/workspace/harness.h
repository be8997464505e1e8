/* The key `harness`: files that both sides of a check take from the working tree. */
#pragma once

#include "bench/suite/suite.h"
#include "bench/workspace/sources.h"

/** Adds the matching files to both, also those that git ignores, and removes from `old` those that
 * the working tree no longer has. Fails for a pattern that matches nothing. */
bool rk_share_harness(const RkSuite *suite, const char *root, RkSources *old, RkSources *new,
                      GError **error);
