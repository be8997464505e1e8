/* What every recorder says on a processor that it does not support. */
#pragma once

#include "base/error.h"

static inline void rk_unavailable_set_error(GError **error)
{
    g_set_error(
        error, RK_ERROR, RK_ERROR_SYSTEM,
        "recording is not available yet on this processor, only on x86-64 and aarch64; profiles "
        "recorded there can be read here");
}
