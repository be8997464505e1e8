/* The layout of the shared file: the memory file through which heap agents report to the recorder.
 *
 * The file starts with the agent's own library, so the one path in LD_PRELOAD leads to both. The
 * session, which all processes share, follows at a fixed offset. After that, each process allocates
 * a record and the chunks of its tables. Nothing is lost when a process is killed. The recorder
 * checks all that it reads, since the program can write there. */
#pragma once

#include "agents/common/pages.h"
#include "agents/heap/stats/snapshot_series.h"
#include "unwind/cfi.h"

#include <pthread.h>

enum {
    RK_SESSION_OFFSET = 1 << 20,
    RK_MAX_UNSEEN_PROGRAMS = 64,
    RK_MAX_HEAP_DEPTH = 2048,
};

/** Whether the agent can be loaded into a program, or why not. */
typedef enum {
    RK_PRELOAD_WORKS,
    RK_PRELOAD_STATIC,
    RK_PRELOAD_FOREIGN,    /* 32-bit, or not linked with glibc. */
    RK_PRELOAD_PRIVILEGED, /* Set-user-id or set-group-id. */
    RK_PRELOAD_NO_ACCESS,  /* Started as another user, or where our /proc is hidden. */
    RK_PRELOAD_STATUS_COUNT,
} RkPreloadStatus;

/** A program that was started without the agent. */
typedef struct {
    uint64_t key; /* A hash of `preload` and `name`; 0 while the entry is free. */
    int32_t starts;
    uint32_t preload; /* RkPreloadStatus */
    char name[48];
} RkUnseenProgram;

/** The session: what the recorder and all agents share. */
typedef struct {
    /* The recorder advances this every few milliseconds, so a thread can tell that time has passed
     * without reading the clock. */
    _Alignas(64) uint32_t tick;
    bool counts_bytes; /* The timeline's clock is traffic in bytes, not nanoseconds. */
    /* Agents must ask about each new site, since only the recorder has function names. */
    bool has_ignore_filter;
    /* The inode of the recorder's PID namespace; 0 if its /proc shows another. */
    uint64_t pid_namespace;

    _Alignas(64) uint32_t doorbell; /* A futex that agents ring. */
    uint32_t replies;               /* A futex that the recorder rings. */
    pthread_mutex_t presence;       /* A robust mutex, held while the recorder listens. */
    uint64_t allocated_end;         /* Where the free part of the file starts. */
    uint64_t newest_process;        /* The offset of the first record in a list, or 0. */
    uint32_t lost_processes;        /* Processes that there was no room to record. */
    uint64_t missed_in_handlers;    /* As in RkProcessState, for processes without a record. */
    uint32_t is_damaged;            /* An agent has found a stray write. */
    RkUnseenProgram unseen[RK_MAX_UNSEEN_PROGRAMS];
} RkSharedSession;

/** A place is a position in the code, in one word: a module's id in the top 16 bits, and below them
 * an address as linked. Generated code has its run-time address, which may reach into those bits,
 * so the ids are stored above any value that it can put there. */
enum {
    RK_PLACE_BITS = 48,
    RK_PLACE_ID_BIAS = ((UINT64_C(1) << RK_ADDRESS_BITS) - 1) >> RK_PLACE_BITS,
    RK_IN_GENERATED_CODE = 0,
    RK_MAX_MODULES = 0xfff0 - RK_PLACE_ID_BIAS,
    /* These are pseudo-modules, for nodes that stand for no code of the program. */
    RK_IN_AGENT,
    RK_IN_TRUNCATED,
    RK_IN_THREAD, /* The root of a thread's stacks. The address is an id in RK_TABLE_THREADS. */
    RK_IN_SITE,
};

static inline uint64_t rk_place(uint64_t module, uint64_t address)
{
    uint64_t low = address & ((UINT64_C(1) << RK_PLACE_BITS) - 1);
    uint64_t high =
        module ? module + RK_PLACE_ID_BIAS : address >> RK_PLACE_BITS & RK_PLACE_ID_BIAS;
    return high << RK_PLACE_BITS | low;
}

static inline uint32_t rk_place_module(uint64_t place)
{
    uint32_t high = (uint32_t)(place >> RK_PLACE_BITS);
    return high > RK_PLACE_ID_BIAS ? high - RK_PLACE_ID_BIAS : RK_IN_GENERATED_CODE;
}

static inline uint64_t rk_place_address(uint64_t place)
{
    return rk_place_module(place) ? place & ((UINT64_C(1) << RK_PLACE_BITS) - 1) : place;
}

/** A node in the tree of call stacks: one frame, under its caller. */
typedef struct {
    uint64_t place;
    uint32_t parent;
} RkSharedNode;

typedef struct {
    int32_t tid; /* 0 for threads that are not told apart. */
    char name[28];
} RkSharedThread;

typedef enum {
    RK_ROLE_PROGRAM,
    RK_ROLE_RUNTIME, /* The C or C++ runtime. */
    RK_ROLE_LOADER,
} RkModuleRole;

typedef struct {
    uint64_t code_start; /* These three describe its first executable mapping. */
    uint64_t code_end;
    uint64_t code_offset;
    uint64_t inode; /* These two identify a module that has no build id. */
    int64_t changed_ns;
    uint8_t role;
    uint8_t build_id_size;
    uint8_t build_id[38];
    char path[944];
} RkSharedModule;

/** A live block that only the C or C++ runtime points to, and which is therefore no leak. */
typedef struct {
    uint32_t site;
    int64_t bytes;
} RkRuntimeBlock;

typedef enum {
    RK_TABLE_SITES,
    RK_TABLE_NODES,
    RK_TABLE_THREADS,
    RK_TABLE_MODULES,
    RK_TABLE_RUNTIME_BLOCKS,
    RK_TABLE_SPANS,
    RK_SHARED_TABLE_COUNT,
} RkSharedTableId;

static inline size_t rk_shared_table_entry_size(RkSharedTableId table)
{
    static const size_t sizes[] = {
        [RK_TABLE_SITES] = sizeof(RkSiteStats),
        [RK_TABLE_NODES] = sizeof(RkSharedNode),
        [RK_TABLE_THREADS] = sizeof(RkSharedThread),
        [RK_TABLE_MODULES] = sizeof(RkSharedModule),
        [RK_TABLE_RUNTIME_BLOCKS] = sizeof(RkRuntimeBlock),
        [RK_TABLE_SPANS] = sizeof(RkLiveSpan),
    };
    return sizes[table];
}

/** A chunked array in the shared file, with the offset of each chunk. Ids run from 1 to `last`. */
typedef struct {
    uint32_t last;
    uint64_t offsets[RK_CHUNK_COUNT];
} RkSharedTable;

typedef enum {
    RK_PHASE_RUNNING, /* Or else it was killed. */
    RK_PHASE_EXITED,
    RK_PHASE_REPLACED, /* By an exec. */
} RkProcessPhase;

/** Why the allocations of a process may be missing although it is observed. */
typedef enum {
    RK_NO_OWN_ALLOCATOR,
    RK_OWN_MALLOC,
    RK_GO_RUNTIME,
    RK_ALLOCATOR_WITHOUT_SYMBOLS, /* Under the translator. */
} RkOwnAllocator;

typedef enum {
    RK_REQUEST_POLL,       /* Open the process's new modules, and sample its resident size. */
    RK_REQUEST_IS_IGNORED, /* Whether --ignore-fn applies to the stack of a node. */
    RK_REQUEST_CFI,        /* Share a module's unwind tables that are not in memory. */
} RkAgentRequest;

typedef struct {
    uint64_t offset;
    uint64_t size;
} RkSharedExtent;

typedef struct {
    RkSharedExtent cfi; /* Where an RkSharedCfi is, or zeros. */
    uint32_t is_ignored;
} RkAgentReply;

/** Unwind tables from the recorder. Their pointers are offsets from the start of this struct, and
 * their addresses are as linked. */
typedef struct {
    uint64_t count;
    RkCfi sections[2];
} RkSharedCfi;

/** The part of a process's record that the recorder reads while the process runs. */
typedef struct {
    _Alignas(64) uint32_t lock;
    uint32_t changes_below_peak; /* In a row; see tracking/peak_quota.c. */
    RkHeapStats stats;

    uint64_t offset;          /* The record's own offset, which shows that it is a record. */
    uint64_t older_process;   /* The offset of the next record in the list, or 0. */
    uint64_t forked_from;     /* The record of the nearest ancestor with the same program, or 0. */
    uint32_t is_known_by_pid; /* It shares its PID namespace with the recorder. */
    int32_t pid;
    int32_t parent_pid;
    int64_t start_ns;
    int64_t end_ns;
    uint32_t phase;      /* RkProcessPhase */
    int64_t agent_bytes; /* The agent's resident memory. */

    /* The agent advances `request_number`, and waits until `reply_number` equals it. */
    uint32_t request_number;
    uint32_t request; /* RkAgentRequest */
    uint32_t subject; /* The id of the node or module that the request is about. */
    RkAgentReply reply;
    uint32_t reply_number;

    uint32_t first_runtime_block; /* Entries up to this id are from earlier searches. */
    uint32_t is_folded;           /* Some recursion was folded; see agents/common/recursion.h. */
    uint64_t missed_for_memory;   /* Calls that could not be recorded. */
    /* Calls that a signal handler made in the middle of a hook. */
    uint64_t missed_in_handlers;
    uint32_t own_allocator; /* RkOwnAllocator */
    int64_t static_bytes;   /* The writable data of the program and its libraries. */
    RkSharedTable tables[RK_SHARED_TABLE_COUNT];
} RkProcessState;

typedef struct {
    uint32_t size;
    char program[16];     /* As short as the kernel's name for a task. */
    char arguments[4000]; /* Each ends in a NUL. */
} RkSharedCommand;

/** Each process has one, and a new one after each exec. */
typedef struct {
    RkProcessState state;
    RkSharedCommand command;
    _Alignas(64) RkSnapshotSeries series;
} RkProcessRecord;
