/* Recognising a file as another copy of one of the project's. */
#pragma once

#include "bench/run/suite_run.h"

/** The programs, libraries and scripts that the side's build has made, by their names less any
 * version. In the user's own folder, these are all the compiled files there. */
GHashTable *rk_namesake_table(RkSide *side);

/** The paths of those that are named as `path` is, or NULL. */
const GPtrArray *rk_namesakes(RkSide *side, const char *path);

/** Whether the file that was used, a namesake of the one at `path`, is likely to be a copy of it.
 * `label` is that one's path in the repository. */
bool rk_may_stand_in(const RkFileUse *use, const char *path, const char *label);

/** Whether a compiled file names this source, as its symbols and debug information do. */
bool rk_names_source(const char *compiled, const char *source);

/* The caller frees the results. */

char *rk_explain_installed_copy(const RkFileUse *use, const char *label, const char *own);

/** For the user's own folder: says so if the run loaded an installed copy of a newer program or
 * library there. Otherwise NULL. */
char *rk_explain_outdated_copy(RkSide *side);
