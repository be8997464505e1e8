#include "record/heap/preload/watcher.h"

#include "base/fd.h"
#include "base/units.h"
#include "record/heap/collect/function_filter.h"
#include "record/heap/preload/record_reader.h"
#include "record/heap/preload/unwind_tables.h"
#include "record/process/proc.h"
#include "record/process/watcher_thread.h"

#include <string.h>

static const int64_t shortest_tick_ns = RK_NS_PER_MS;
static const int64_t longest_tick_ns = 20 * RK_NS_PER_MS;

typedef struct {
    RkRecordReader reader;
    bool is_identified; /* It is in our PID namespace, so its pid is valid here. */
    bool is_gone;
    int64_t last_seen_ns;
} Watched;

struct RkHeapWatcher {
    RkHeapRun *run;
    const RkHeapSession *session;
    RkWatcherThread *thread;
    int64_t start_ns;
    int64_t next_tick_ns;
    uint64_t newest_offset; /* The head of the list, as last seen. */
    GPtrArray *watched;     /* Watched: the processes that are not collected yet. */
    GHashTable *by_offset;  /* RkHeapProcess */
    GHashTable *by_pid;     /* RkHeapProcess: the latest with each pid. */
    GHashTable *shared_cfi; /* RkCodeModule → RkSharedExtent */
    RkIgnoreFilter *filter;
};

static void watched_free(void *data)
{
    Watched *watched = data;
    g_array_unref(watched->reader.modules);
    rk_close(&watched->reader.process->resident_series.statm_fd);
    g_free(watched);
}

static RkHeapProcess *latest_with_pid(const RkHeapWatcher *watcher, pid_t pid)
{
    return g_hash_table_lookup(watcher->by_pid, GINT_TO_POINTER(pid));
}

static void refresh(Watched *watched)
{
    rk_record_reader_refresh(&watched->reader, watched->is_identified && !watched->is_gone
                                                   ? watched->reader.process->pid
                                                   : 0);
}

/* A new process with the same pid shows that the earlier one is gone. Returns the earlier one if it
 * became the new one through an exec. */
static RkHeapProcess *end_predecessor(RkHeapWatcher *watcher, const RkProcessState *successor)
{
    RkHeapProcess *process = latest_with_pid(watcher, successor->pid);
    for (guint i = watcher->watched->len; process && i--;) {
        Watched *watched = watcher->watched->pdata[i];
        if (watched->reader.process != process)
            continue;
        watched->is_gone = watched->is_identified && successor->is_known_by_pid;
        refresh(watched);
        return watched->reader.state.phase == RK_PHASE_REPLACED ? process : NULL;
    }
    return process && process->outcome == RK_PROCESS_REPLACED ? process : NULL;
}

static void add_process(RkHeapWatcher *watcher, uint64_t offset)
{
    Watched *watched = g_new(Watched, 1);
    *watched =
        (Watched){.reader = {.run = watcher->run, .session = watcher->session, .offset = offset},
                  .last_seen_ns = rk_now_ns()};
    RkRecordReader *reader = &watched->reader;
    const RkProcessState *state = &reader->state;
    rk_heap_session_read(watcher->session, offset, &reader->state, sizeof *state);
    const RkHeapProcess *origin =
        g_hash_table_lookup(watcher->by_offset, GSIZE_TO_POINTER(state->forked_from));
    const RkHeapProcess *parent = origin ? origin : end_predecessor(watcher, state);
    if (!parent)
        parent = latest_with_pid(watcher, state->parent_pid);
    reader->process =
        rk_heap_run_add_process(watcher->run, state->pid, parent, origin ? NULL : "?", NULL);
    reader->modules = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(RkAgentModule)), 1);

    watched->is_identified = state->is_known_by_pid == 1 && state->pid > 0;
    g_hash_table_insert(watcher->by_offset, GSIZE_TO_POINTER(offset), reader->process);
    g_hash_table_insert(watcher->by_pid, GINT_TO_POINTER(state->pid), reader->process);
    g_ptr_array_add(watcher->watched, watched);
}

static void add_new_processes(RkHeapWatcher *watcher)
{
    g_autoptr(GArray) offsets = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    uint64_t offset = __atomic_load_n(&watcher->session->shared->newest_process, __ATOMIC_ACQUIRE);
    uint64_t known = watcher->newest_offset;
    watcher->newest_offset = offset;
    /* Each offset is noted at once, so that the loop ends even if a stray write has made the list
     * circular. */
    while (offset && !g_hash_table_contains(watcher->by_offset, GSIZE_TO_POINTER(offset))) {
        g_hash_table_insert(watcher->by_offset, GSIZE_TO_POINTER(offset), NULL);
        RkProcessState state;
        rk_heap_session_read(watcher->session, offset, &state, sizeof state);
        if (state.offset != offset)
            break;
        g_array_append_val(offsets, offset);
        offset = state.older_process;
    }
    watcher->run->is_damaged |= offset != known;
    for (guint i = offsets->len; i--;)
        add_process(watcher, g_array_index(offsets, uint64_t, i));
}

static void sample(const RkHeapWatcher *watcher, Watched *watched, bool has_request)
{
    const RkProcessState *state = &watched->reader.state;
    RkHeapProcess *process = watched->reader.process;
    int64_t now_ns = rk_now_ns();
    int64_t time = watcher->run->options->clock == RK_CLOCK_BYTES
                       ? CLAMP(state->stats.now.traffic, 0, INT64_MAX / 2)
                       : now_ns - CLAMP(state->start_ns, 0, now_ns);
    if (!watched->is_identified || watched->is_gone)
        return;
    RkResidentSize size;
    /* After an exec, the figures are another program's. */
    if (state->phase == RK_PHASE_REPLACED ||
        !rk_resident_series_read(&process->resident_series, process->pid, &size)) {
        watched->is_gone = rk_proc_has_ended(process->pid);
        return;
    }
    /* The agent may have grown since `state` was read, as opening modules takes a while. */
    int64_t agent_bytes = 0;
    rk_heap_session_read(watcher->session,
                         watched->reader.offset + offsetof(RkProcessState, agent_bytes),
                         &agent_bytes, sizeof agent_bytes);
    agent_bytes = MAX(agent_bytes, state->agent_bytes);
    rk_resident_series_add(&process->resident_series, size, time,
                           CLAMP(agent_bytes, 0, INT64_MAX / 2));
    watched->last_seen_ns = now_ns;
    if (state->phase == RK_PHASE_EXITED && has_request)
        rk_resident_series_read_peak(&process->resident_series, process->pid);
}

static bool is_ignored(RkHeapWatcher *watcher, RkRecordReader *reader, uint32_t node)
{
    RkIgnoreDecision decision = RK_IGNORE_UNDECIDED;
    for (RkCodeLocation place;
         decision == RK_IGNORE_UNDECIDED && rk_record_reader_next_frame(reader, &node, &place);)
        decision = rk_ignore_filter_decide(watcher->filter, place);
    return decision == RK_IGNORE_YES;
}

static RkSharedExtent cfi_of(RkHeapWatcher *watcher, const RkRecordReader *reader, uint32_t id)
{
    const RkCodeModule *module =
        id < reader->modules->len ? g_array_index(reader->modules, RkAgentModule, id).code : NULL;
    if (!module || !module->rules)
        return (RkSharedExtent){0};
    RkSharedExtent *extent = g_hash_table_lookup(watcher->shared_cfi, module);
    if (!extent) {
        extent = g_new(RkSharedExtent, 1);
        *extent = rk_unwind_tables_share(watcher->session, module->rules);
        g_hash_table_insert(watcher->shared_cfi, (void *)module, extent);
    }
    return *extent;
}

static void send_reply(RkHeapWatcher *watcher, RkRecordReader *reader)
{
    const RkProcessState *state = &reader->state;
    RkAgentReply reply = {0};
    if (state->request == RK_REQUEST_IS_IGNORED)
        reply.is_ignored = is_ignored(watcher, reader, state->subject);
    else if (state->request == RK_REQUEST_CFI)
        reply.cfi = cfi_of(watcher, reader, state->subject);
    rk_heap_session_reply(watcher->session, reader->offset, state, reply);
}

static RkProcessOutcome outcome_of(RkProcessPhase phase, bool is_alive)
{
    if (phase == RK_PHASE_EXITED)
        return RK_PROCESS_EXITED;
    if (phase == RK_PHASE_REPLACED)
        return RK_PROCESS_REPLACED;
    return is_alive ? RK_PROCESS_SURVIVED : RK_PROCESS_KILLED;
}

static void collect(Watched *watched, bool is_alive)
{
    RkRecordReader *reader = &watched->reader;
    refresh(watched);
    reader->process->outcome = outcome_of(reader->state.phase, is_alive);
    rk_record_reader_collect(reader, MAX(reader->state.end_ns, watched->last_seen_ns));
}

static void poll_processes(RkHeapWatcher *watcher, bool is_tick)
{
    add_new_processes(watcher);
    for (guint i = 0; i < watcher->watched->len; i++) {
        Watched *watched = watcher->watched->pdata[i];
        RkRecordReader *reader = &watched->reader;
        refresh(watched);

        bool has_request = reader->state.request_number != reader->state.reply_number;
        if (is_tick || (has_request && reader->state.request == RK_REQUEST_POLL))
            sample(watcher, watched, has_request);
        if (has_request)
            send_reply(watcher, reader);
        if (!watched->is_gone)
            continue;
        collect(watched, false);
        rk_heap_session_release(watcher->session, reader->offset, &reader->state);
        g_ptr_array_remove_index(watcher->watched, i--);
    }
}

static int64_t poll_once(void *data)
{
    RkHeapWatcher *watcher = data;
    int64_t now_ns = rk_now_ns();
    bool is_tick = now_ns >= watcher->next_tick_ns;
    poll_processes(watcher, is_tick);
    if (is_tick) {
        __atomic_fetch_add(&watcher->session->shared->tick, 1, __ATOMIC_SEQ_CST);
        int64_t tick_ns = CLAMP((now_ns - watcher->start_ns) / RK_MAX_SNAPSHOTS, shortest_tick_ns,
                                longest_tick_ns);
        /* Tick less often among many processes, each of which takes some microseconds. */
        watcher->next_tick_ns = now_ns + tick_ns * (1 + watcher->watched->len / 32);
    }
    return watcher->next_tick_ns;
}

RkHeapWatcher *rk_heap_watcher_start(RkHeapRun *run, const RkHeapSession *session)
{
    RkHeapWatcher *watcher = g_new(RkHeapWatcher, 1);
    *watcher = (RkHeapWatcher){.run = run,
                               .session = session,
                               .start_ns = rk_now_ns(),
                               .watched = g_ptr_array_new_with_free_func(watched_free),
                               .by_offset = g_hash_table_new(NULL, NULL),
                               .by_pid = g_hash_table_new(NULL, NULL),
                               .shared_cfi = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                               .filter = rk_ignore_filter_new(run)};
    watcher->thread = rk_watcher_thread_start(&session->shared->doorbell, poll_once, watcher);
    return watcher;
}

void rk_heap_watcher_finish(RkHeapWatcher *watcher)
{
    RkSharedSession *shared = watcher->session->shared;
    rk_watcher_thread_stop(watcher->thread);
    poll_processes(watcher, true);
    for (guint i = 0; i < watcher->watched->len; i++) {
        Watched *watched = watcher->watched->pdata[i];
        collect(watched, !rk_proc_has_ended(watched->reader.process->pid));
    }
    watcher->run->is_damaged |= !rk_heap_session_is_intact(watcher->session);
    memcpy(watcher->run->unseen, shared->unseen, sizeof shared->unseen);
    watcher->run->lost_processes = __atomic_load_n(&shared->lost_processes, __ATOMIC_RELAXED);
    watcher->run->missed_in_handlers +=
        __atomic_load_n(&shared->missed_in_handlers, __ATOMIC_RELAXED);
    rk_ignore_filter_free(watcher->filter);
    g_hash_table_unref(watcher->shared_cfi);
    g_hash_table_unref(watcher->by_pid);
    g_hash_table_unref(watcher->by_offset);
    g_ptr_array_unref(watcher->watched);
    g_free(watcher);
}
