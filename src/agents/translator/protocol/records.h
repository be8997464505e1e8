/* What the translators and the recorder share: one sparse memory file.
 *
 * It starts with the session. Translators claim room for records after that, fill them in and put
 * them on a list, so the recorder sees them in order. A record is one page, and most are followed
 * by an array: an address space's by its blocks, and a task's by its counters. Nothing is written
 * at the end of a run, so a program that is killed keeps its counts. The program can overwrite any
 * of this, so the recorder checks all that it reads. */
#pragma once

#include "agents/common/pages.h"
#include "agents/translator/protocol/counter_arrays.h"
#include "agents/translator/protocol/function_map.h"
#include "agents/translator/protocol/memory_events.h"
#include "agents/translator/protocol/options.h"

#include <pthread.h>

enum {
    RK_MAX_FILES = 1 << 14,
    RK_RECORD_NAME_SIZE = 16,
    RK_DUMP_PATH_SIZE = 1024,
    RK_MANY_CLOCK_READINGS = 1000,
    RK_MAX_SEED_CALLERS = 6,
};

typedef struct {
    pthread_mutex_t presence; /* Robust, and held by the recorder for as long as it listens. */
    uint32_t doorbell;        /* Translators ring it when they wait for the recorder. */
    uint32_t replies;         /* The recorder rings this one when it has answered. */
    uint64_t claimed;         /* The offset of the first byte that no record has. */
    uint64_t newest_record;   /* The head of the list. */

    /* These never change. */
    uint64_t pid_namespace; /* The recorder's, or 0 if process ids cannot be compared. */
    uint64_t root_device;   /* The translator's libraries are under this root folder. */
    uint64_t root_inode;
    RkTranslatorOptions options;
    char path[64];                     /* Of this file, under /proc. */
    char dump_path[RK_DUMP_PATH_SIZE]; /* Where translations are listed; empty for nowhere. */

    int64_t now_ns;         /* The recorder's clock, when it last read the list. */
    uint64_t no_heap_bytes; /* The most that a process has mapped for files and the translator. */
    uint32_t is_full;
    uint32_t task_requests;  /* How often a task has had full arrays, or a trigger. */
    uint32_t is_damaged;     /* A translator has found a stray write. */
    uint32_t is_folded;      /* Some recursion was shortened. */
    uint32_t has_gaps;       /* Some stacks have lost their middle. */
    uint32_t has_regions;    /* A mark was obeyed. */
    uint32_t clock_readings; /* It stops at about RK_MANY_CLOCK_READINGS. */
    uint32_t has_timers;     /* The program has set a timer, slept, or read the cycle counter. */
    uint64_t waiting_calls;  /* The system calls that a steady count has left out. */
    uint32_t was_told_of_valgrind;
    uint32_t file_count;
    uint64_t file_keys[RK_MAX_FILES]; /* Set once the recorder has that file open. */
} RkTranslatorSession;

/** A file of code. The translator waits until the recorder has opened it and, if calls are
 * followed, has put its function map after the record. */
typedef struct {
    uint32_t file;
    int32_t pid;
    uint64_t inode;
    uint64_t start;
    uint64_t end;
    uint64_t file_offset;
    uint64_t task;
    uint32_t function_map_size;
} RkFileRecord;

/** An address space. After a fork, the first blocks are those of the parent's. */
typedef struct {
    uint64_t parent;
    uint32_t inherited_count;
    uint32_t block_count;
    uint32_t counter_count;
} RkSpaceRecord;

typedef enum {
    RK_TASK_FROM_EXEC,
    RK_TASK_IS_PROCESS,
    RK_TASK_IS_THREAD,
} RkTaskOrigin;

/** A thread. After an exec, the text has the arguments, each with its NUL. */
typedef struct {
    uint64_t space; /* Records are named by their offsets. */
    uint64_t creator;
    uint32_t origin; /* An RkTaskOrigin. */
    int32_t pid;
    int32_t tid;
    int32_t watched_pid;  /* Its process, as the recorder knows it; or 0. */
    uint32_t shares_pids; /* Ids mean the same to it as to the recorder. */
    uint32_t has_failed;  /* The translator itself has faulted. */
    uint32_t has_exited;
    uint32_t has_left; /* By an exec of a program that runs by itself. */
    uint32_t text_size;
    char name[RK_RECORD_NAME_SIZE];
    uint32_t event_count;
    uint64_t event_table;  /* The offset of its record, or 0. */
    uint64_t weight;       /* 1 while it is counted, and otherwise 0. */
    uint64_t instructions; /* Only when they are a clock. */
    uint32_t array_bytes;  /* Where its arrays of counters end, or 0. */
    uint32_t taken_counts; /* How many the recorder holds of those that it took out of them. */
    uint32_t has_dropped;  /* Its process has dropped counts. */
    /* While it waits at a function for the recorder to clear this: a block at the function's start,
     * and above RK_BLOCK_BITS a bit for each RkTrigger. */
    uint32_t trigger;
} RkTaskRecord;

typedef enum {
    RK_CUT_DROP, /* Forget what the process has counted since its last dump. */
    RK_CUT_DUMP, /* Keep that, under the name in the text if there is one. */
    /* Name what is counted from now on by the text, which has a line for each open region. The
     * name of a thread goes before that of its process. */
    RK_CUT_NAME_PROCESS,
    RK_CUT_NAME_THREAD,
    RK_CUT_CLOCK, /* The thread has read a clock. There is a cut only if that was a harness. */
} RkCutKind;

/** A request to read the counts so far, which the translator waits for. */
typedef struct {
    uint64_t task;
    uint32_t kind;
    /* For RK_CUT_CLOCK. The recorder answers with the last two. */
    uint32_t context;
    uint32_t clock;
    uint32_t is_timer;
    int64_t time_ns;
} RkCutRecord;

/** A question: are the random bytes that a thread has just got the seed of a hash map? */
typedef struct {
    /* Its pc, and then the topmost words of its stack that point to code. Some may be stale. */
    uint64_t positions[RK_MAX_SEED_CALLERS];
    uint32_t files[RK_MAX_SEED_CALLERS];
    uint32_t count;
    uint32_t is_for_hash_map; /* The answer. */
} RkSeedRecord;

/** The ring buffer for the memory events of an address space. */
typedef struct {
    uint64_t task; /* The space's first. */
    int64_t start_ns;
    uint64_t taken; /* How many events the recorder has read. */
} RkRingRecord;

typedef enum {
    /* Programs that run without the translator. The text is the path. */
    RK_PROBLEM_FOREIGN_PROGRAM,
    RK_PROBLEM_PRIVILEGED_PROGRAM,
    RK_PROBLEM_UNREADABLE_PROGRAM,
    RK_PROBLEM_TRACED_PROGRAM,
    RK_PROBLEM_OUT_OF_REACH,
    RK_PROBLEM_NO_MEMORY,

    /* The process was ended. The text says what it did. */
    RK_PROBLEM_FATAL,
    /* The process died of SIGILL. The text has the instruction's bytes. */
    RK_PROBLEM_ILLEGAL_INSTRUCTION,
    RK_PROBLEM_COUNT
} RkProblem;

typedef struct {
    uint64_t task;
    uint32_t problem;
    uint32_t file;
    uint64_t position; /* As a block's; 0 if it has no place. */
} RkProblemRecord;

typedef enum {
    RK_RECORD_FILE = 1,
    RK_RECORD_SPACE,
    RK_RECORD_TASK,
    RK_RECORD_PROBLEM,
    RK_RECORD_RING,
    RK_RECORD_SEED,
    RK_RECORD_CUT,
    RK_RECORD_EVENT_TABLE, /* Not on the list. */
} RkRecordKind;

typedef enum {
    RK_RECORD_OPEN,
    RK_RECORD_CLOSED,    /* The request is answered; the thread has ended. */
    RK_RECORD_WITHDRAWN, /* The clone or exec has failed. */
} RkRecordState;

typedef struct {
    uint64_t offset; /* Its own, as a check. */
    uint64_t older;  /* The next on the list. */
    uint32_t kind;
    uint32_t state;
    union {
        RkFileRecord file;
        RkSpaceRecord space;
        RkTaskRecord task;
        RkProblemRecord problem;
        RkRingRecord ring;
        RkSeedRecord seed;
        RkCutRecord cut;
        char room[112];
    };
    char text[RK_MIN_PAGE_SIZE - 136];
} RkRecord;

_Static_assert(sizeof(RkRecord) == RK_MIN_PAGE_SIZE, "a record is mapped by itself");

/** The room that a record takes in the file, with its array. */
static inline uint64_t rk_record_extent(RkRecordKind kind)
{
    static const uint64_t sizes[] = {
        [RK_RECORD_FILE] = RK_MAX_FUNCTION_MAP_ENTRIES * sizeof(RkFunctionMapEntry),
        [RK_RECORD_SPACE] = RK_MAX_BLOCKS * sizeof(RkListedBlock),
        [RK_RECORD_TASK] = RK_MAX_COUNTERS * sizeof(uint64_t),
        [RK_RECORD_RING] = RK_RING_LENGTH * sizeof(RkMemoryEvent),
        [RK_RECORD_EVENT_TABLE] = RK_MAX_EVENT_ENTRIES * sizeof(RkEventEntry)};
    return RK_MIN_PAGE_SIZE + sizes[kind];
}
