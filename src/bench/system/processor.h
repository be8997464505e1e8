/* What the gate must know of the processor that it runs on. */
#pragma once

#include "profile/result/measure.h"

/** Such as "x86_64" or "aarch64 with 64 KiB pages". Figures can be compared only where this is the
 * same, since larger pages make more memory resident. It is interned. */
const char *rk_processor_architecture(void);

bool rk_processor_can_measure(RkMeasure measure);

static inline bool rk_processor_can_count(void)
{
    return rk_processor_can_measure(RK_MEASURE_COUNT);
}
