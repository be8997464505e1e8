/* Profiles in files. A format is recognised by its content, never by the file's name. */
#pragma once

#include "profile/profile.h"

/** Reads and validates `path`, or standard input for "-". Errors name the file. */
RkProfile *rk_profile_load(const char *path, GError **error);

/** Returns the name of the most recently written profile in the current folder. */
char *rk_profile_find_newest(GError **error);
