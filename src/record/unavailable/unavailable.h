/* What every recorder says on a processor that it does not support. */
#pragma once

#include "base/error.h"

static inline void rk_refuse_recording(GError **error)
{
    g_set_error(error, RK_ERROR, RK_ERROR_SYSTEM,
                "recording is not available yet on this processor, only on x86-64; profiles "
                "recorded there can be read here");
}
