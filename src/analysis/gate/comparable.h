/* Whether two series measured the same thing in the same conditions. */
#pragma once

#include "profile/result.h"

/** NULL if so; otherwise why not, to be freed by the caller. Lesser doubts go to `notes`. */
char *rk_explain_mismatch(RkResult *const results[2], RkMeasure measure, GPtrArray *notes);

/** Whether the two sides' runs were made in turns, on one machine. */
bool rk_are_paired(RkResult *const results[2]);
