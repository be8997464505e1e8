/* All that has been collected from a counted run. */
#pragma once

#include "base/cursor.h"
#include "record/count/recorder.h"
#include "record/modules.h"

typedef struct RkCountedProcess {
    const struct RkCountedProcess *parent;
    pid_t pid;
    pid_t watched_pid; /* In our namespace; 0 if unknown. */
    char *name;
    char *command;
    unsigned thread_count;
    uint32_t id; /* In the profile. */
    RkCodeModule *jit;
    bool is_replaced; /* By an exec. */
    bool has_survived;
    bool has_failed;
} RkCountedProcess;

typedef struct {
    RkCountedProcess *process;
    pid_t tid;
    char name[RK_COUNT_NAME_SIZE];
    /* A build has thousands of threads with much code each, so this is packed. NULL if the thread
     * never was. */
    GByteArray *counts;
    uint32_t last_block;
} RkCountedThread;

/** Equal blocks of all processes are one. */
typedef struct {
    RkCountedBlock block; /* Its position is the address as linked, and its file is unused. */
    RkCodeModule *module;
} RkPlacedBlock;

typedef struct {
    RkProblem problem;
    const RkCountedProcess *process; /* May be NULL. */
    RkPlace place;                   /* Its module is NULL if it has none. */
    uint32_t stack;                  /* The same in the profile. */
    char *text;
} RkCountProblem;

typedef struct {
    const RkCountOptions *options;
    RkModules *modules;
    GPtrArray *processes; /* RkCountedProcess, in order of start */
    GPtrArray *threads;   /* RkCountedThread, likewise */
    RkTable blocks;       /* RkPlacedBlock */
    GArray *problems;     /* RkCountProblem */
    bool is_damaged;      /* The program has overwritten shared memory. */
    bool is_full;
    int wait_status;
    int64_t duration_ns;
} RkCountRun;

void rk_count_run_init(RkCountRun *run, const RkCountOptions *options);
void rk_count_run_clear(RkCountRun *run);

void rk_thread_add_count(RkCountedThread *thread, uint32_t block, uint64_t count);

typedef struct {
    RkCursor cursor;
    uint32_t block;
    uint64_t count;
} RkCountReader;

RkCountReader rk_thread_counts(const RkCountedThread *thread);
bool rk_next_count(RkCountReader *reader);
