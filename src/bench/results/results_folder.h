/* A results folder: one folder for each benchmark. No file is shared, so the folders of shards can
 * be copied together. */
#pragma once

#include "base/error.h"

/** The names of the results in a folder, sorted. */
GPtrArray *rk_results_list(const char *folder, GError **error);

/** The names that those results say belong with them. */
GPtrArray *rk_results_expected(const char *folder, const GPtrArray *names);

/** Makes `folder` if need be, and in it a hidden one in which results can be prepared. Fails if
 * something other than a result has one of the `names`. */
char *rk_results_stage(const char *folder, const GPtrArray *names, GError **error);

/** Moves the prepared results in, in place of their namesakes. With `suite`, results that it does
 * not name go too. A good result that a failure replaces is kept inside it, as last-good. */
bool rk_results_commit(const char *staging, const char *folder, const GPtrArray *suite,
                       GError **error);
