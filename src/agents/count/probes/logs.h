/* What translated code writes down for the simulations, in two logs for each thread.
 *
 * Simulating in line makes a block some twelve times as long, and the processor then waits for its
 * code. An entry takes two or three instructions, and the loops that replay the logs stay in the
 * processor's smallest cache. A log is replayed when it is full, before anything else is simulated,
 * and whenever the thread leaves the cache. */
#pragma once

#include "agents/count/plan.h"

/* In both, the node is written only when counts are by stack. */

typedef struct {
    uint64_t address;
    uint32_t key; /* With an RkAccessKind's number for its event. */
    uint32_t node;
} RkLoggedAccess;

typedef struct {
    uint32_t is_taken : 1;
    uint32_t pc : 7;
    uint32_t counter : 24; /* Of its mispredictions. */
    uint32_t node;
} RkLoggedBranch;

typedef struct {
    uint8_t event;
    uint8_t size;
    uint8_t before; /* So many of the bytes lie before the address, in a line that was just used. */
} RkAccessKind;

#define RK_DATA_KINDS(event)                                                               \
    {event, 1}, {event, 2}, {event, 4}, {event, 8}, {event, 10}, {event, 16}, {event, 32}, \
    {                                                                                      \
        event, 64                                                                          \
    }

/* A fetch is cut down to its bytes on each side of the end of a line. */
static const RkAccessKind rk_access_kinds[] = {
    {RK_IR, 1}, {RK_IR, 2}, {RK_IR, 2, 1}, RK_DATA_KINDS(RK_DR), RK_DATA_KINDS(RK_DW)};

enum {
    /* Of both logs together. With more, they push the program's data out of the processor's cache.
     */
    RK_FULL_LOGS = 16 << 10,
    /* A block that only leads further on within such a stretch of code does not look whether the
     * logs are full. */
    RK_UNCHECKED_STRETCH = 1 << 10,
    RK_MOST_LOGGED_BY_STEP = 3,
    RK_SPARE_ENTRIES = RK_MOST_LOGGED_BY_STEP * (RK_UNCHECKED_STRETCH + (2 << RK_STEP_BITS)),
};

typedef struct {
    RkLoggedAccess accesses[RK_FULL_LOGS / sizeof(RkLoggedAccess) + RK_SPARE_ENTRIES];
    RkLoggedBranch branches[RK_FULL_LOGS / sizeof(RkLoggedBranch) + RK_SPARE_ENTRIES];
} RkLogs;
