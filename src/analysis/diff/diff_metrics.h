/* The metrics of a comparison, and how much of a change in them sampling explains. */
#pragma once

#include "analysis/diff/diff.h"

/** Sets the metrics, the selections and the totals. */
bool rk_diff_choose_metrics(RkDiff *diff, const RkProfile *const profiles[2], const RkQuery *query,
                            GError **error);

/** Marks the rows and the total. `tested_count` is the number of rows, changed or not. */
void rk_diff_mark_noise(RkDiff *diff, size_t tested_count);
