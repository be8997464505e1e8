/* Reading one thread's counters out of shared memory. */
#pragma once

#include "record/count/code_files.h"
#include "record/count/count_file.h"

typedef struct {
    RkCountRun *run;
    const RkCountFile *file;
    RkCodeFiles *files;
} RkCollection;

typedef struct RkSpace {
    uint64_t offset;
    struct RkSpace *parent;
    uint32_t inherited_count;
    unsigned users; /* Tasks that are not released, and spaces that inherit from it. */
} RkSpace;

/** `parent` may be NULL. g_free() frees the result. */
RkSpace *rk_space_new(const RkRecord *record, RkSpace *parent);

void rk_collect_task(const RkCollection *collection, uint64_t offset, const RkSpace *space,
                     RkCountedThread *thread);

/** Gives back the memory of a task that has ended, and its space's if that was the last user. */
void rk_release_task(const RkCollection *collection, uint64_t offset, RkSpace *space);
