/* What the commands that write a profile share. `path` is the value of -o, where "-" is standard
 * output. */
#pragma once

#include "formats/formats.h"

/** Finds out before the work whether its result could be written. `path` may be NULL. */
bool rk_check_output(const char *path, const RkFormat *format, GError **error);

bool rk_write_profile(const char *path, const RkFormat *format, const RkProfile *profile,
                      const RkWriteOptions *options, GError **error);
