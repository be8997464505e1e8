#include "record/count/watcher.h"

#include "agents/system_x86_64.h"
#include "base/child.h"
#include "base/units.h"
#include "record/count/collect.h"
#include "record/proc.h"
#include "record/shared_file.h"

#include <errno.h>
#include <signal.h>
#include <string.h>

static const int64_t tick_ns = 50 * RK_NS_PER_MS;

struct RkCountWatcher {
    RkCollection collection;
    GThread *thread;
    bool should_stop;
    GHashTable *seen;      /* The offset of every record. */
    GHashTable *by_offset; /* RkSpace or RkTask, by its record's offset plus its kind. */
    GPtrArray *spaces;
    GPtrArray *all_tasks;
    GPtrArray *tasks; /* Those that are not collected yet. */
    const RkMemoryListener *listener;
    GArray *rings;    /* RkRing: those that are open. */
    GArray *problems; /* Offsets. They can be withdrawn, and so are read at the end. */
};

static void *find(const RkCountWatcher *watcher, RkRecordKind kind, uint64_t offset)
{
    return offset % RK_PAGE
               ? NULL
               : g_hash_table_lookup(watcher->by_offset, GSIZE_TO_POINTER(offset + kind));
}

static RkCountedThread *find_thread(const RkCountWatcher *watcher, uint64_t offset)
{
    const RkTask *task = find(watcher, RK_RECORD_TASK, offset);
    return task ? task->thread : NULL;
}

static void task_free(void *data)
{
    g_clear_pointer(&((RkTask *)data)->nodes, g_array_unref);
    g_free(data);
}

static void succeed(const RkCountWatcher *watcher, RkCountedProcess *process,
                    RkCountedProcess *replaced, uint64_t creator)
{
    RkRecord before;
    rk_count_file_peek(watcher->collection.file, creator, &before);
    process->watched_pid =
        before.task.watched_pid > 0 ? before.task.watched_pid : replaced->watched_pid;
    process->began_in_region = before.task.epoch ? before.task.weight : replaced->began_in_region;
    replaced->is_replaced = true;
}

static char *command_in(const RkRecord *record)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    const char *end = record->text + MIN(record->task.text_size, sizeof record->text);
    for (const char *word = record->text; word < end; word += strlen(word) + 1)
        g_ptr_array_add(words, (char *)word);
    g_ptr_array_add(words, NULL);
    return rk_command_line((char **)words->pdata);
}

static RkTask *admit_task(RkCountWatcher *watcher, const RkRecord *record)
{
    RkCountRun *run = watcher->collection.run;
    const RkCountedThread *creator = find_thread(watcher, record->task.creator);
    RkSpace *space = find(watcher, RK_RECORD_SPACE, record->task.space);
    bool is_exec = record->task.birth == RK_BORN_BY_EXEC;
    if (!space || !(creator || is_exec)) {
        run->is_damaged = true;
        return NULL;
    }
    RkCountedThread *thread = g_new0(RkCountedThread, 1);
    g_ptr_array_add(run->threads, thread);
    if (record->task.birth == RK_BORN_AS_THREAD) {
        thread->process = creator->process;
    } else {
        thread->process = g_new(RkCountedProcess, 1);
        *thread->process = (RkCountedProcess){
            .parent = creator ? creator->process : NULL,
            .name = g_strdup(is_exec ? record->task.name : creator->process->name),
            .command = is_exec ? command_in(record) : g_strdup(creator->process->command),
            .has_allocator = !is_exec && creator->process->has_allocator,
            .began_in_region = !is_exec && creator->process->began_in_region};
        g_ptr_array_add(run->processes, thread->process);
    }
    if (is_exec && creator)
        succeed(watcher, thread->process, creator->process, record->task.creator);
    space->users++;
    space->live_tasks++;
    RkTask *task = g_new(RkTask, 1);
    *task = (RkTask){record->offset, space, thread,
                     g_array_set_size(g_array_new(FALSE, TRUE, sizeof(uint32_t)), 1)};
    g_ptr_array_add(watcher->all_tasks, task);
    g_ptr_array_add(watcher->tasks, task);
    return task;
}

static void admit_file(RkCountWatcher *watcher, const RkRecord *record)
{
    const RkCollection *collection = &watcher->collection;
    rk_code_files_add(collection->files, record);
    if (rk_plan_follows_calls(&collection->run->plan)) {
        const GArray *landmarks = rk_code_files_landmarks(collection->files, record->file.file);
        RkCountedThread *thread = find_thread(watcher, record->file.task);
        for (guint i = 0; thread && i < landmarks->len; i++)
            thread->process->has_allocator |=
                g_array_index(landmarks, RkLandmark, i).kind == RK_HOOK_MALLOC;
        if (landmarks->len)
            rk_count_file_answer(collection->file, record->offset + sizeof *record, landmarks->data,
                                 landmarks->len * sizeof(RkLandmark));
        rk_count_file_answer(collection->file,
                             record->offset + offsetof(RkRecord, file.landmark_count),
                             &landmarks->len, sizeof landmarks->len);
    }
    rk_count_file_answer(collection->file, record->offset + offsetof(RkRecord, state),
                         &(uint32_t){RK_RECORD_CLOSED}, sizeof record->state);
}

static void admit_ring(RkCountWatcher *watcher, const RkRecord *record)
{
    const RkMemoryListener *listener = watcher->listener;
    const RkTask *task = find(watcher, RK_RECORD_TASK, record->ring.task);
    if (!task || !listener) {
        watcher->collection.run->is_damaged = true;
        return;
    }
    RkRing ring = {record->offset, 0, task->space,
                   listener->open(listener->self, task->thread->process, record->ring.start_ns)};
    g_array_append_val(watcher->rings, ring);
}

static void admit(RkCountWatcher *watcher, const RkRecord *record)
{
    void *counterpart = NULL;
    if (record->kind == RK_RECORD_FILE) {
        admit_file(watcher, record);
    } else if (record->kind == RK_RECORD_RING) {
        admit_ring(watcher, record);
    } else if (record->kind == RK_RECORD_SPACE) {
        counterpart = rk_space_new(record, find(watcher, RK_RECORD_SPACE, record->space.parent));
        g_ptr_array_add(watcher->spaces, counterpart);
    } else if (record->kind == RK_RECORD_TASK) {
        counterpart = admit_task(watcher, record);
    } else if (record->kind == RK_RECORD_PROBLEM) {
        g_array_append_val(watcher->problems, record->offset);
    } else {
        watcher->collection.run->is_damaged = true;
    }
    if (counterpart)
        g_hash_table_insert(watcher->by_offset, GSIZE_TO_POINTER(record->offset + record->kind),
                            counterpart);
}

static void admit_newcomers(RkCountWatcher *watcher)
{
    const RkCountFile *file = watcher->collection.file;
    g_autoptr(GArray) offsets = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    RkRecord record;
    uint64_t offset = __atomic_load_n(&file->session->newest_record, __ATOMIC_ACQUIRE);
    /* Each is entered at once, so that a list that has been bent into a ring ends too. */
    for (; offset && g_hash_table_add(watcher->seen, GSIZE_TO_POINTER(offset));
         offset = record.older) {
        if (offset % RK_PAGE || !rk_count_file_peek(file, offset, &record)) {
            watcher->collection.run->is_damaged = true;
            break;
        }
        g_array_append_val(offsets, offset);
    }
    for (guint i = offsets->len; i--;)
        if (rk_count_file_read(file, g_array_index(offsets, uint64_t, i), &record))
            admit(watcher, &record);
}

static bool is_over(const RkCountWatcher *watcher, const RkTask *task)
{
    RkRecord record;
    RkCountedProcess *process = task->thread->process;
    if (!rk_count_file_peek(watcher->collection.file, task->offset, &record))
        return true;
    if (record.task.watched_pid > 0)
        process->watched_pid = record.task.watched_pid;
    return record.state != RK_RECORD_OPEN || process->is_replaced ||
           (process->watched_pid > 0 && kill(process->watched_pid, 0) != 0 && errno == ESRCH);
}

static void drain(RkCountWatcher *watcher, guint index, bool is_final)
{
    const RkCollection *collection = &watcher->collection;
    RkRing ring = g_array_index(watcher->rings, RkRing, index);
    uint64_t first = ring.taken;
    RkMemoryEvent events[512];
    /* No further than once round, so that the others have their turn. */
    for (size_t count;
         ring.taken - first < RK_RING_LENGTH &&
         (count = rk_ring_take(collection->file, &ring, is_final, events, G_N_ELEMENTS(events)));) {
        for (RkMemoryEvent *event = events; event < events + count; event++) {
            if (!find(watcher, RK_RECORD_TASK, event->task))
                admit_newcomers(watcher);
            RkTask *task = find(watcher, RK_RECORD_TASK, event->task);
            collection->run->is_damaged |= !task;
            if (!task)
                continue;
            event->node = rk_task_node(collection, task, event->node);
            watcher->listener->take(ring.source, task->thread, event);
        }
    }
    g_array_index(watcher->rings, RkRing, index).taken = ring.taken;
    if (ring.taken != first)
        rk_count_file_answer(collection->file, ring.offset + offsetof(RkRecord, ring.taken),
                             &ring.taken, sizeof ring.taken);
}

static void drain_rings(RkCountWatcher *watcher)
{
    for (guint i = 0; i < watcher->rings->len; i++) {
        RkRing ring = g_array_index(watcher->rings, RkRing, i);
        bool has_ended = !ring.space->live_tasks;
        drain(watcher, i, has_ended);
        if (!has_ended)
            continue;
        watcher->listener->close(ring.source, rk_now_ns(), ring.space->instructions);
        rk_shared_file_punch(watcher->collection.file->fd, ring.offset,
                             rk_record_extent(RK_RECORD_RING));
        g_array_remove_index(watcher->rings, i--);
    }
}

static void collect(RkCountWatcher *watcher, RkTask *task)
{
    rk_collect_task(&watcher->collection, task);
    task->space->live_tasks--;
    /* Its last events may still wait behind another thread's. */
    if (!watcher->listener)
        g_clear_pointer(&task->nodes, g_array_unref);
}

static void collect_ended(RkCountWatcher *watcher)
{
    GPtrArray *tasks = watcher->tasks;
    for (guint i = 0; i < tasks->len; i++)
        ((RkTask *)tasks->pdata[i])->is_over = is_over(watcher, tasks->pdata[i]);
    /* Only now, so that whatever they started keeps their space alive. */
    admit_newcomers(watcher);
    guint kept = 0;
    for (guint i = 0; i < tasks->len; i++) {
        RkTask *task = tasks->pdata[i];
        if (!task->is_over) {
            tasks->pdata[kept++] = task;
            continue;
        }
        collect(watcher, task);
        rk_release_task(&watcher->collection, task);
    }
    g_ptr_array_set_size(tasks, (int)kept);
}

static void *watch(void *data)
{
    RkCountWatcher *watcher = data;
    RkCountSession *session = watcher->collection.file->session;
    int64_t start_ns = rk_now_ns();
    for (int64_t next_tick_ns = start_ns + tick_ns;;) {
        uint32_t rings = __atomic_load_n(&session->doorbell, __ATOMIC_SEQ_CST);
        if (__atomic_load_n(&watcher->should_stop, __ATOMIC_SEQ_CST))
            return NULL;
        __atomic_store_n(&session->now_ns, rk_now_ns(), __ATOMIC_RELAXED);
        admit_newcomers(watcher);
        if (rk_now_ns() >= next_tick_ns) {
            collect_ended(watcher);
            next_tick_ns = rk_now_ns() + tick_ns;
        }
        drain_rings(watcher);
        int64_t now_ns = rk_now_ns();
        int64_t pause_ns = MAX(next_tick_ns - now_ns, 0);
        /* Events take their time from this loop. */
        if (watcher->listener)
            pause_ns = MIN(pause_ns, MAX((now_ns - start_ns) / 256, RK_NS_PER_MS));
        rk_await_ring(&session->doorbell, rings, rk_ns_timespec(pause_ns));
    }
}

RkCountWatcher *rk_count_watcher_start(RkCountRun *run, const RkCountFile *file,
                                       const RkMemoryListener *listener)
{
    RkCountWatcher *watcher = g_new(RkCountWatcher, 1);
    *watcher = (RkCountWatcher){.collection = {run, file, rk_code_files_new(run)},
                                .seen = g_hash_table_new(NULL, NULL),
                                .by_offset = g_hash_table_new(NULL, NULL),
                                .spaces = g_ptr_array_new_with_free_func(rk_space_free),
                                .all_tasks = g_ptr_array_new_with_free_func(task_free),
                                .tasks = g_ptr_array_new(),
                                .listener = listener,
                                .rings = g_array_new(FALSE, FALSE, sizeof(RkRing)),
                                .problems = g_array_new(FALSE, FALSE, sizeof(uint64_t))};
    watcher->thread = g_thread_new("watcher", watch, watcher);
    return watcher;
}

static void collect_problem(RkCountWatcher *watcher, uint64_t offset)
{
    RkRecord record;
    RkCountRun *run = watcher->collection.run;
    if (!rk_count_file_read(watcher->collection.file, offset, &record) ||
        record.problem.problem >= RK_PROBLEM_COUNT) {
        run->is_damaged = true;
        return;
    }
    if (record.state == RK_RECORD_WITHDRAWN)
        return;
    const RkCountedThread *thread = find_thread(watcher, record.problem.task);
    RkCountProblem problem = {
        record.problem.problem, thread ? thread->process : NULL,
        .text = g_memdup2(record.text, MAX(strlen(record.text) + 1, RK_LONGEST_INSTRUCTION))};
    if (thread && record.problem.position) {
        RkPlace place = rk_code_files_place(watcher->collection.files, thread->process,
                                            record.problem.file, record.problem.position);
        problem.stack = rk_stack_tree_add_frame(run->tree, 0, &place);
    }
    if (thread && problem.problem == RK_PROBLEM_LEFT_AT_EXEC)
        thread->process->has_left = true;
    g_array_append_val(run->problems, problem);
}

static bool is_running(const RkCountWatcher *watcher, const RkTask *task)
{
    const RkCountedProcess *process = task->thread->process;
    return !is_over(watcher, task) && process->watched_pid > 0 &&
           !rk_proc_has_ended(process->watched_pid);
}

void rk_count_watcher_finish(RkCountWatcher *watcher)
{
    RkCollection *collection = &watcher->collection;
    __atomic_store_n(&watcher->should_stop, true, __ATOMIC_SEQ_CST);
    rk_ring(&collection->file->session->doorbell);
    g_thread_join(watcher->thread);
    admit_newcomers(watcher);
    for (guint i = 0; i < watcher->tasks->len; i++) {
        RkTask *task = watcher->tasks->pdata[i];
        task->thread->process->has_survived |= is_running(watcher, task);
        collect(watcher, task);
    }
    for (guint i = 0; i < watcher->problems->len; i++)
        collect_problem(watcher, g_array_index(watcher->problems, uint64_t, i));
    for (guint i = 0; i < watcher->spaces->len; i++)
        ((RkSpace *)watcher->spaces->pdata[i])->live_tasks = 0;
    while (watcher->rings->len)
        drain_rings(watcher);
    rk_code_files_free(collection->files);
    g_hash_table_unref(watcher->seen);
    g_hash_table_unref(watcher->by_offset);
    g_ptr_array_unref(watcher->spaces);
    g_ptr_array_unref(watcher->tasks);
    g_ptr_array_unref(watcher->all_tasks);
    g_array_unref(watcher->rings);
    g_array_unref(watcher->problems);
    g_free(watcher);
}
