/* Rounding addresses and sizes to whole pages. */
#pragma once

#include "agents/common/arch.h"

#include <stdint.h>

static inline uint64_t rk_page_down(uint64_t address)
{
    return address & -rk_page_size();
}

static inline uint64_t rk_page_up(uint64_t address)
{
    return rk_page_down(address + rk_page_size() - 1);
}
