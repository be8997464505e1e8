/* One benchmark's files in a results folder: result.json and the profiles of its runs.
 * docs/file-format.md has the layout. */
#pragma once

#include "profile/result.h"

/* Runs count from 1. This stands for the further one with call stacks. */
enum {
    RK_DETAIL_RUN = 0
};

char *rk_result_profile_path(const char *folder, const char *name, RkMeasure measure, unsigned run);

/** Writes result.json. `suite` names all benchmarks that belong with it, in any shard. */
bool rk_result_save(const RkResult *result, const char *folder, const GPtrArray *suite,
                    GError **error);

RkResult *rk_result_load(const char *folder, const char *name, GError **error);

/* The rest load no profile, and take a damaged result.json for an empty one. */

bool rk_result_exists(const char *folder, const char *name);

/** Other programs write files of that name too, and theirs must never be replaced. */
bool rk_result_is_own(const char *folder, const char *name);

bool rk_result_has_failed(const char *folder, const char *name);

/** The `suite` that it was saved with. */
GPtrArray *rk_result_suite(const char *folder, const char *name);
