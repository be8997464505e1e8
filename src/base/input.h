/* A file or standard input as a stream whose start can be examined before it is read. */
#pragma once

#include "base/error.h"

#include <stdint.h>

typedef struct RkInput RkInput;

/** Opens `path`, or standard input for "-". */
RkInput *rk_input_open(const char *path, GError **error);
void rk_input_free(RkInput *input);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RkInput, rk_input_free)

/** The first few kilobytes, or all of a shorter input. */
const uint8_t *rk_input_peek(const RkInput *input, size_t *size);

/** Appends the next `size` bytes to `bytes`, or as many as are left. */
bool rk_input_read(RkInput *input, GByteArray *bytes, size_t size, GError **error);
