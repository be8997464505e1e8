#include "record/count/watcher.h"

#include "agents/system_x86_64.h"
#include "base/child.h"
#include "base/units.h"
#include "record/count/collect.h"
#include "record/proc.h"

#include <errno.h>
#include <signal.h>
#include <string.h>

static const int64_t tick_ns = 50 * RK_NS_PER_MS;

typedef struct {
    uint64_t offset;
    RkSpace *space;
    RkCountedThread *thread;
    bool is_over;
} Task;

struct RkCountWatcher {
    RkCollection collection;
    GThread *thread;
    bool should_stop;
    GHashTable *seen;      /* The offset of every record. */
    GHashTable *by_offset; /* RkSpace or RkCountedThread, by its record's offset plus its kind. */
    GPtrArray *spaces;
    GArray *tasks;    /* Task: those that are not collected yet. */
    GArray *problems; /* Offsets. They can be withdrawn, and so are read at the end. */
};

static void *find(const RkCountWatcher *watcher, RkRecordKind kind, uint64_t offset)
{
    return offset % RK_PAGE
               ? NULL
               : g_hash_table_lookup(watcher->by_offset, GSIZE_TO_POINTER(offset + kind));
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

static RkCountedThread *admit_task(RkCountWatcher *watcher, const RkRecord *record)
{
    RkCountRun *run = watcher->collection.run;
    const RkCountedThread *creator = find(watcher, RK_RECORD_TASK, record->task.creator);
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
            .command = is_exec ? command_in(record) : g_strdup(creator->process->command)};
        g_ptr_array_add(run->processes, thread->process);
    }
    if (is_exec && creator) {
        RkRecord before;
        if (rk_count_file_peek(watcher->collection.file, record->task.creator, &before))
            thread->process->watched_pid = before.task.watched_pid;
        if (!thread->process->watched_pid)
            thread->process->watched_pid = creator->process->watched_pid;
        creator->process->is_replaced = true;
    }
    space->users++;
    g_array_append_vals(watcher->tasks, (&(Task){record->offset, space, thread}), 1);
    return thread;
}

static void admit(RkCountWatcher *watcher, const RkRecord *record)
{
    void *counterpart = NULL;
    if (record->kind == RK_RECORD_FILE) {
        rk_code_files_add(watcher->collection.files, record);
        rk_count_file_answer(watcher->collection.file, record->offset);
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

static bool is_over(const RkCountWatcher *watcher, const Task *task)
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

static void collect_ended(RkCountWatcher *watcher)
{
    Task *tasks = (Task *)watcher->tasks->data;
    for (guint i = 0; i < watcher->tasks->len; i++)
        tasks[i].is_over = is_over(watcher, &tasks[i]);
    /* Only now, so that whatever they started keeps their space alive. */
    admit_newcomers(watcher);
    tasks = (Task *)watcher->tasks->data;
    guint kept = 0;
    for (guint i = 0; i < watcher->tasks->len; i++) {
        if (!tasks[i].is_over) {
            tasks[kept++] = tasks[i];
            continue;
        }
        rk_collect_task(&watcher->collection, tasks[i].offset, tasks[i].space, tasks[i].thread);
        rk_release_task(&watcher->collection, tasks[i].offset, tasks[i].space);
    }
    g_array_set_size(watcher->tasks, kept);
}

static void *watch(void *data)
{
    RkCountWatcher *watcher = data;
    uint32_t *doorbell = &watcher->collection.file->session->doorbell;
    for (int64_t next_tick_ns = rk_now_ns() + tick_ns;;) {
        uint32_t rings = __atomic_load_n(doorbell, __ATOMIC_SEQ_CST);
        if (__atomic_load_n(&watcher->should_stop, __ATOMIC_SEQ_CST))
            return NULL;
        admit_newcomers(watcher);
        if (rk_now_ns() >= next_tick_ns) {
            collect_ended(watcher);
            next_tick_ns = rk_now_ns() + tick_ns;
        }
        int64_t now_ns = rk_now_ns();
        rk_await_ring(doorbell, rings, rk_ns_timespec(MAX(next_tick_ns - now_ns, 0)));
    }
}

RkCountWatcher *rk_count_watcher_start(RkCountRun *run, const RkCountFile *file)
{
    RkCountWatcher *watcher = g_new(RkCountWatcher, 1);
    *watcher = (RkCountWatcher){.collection = {run, file, rk_code_files_new(run)},
                                .seen = g_hash_table_new(NULL, NULL),
                                .by_offset = g_hash_table_new(NULL, NULL),
                                .spaces = g_ptr_array_new_with_free_func(g_free),
                                .tasks = g_array_new(FALSE, FALSE, sizeof(Task)),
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
    const RkCountedThread *thread = find(watcher, RK_RECORD_TASK, record.problem.task);
    RkCountProblem problem = {
        record.problem.problem, thread ? thread->process : NULL,
        .text = g_memdup2(record.text, MAX(strlen(record.text) + 1, RK_LONGEST_INSTRUCTION))};
    if (thread && record.problem.position)
        problem.place = rk_code_files_place(watcher->collection.files, thread->process,
                                            record.problem.file, record.problem.position);
    g_array_append_val(run->problems, problem);
}

static bool is_running(const RkCountWatcher *watcher, const Task *task)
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
        const Task *task = &g_array_index(watcher->tasks, Task, i);
        task->thread->process->has_survived |= is_running(watcher, task);
        rk_collect_task(collection, task->offset, task->space, task->thread);
    }
    for (guint i = 0; i < watcher->problems->len; i++)
        collect_problem(watcher, g_array_index(watcher->problems, uint64_t, i));
    collection->run->is_full = collection->file->session->is_full;
    rk_code_files_free(collection->files);
    g_hash_table_unref(watcher->seen);
    g_hash_table_unref(watcher->by_offset);
    g_ptr_array_unref(watcher->spaces);
    g_array_unref(watcher->tasks);
    g_array_unref(watcher->problems);
    g_free(watcher);
}
