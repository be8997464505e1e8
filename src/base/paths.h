/* Comparing and resolving paths. */
#pragma once

#include <stdbool.h>

/** The part of `path` below `folder`: "" for the folder itself, and NULL for a path elsewhere. Both
 * must be spelled the same way; the disk is not looked at. */
const char *rk_path_below(const char *folder, const char *path);

/** Where an absolute path leads, without links and "..", also if its end does not exist yet. With
 * `follows_last` false, a link at its end is taken as it is. The caller frees the result. */
char *rk_path_resolve(const char *path, bool follows_last);

/** Whether anything has this name, be it a dangling link. */
bool rk_path_exists(const char *path);

/** Cuts the last component off a relative path, in place. Returns false if it is empty already. */
bool rk_path_go_up(char *path);
