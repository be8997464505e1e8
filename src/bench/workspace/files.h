/* Copying and removing trees of files. */
#pragma once

#include "base/error.h"

/** Follows no link. What cannot be removed stays. */
void rk_remove_tree(const char *path);

bool rk_make_folders(const char *path, GError **error);

/** Whether anything has this name, be it a dangling link. */
bool rk_path_exists(const char *path);

/** Whether a compiler or a build system made this file or folder. In a copy of the sources it would
 * pass for fresh, and point back at the original. */
bool rk_is_build_product(const char *path);

/** Copies a file or a link with its mode and its times, and makes the folders above it. Anything
 * else is passed over. */
bool rk_copy_file(const char *from, const char *to, GError **error);

/** The same for all of a folder but its build products. */
bool rk_copy_sources(const char *from, const char *to, GError **error);

/** `text` with `to` wherever it has `from` as a whole path or as the start of one. */
char *rk_replace_folder(const char *text, const char *from, const char *to);
