/* Running a thread's caches and predictor on what it has done; see logs.h. */
#pragma once

#include "agents/count/decode.h"
#include "agents/count/probes/probe.h"

/* Around each stay in the cache, while the registers are reserved. */
void rk_logs_open(RkThread *thread);
void rk_logs_close(RkThread *thread);

/** For a helper. The accesses go on for `uncommitted` entries beyond their register. */
void rk_logs_replay(RkThread *thread, RkHelperCall *call, uint64_t uncommitted);

/** One access, after all in the logs. The key has RK_IR, RK_DR or RK_DW. */
void rk_simulate_access(RkThread *thread, uint64_t address, uint32_t key, uint64_t size);

/** Counts the misses that are waiting for the last level. */
void rk_settle_misses(RkThread *thread);

/** Takes the number of uncommitted entries. */
RkHelper rk_help_replay;
/** Takes a key, a size and an address before that. */
RkHelper rk_help_access;
/** The same with the start of an RkLanes for the size. It also counts the accesses. */
RkHelper rk_help_lanes;
