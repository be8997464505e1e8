/* The part of the simulations that is not done in line; see checks.h. Each thread has caches and a
 * predictor of its own. */
#pragma once

#include "agents/count/decode.h"
#include "agents/count/probes/probe.h"

/** A string instruction with a rep prefix. */
typedef struct {
    uint8_t length;
    uint8_t element_size;
    uint8_t condition; /* To go on. */
    bool reads_source : 1;
    bool reads_destination : 1;
    bool writes_destination : 1;
    bool has_short_address : 1;
} RkRepeat;

/** For a string instruction that a signal has stopped. */
void rk_simulate_unfinished_repeat(RkThread *thread, uint64_t rounds);

/** Counts the last branch and the last misses, which are otherwise left for later. */
void rk_settle_simulations(RkThread *thread);

/** Takes a key with RK_IR, RK_DR or RK_DW, a size, an address and the caches' time. */
RkHelper rk_help_access;
/** The same with the start of an RkLanes for the size. It also counts the accesses. */
RkHelper rk_help_lanes;
/** It also counts the rounds. */
RkHelper rk_help_repeat;
RkHelper rk_help_misprediction;
