/* Distributions strip the C library, whose hottest functions are internal ones. */
#pragma once

#include "profile/profile.h"

/** Whether `path` is glibc's libc, libm or loader. */
bool rk_is_libc(const char *path);

/** If much of the first metric is in nameless functions there, notes which package has the names.
 */
void rk_note_nameless_libc(RkProfile *profile);
