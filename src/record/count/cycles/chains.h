/* The chains of dependencies that a loop carries from round to round, through registers and
 * through memory whose address stays the same. */
#pragma once

#include "record/translator/instructions/arch.h"

#include <glib.h>

/** In place of an instruction: a function whose results wait for nothing. */
#define RK_UNKNOWN_CODE UINT32_MAX

typedef struct {
    double share;      /* Of the longest chain. */
    bool follows_load; /* Its address comes from a load that needs its own last result. */
} RkChainPart;

/** Returns the cycles that the longest chain takes for each round. `round` has indexes in
 * `operations`, and `parts`, which must be zeros, gets an entry for each. */
double rk_chains_find(const RkOperation *operations, const uint32_t *round, guint length,
                      RkChainPart *parts);
