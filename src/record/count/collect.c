#include "record/count/collect.h"

#include "record/shared_file.h"

#include <string.h>

enum {
    COUNTERS_AT_ONCE = 4096,
    BLOCKS_AT_ONCE = 256,
};

RkSpace *rk_space_new(const RkRecord *record, RkSpace *parent)
{
    RkSpace *space = g_new(RkSpace, 1);
    *space = (RkSpace){record->offset, parent, parent ? record->space.inherited_count : 0};
    if (parent)
        parent->users++;
    return space;
}

typedef struct {
    uint32_t first;
    uint32_t end;
    RkCountedBlock blocks[BLOCKS_AT_ONCE];
} Window;

/* Counters must be asked for in rising order. */
static RkCountedBlock block_of(const RkCollection *collection, const RkSpace *space, Window *window,
                               uint32_t counter)
{
    if (counter >= window->end) {
        window->first = counter;
        window->end = counter + BLOCKS_AT_ONCE;
        for (; counter < space->inherited_count; space = space->parent)
            window->end = MIN(window->end, space->inherited_count);
        rk_shared_file_read(collection->file->fd,
                            space->offset + sizeof(RkRecord) +
                                (counter - space->inherited_count) * sizeof(RkCountedBlock),
                            window->blocks, sizeof window->blocks);
    }
    return window->blocks[counter - window->first];
}

static void add_count(const RkCollection *collection, RkCountedThread *thread, RkCountedBlock block,
                      uint64_t count)
{
    /* A year's worth. */
    static const uint64_t most_plausible = UINT64_C(1) << 56;
    if (!block.count || block.count > RK_BLOCK_MOST_INSTRUCTIONS || count > most_plausible) {
        collection->run->is_damaged = true;
        return;
    }
    RkPlace place =
        rk_code_files_place(collection->files, thread->process, block.file, block.position);
    block.position = place.address;
    block.file = 0;
    rk_thread_add_count(
        thread, rk_table_intern(&collection->run->blocks, &(RkPlacedBlock){block, place.module}),
        count);
}

void rk_collect_task(const RkCollection *collection, uint64_t offset, const RkSpace *space,
                     RkCountedThread *thread)
{
    RkRecord record;
    RkRecord space_record;
    if (!rk_count_file_peek(collection->file, offset, &record) ||
        !rk_count_file_peek(collection->file, space->offset, &space_record)) {
        collection->run->is_damaged = true;
        return;
    }
    if (record.state == RK_RECORD_WITHDRAWN || !record.task.pid)
        return;
    thread->tid = record.task.tid;
    memcpy(thread->name, record.task.name, sizeof thread->name);
    thread->counts = g_byte_array_new();
    thread->process->pid = record.task.pid;
    thread->process->thread_count++;
    thread->process->has_failed |= record.task.has_failed != 0;

    Window window = {0};
    uint64_t counters[COUNTERS_AT_ONCE];
    uint32_t end = MIN(space_record.space.block_count, RK_MOST_BLOCKS);
    for (uint32_t first = 0; first < end; first += COUNTERS_AT_ONCE) {
        uint32_t count = MIN(end - first, COUNTERS_AT_ONCE);
        rk_shared_file_read(collection->file->fd, offset + sizeof record + first * sizeof *counters,
                            counters, count * sizeof *counters);
        for (uint32_t i = 0; i < count; i++)
            if (counters[i])
                add_count(collection, thread, block_of(collection, space, &window, first + i),
                          counters[i]);
    }
}

void rk_release_task(const RkCollection *collection, uint64_t offset, RkSpace *space)
{
    rk_shared_file_punch(collection->file->fd, offset, rk_record_extent(RK_RECORD_TASK));
    for (; space && !--space->users; space = space->parent)
        rk_shared_file_punch(collection->file->fd, space->offset,
                             rk_record_extent(RK_RECORD_SPACE));
}
