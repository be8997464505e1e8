/* What a heap recording has collected so far, whichever engine it uses. */
#pragma once

#include "agents/heap/protocol/records.h"
#include "record/code/stack_tree.h"
#include "record/heap/collect/options.h"
#include "record/heap/collect/resident_size.h"

#define RK_NAME_OF_IMAGE "[program image]"

/** The metrics, in the profile's order. A recording of pages has only the first three. */
typedef enum {
    RK_HEAP_PEAK,
    RK_HEAP_ALLOCATED,
    RK_HEAP_ALLOCATIONS,
    RK_HEAP_LEAKED,
    RK_HEAP_TEMPORARIES,
    RK_HEAP_METRIC_COUNT,
} RkHeapMetric;

/** What one thread allocated from one stack. */
typedef struct {
    uint32_t node;   /* In the run's tree. */
    uint32_t thread; /* In the process's `threads`. */
    int64_t values[RK_HEAP_METRIC_COUNT];
    int64_t runtime_bytes; /* The part of the live bytes that only the runtime holds. */
} RkHeapSite;

/** One point of a process's timeline, which becomes a snapshot of the profile. */
typedef struct {
    int64_t time;
    RkHeapTotals totals;
    int64_t stack_bytes;
    RkSnapshotKind kind;
    bool is_repeat;   /* Its useful bytes and their stacks are those of the point before. */
    int64_t resident; /* 0 if unknown. */
    /* The number by which the process's `spans` refer to it; only if it is detailed. */
    uint16_t snapshot;
} RkHeapPoint;

typedef enum {
    RK_PROCESS_EXITED,
    RK_PROCESS_REPLACED,
    RK_PROCESS_KILLED,
    RK_PROCESS_SURVIVED, /* It was still running when the recording ended. */
} RkProcessOutcome;

/** One program in one process. An exec starts a new one. */
typedef struct RkHeapProcess {
    pid_t pid;
    uint32_t number; /* From 1, in order of start. */
    const struct RkHeapProcess *parent;
    bool is_fork;
    char *name;
    char *command;
    RkProcessOutcome outcome;
    RkResidentSeries resident_series;
    GArray *threads; /* RkSharedThread */
    GArray *sites;   /* RkHeapSite */
    GArray *points;  /* RkHeapPoint, in order of time. */
    GArray *spans;   /* RkLiveSpan, whose `site` is 1 + an index in `sites`. */
    RkHeapTotals peak;
    RkOwnAllocator own_allocator;
    int64_t static_bytes;
} RkHeapProcess;

typedef struct {
    const RkHeapOptions *options;
    const struct RkHeapEngine *engine;
    void *engine_state;
    RkModules *modules;
    RkStackTree tree;
    GPtrArray *processes; /* RkHeapProcess */
    /* The few processes with the highest peaks. Only these keep the stacks of their snapshots. */
    GPtrArray *detailed;
    GHashTable *matched_names; /* The names from --alloc-fn and --ignore-fn that have matched. */
    pid_t pid;                 /* Of the command. */
    int wait_status;
    int64_t duration_ns;
    /* The kernel's ru_maxrss for the program and all that it waited for. */
    int64_t highest_resident;

    /* What could not be recorded. */
    bool misses_commands_allocator; /* By its symbols. The agent sees only one that is exported. */
    RkUnseenProgram unseen[RK_MAX_UNSEEN_PROGRAMS];
    uint32_t lost_processes;
    uint64_t missed_for_memory;
    uint64_t missed_in_handlers;
    bool is_folded;
    bool is_damaged;
} RkHeapRun;

void rk_heap_run_init(RkHeapRun *run, const RkHeapOptions *options);
void rk_heap_run_clear(RkHeapRun *run);

/** For a fork, `name` and `command` are NULL until rk_heap_run_name_forks(). */
RkHeapProcess *rk_heap_run_add_process(RkHeapRun *run, pid_t pid, const RkHeapProcess *parent,
                                       const char *name, const char *command);

/** Gives forked processes the names of their parents, which may have become known only after the
 * fork. */
void rk_heap_run_name_forks(RkHeapRun *run);

/** A process's statistics when it has ended, and the sums of its sites. */
typedef struct {
    RkHeapStats stats;
    const RkSnapshotSeries *series;
    int64_t end_time;
    int64_t stack_bytes_at_peak;
    int64_t stack_bytes_at_end;
    /* The state with the largest total including stacks; zeros if their size is unknown. */
    RkHeapSnapshot largest;
    int64_t peak_sum; /* These three are sums over the sites that were added. */
    int64_t live_sum;
    int64_t allocated_sum;
} RkFinalStats;

/** Adds the next site of the process, in the order of their ids. */
void rk_heap_process_add_site(RkHeapProcess *process, RkFinalStats *final, const RkSiteStats *stats,
                              uint32_t node, uint32_t thread);

/** Computes the peak and the leaks, and builds the timeline. Call it after all sites are added and
 * the outcome is set. Leaks are the live bytes that the runtime does not hold; a process that made
 * an exec or is still running has none. */
void rk_heap_process_close(RkHeapRun *run, RkHeapProcess *process, RkFinalStats *final);
