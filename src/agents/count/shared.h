/* What the translator and the recorder share: one sparse memory file.
 *
 * It starts with the session. Translators claim room for records after that, fill them and put them
 * on a list, so the recorder sees them in order. A record is one page; a space's is followed by its
 * blocks, and a task's by its counters, one for each block. Nothing is written at the end of a run,
 * so a program that is killed keeps its counts. The program can overwrite any of it. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    RK_PAGE = 4096,
    RK_MOST_BLOCKS = 1 << 23,
    RK_MOST_FILES = 1 << 14,
    RK_BLOCK_MOST_INSTRUCTIONS = 36,
    RK_LONGEST_INSTRUCTION = 15,
    RK_COUNT_NAME_SIZE = 16,
};

/* Other files are numbered as they are announced. */
enum {
    RK_FILE_GENERATED,
    RK_FILE_VDSO,
    RK_FIRST_FILE,
};

typedef enum {
    RK_CPU_NATIVE,
    RK_CPU_V2,
    RK_CPU_V3,
    RK_CPU_V4,
} RkCpuLevel;

/** Instructions that always run together, and so share a counter. */
typedef struct {
    uint64_t position; /* The offset in the file; for generated code, the address. */
    uint32_t file;
    uint8_t is_syscall; /* Then it has no other instruction. */
    uint8_t count;
    uint8_t lengths[RK_BLOCK_MOST_INSTRUCTIONS / 2]; /* Four bits each. */
} RkCountedBlock;

static inline unsigned rk_length_in_block(const RkCountedBlock *block, unsigned index)
{
    return block->lengths[index / 2] >> index % 2 * 4 & 15;
}

static inline void rk_extend_block(RkCountedBlock *block, unsigned length)
{
    block->lengths[block->count / 2] |= length << block->count % 2 * 4;
    block->count++;
}

typedef struct {
    pthread_mutex_t presence; /* Robust, and held by the recorder for as long as it listens. */
    uint32_t doorbell;
    uint32_t replies;
    uint64_t file_size;
    uint64_t claimed;
    uint64_t newest_record;
    uint64_t pid_namespace; /* The recorder's, or 0 if process ids cannot be compared. */
    uint64_t root_device;   /* The translator's libraries are under this root folder. */
    uint64_t root_inode;
    uint32_t cpu_level;
    uint32_t is_full;
    char path[64]; /* Of this file, under /proc. */
    uint32_t file_count;
    uint64_t file_keys[RK_MOST_FILES]; /* Set once the recorder has that file open. */
} RkCountSession;

/** A file of code. The translator waits until the recorder has opened it. */
typedef struct {
    uint32_t file;
    int32_t pid;
    uint64_t inode;
    uint64_t start;
    uint64_t end;
    uint64_t file_offset;
} RkFileRecord;

/** An address space. After a fork, the first blocks are those of the parent's. */
typedef struct {
    uint64_t parent;
    uint32_t inherited_count;
    uint32_t block_count;
} RkSpaceRecord;

typedef enum {
    RK_BORN_BY_EXEC,
    RK_BORN_AS_PROCESS,
    RK_BORN_AS_THREAD,
} RkBirth;

/** A thread. After an exec, the text has the arguments, each with its NUL. */
typedef struct {
    uint64_t space;
    uint64_t creator;
    uint32_t birth;
    int32_t pid;
    int32_t tid;
    int32_t watched_pid;  /* Its process, as the recorder knows it; or 0. */
    uint32_t shares_pids; /* Ids mean the same to it as to the recorder. */
    uint32_t has_failed;  /* The translator itself has faulted. */
    uint32_t text_size;
    char name[RK_COUNT_NAME_SIZE];
} RkTaskRecord;

typedef enum {
    /* Programs that run without the translator. The text is the path. */
    RK_PROBLEM_FOREIGN_PROGRAM,
    RK_PROBLEM_PRIVILEGED_PROGRAM,
    RK_PROBLEM_UNREADABLE_PROGRAM,
    RK_PROBLEM_TRACED_PROGRAM,
    RK_PROBLEM_OUT_OF_REACH,
    /* The process was ended. The text says what it did. */
    RK_PROBLEM_REFUSAL,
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
} RkRecordKind;

typedef enum {
    RK_RECORD_OPEN,
    RK_RECORD_CLOSED,    /* The file has been opened; the thread has ended. */
    RK_RECORD_WITHDRAWN, /* The clone or exec has failed. */
} RkRecordState;

typedef struct {
    uint64_t offset; /* Its own, as a check. */
    uint64_t older;
    uint32_t kind;
    uint32_t state;
    union {
        RkFileRecord file;
        RkSpaceRecord space;
        RkTaskRecord task;
        RkProblemRecord problem;
        char room[104];
    };
    char text[RK_PAGE - 128];
} RkRecord;

_Static_assert(sizeof(RkRecord) == RK_PAGE, "a record is mapped by itself");

static inline uint64_t rk_record_extent(RkRecordKind kind)
{
    return RK_PAGE + (uint64_t)RK_MOST_BLOCKS * (kind == RK_RECORD_SPACE  ? sizeof(RkCountedBlock)
                                                 : kind == RK_RECORD_TASK ? sizeof(uint64_t)
                                                                          : 0);
}

static inline uint64_t rk_page_down(uint64_t address)
{
    return address & -(uint64_t)RK_PAGE;
}

static inline uint64_t rk_page_up(uint64_t address)
{
    return rk_page_down(address + RK_PAGE - 1);
}
