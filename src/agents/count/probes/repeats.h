/* String instructions with a rep prefix, which are counted and simulated once they are done. */
#pragma once

#include "agents/count/probes/probe.h"

typedef struct {
    _Alignas(uint32_t) uint8_t length;
    uint8_t element_size;
    uint8_t condition; /* To go on. */
    bool reads_source : 1;
    bool reads_destination : 1;
    bool writes_destination : 1;
    bool has_short_address : 1;
} RkRepeat;

/** For one that a signal has stopped. */
void rk_simulate_unfinished_repeat(RkThread *thread, uint64_t rounds);

RkHelper rk_help_repeat;
