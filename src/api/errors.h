/* From GError to the public way of failing. */
#pragma once

#include "base/error.h"

/** Sets reckon_last_error(), and returns the negative of `code`. */
int rk_api_fail(int code, const char *format, ...) G_GNUC_PRINTF(2, 3);

/** The same with the errno value that fits the error. */
int rk_api_fail_with(const GError *error);

/** Fills `own` from a caller's structure that starts with its size, and may be NULL. Returns as a
 * public function does. */
int rk_api_copy_sized(void *own, size_t size, const void *callers);
