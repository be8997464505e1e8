/* How much of a sampled run lies in the project's code that both sides have, instruction for
 * instruction. */
#pragma once

#include "analysis/diff/side.h"
#include "profile/result/result.h"

typedef enum {
    RK_SAME_FUNCTION, /* The function that was running is the same. */
    RK_SAME_STACK,    /* So are all the project's functions that led to it. */
} RkSameCode;

/** The share of the CPU time in the side's detail run of the time, which both sides must have. */
double rk_same_code_share(RkResult *const results[2], RkSideId side, RkSameCode extent);
