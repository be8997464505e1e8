/* Copies of a git repository's files, made without writing to it. Interrupts must be held. */
#pragma once

#include "base/error.h"

/** Makes `folder` a checkout of the commit, with those submodules that the working tree has. */
bool rk_check_out_commit(const char *root, const char *commit, const char *folder, GError **error);

/** Makes `folder` a copy of the working tree, less what git ignores and what a build has made.
 * Files that differ from the commit `baseline`, which may be NULL, are newer than the rest. */
bool rk_check_out_working_tree(const char *root, const char *baseline, const char *folder,
                               GError **error);
