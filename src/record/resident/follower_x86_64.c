#include "record/resident/follower.h"

#include "base/fd.h"
#include "base/units.h"
#include "record/proc.h"
#include "record/resident/resumption_x86_64.h"
#include "record/stack_window.h"
#include "record/trace/filter.h"

#include <string.h>
#include <sys/mman.h>

enum {
    /* Less is not worth a stop: as a new mapping, as a release, or as growth. */
    NOTABLE_BYTES = 128 * 1024,
    /* Nor is growth by less than this fraction of a process. */
    NOTABLE_FRACTION = 128,
    LEAST_PAUSE_NS = 250000,
    MOST_FRAMES = 2048,
    LAST_ERRNO = 4095,
    PAGE_BYTES = 4096,
    ADVICE_DONTNEED_LOCKED = 24, /* Newer than some C libraries' headers. */
};

typedef struct {
    pid_t tid;
    RkSpace *space; /* NULL before the command's first exec, and from the thread's exit on. */
    int stat_fd;
    int64_t faults;
    bool is_wanted; /* It has been interrupted for its stack. */
    bool is_in_call;
    bool is_releasing;
    bool is_dying;         /* It was the last of its space. */
    RkKnownMapping target; /* What its call releases memory from. */
    RkResumption resumption;
} Task;

struct RkFollower {
    RkCensus *census;
    GHashTable *tasks;
};

#define LOAD_ARGUMENT(index, half) \
    LOAD_WORD(offsetof(struct seccomp_data, args[index]) + sizeof(uint32_t) * (half))

bool rk_follow_self(void)
{
    static const uint32_t calls[] = {SYS_munmap, SYS_brk,    SYS_mremap,  SYS_madvise,
                                     SYS_shmdt,  SYS_execve, SYS_execveat};
    struct sock_filter code[4 + 2 * G_N_ELEMENTS(calls) + 10];
    struct sock_filter *at = code;
    *at++ = LOAD_WORD(offsetof(struct seccomp_data, arch));
    *at++ = SKIP(BPF_JEQ, AUDIT_ARCH_X86_64, 1, 0);
    *at++ = RETURN(SECCOMP_RET_ALLOW);
    *at++ = LOAD_WORD(offsetof(struct seccomp_data, nr));
    for (size_t i = 0; i < G_N_ELEMENTS(calls); i++) {
        *at++ = SKIP(BPF_JEQ, calls[i], 0, 1);
        *at++ = RETURN(SECCOMP_RET_TRACE);
    }
    /* An mmap that replaces something, or is anonymous and large. */
    *at++ = SKIP(BPF_JEQ, SYS_mmap, 0, 8);
    *at++ = LOAD_ARGUMENT(3, 0);
    *at++ = SKIP(BPF_JSET, MAP_FIXED, 5, 0);
    *at++ = SKIP(BPF_JSET, MAP_ANONYMOUS, 0, 5);
    *at++ = LOAD_ARGUMENT(1, 0);
    *at++ = SKIP(BPF_JGE, NOTABLE_BYTES, 2, 0);
    *at++ = LOAD_ARGUMENT(1, 1);
    *at++ = SKIP(BPF_JEQ, 0, 1, 0);
    *at++ = RETURN(SECCOMP_RET_TRACE);
    *at++ = RETURN(SECCOMP_RET_ALLOW);
    return rk_trace_self_with(code, (size_t)(at - code));
}

static Task *task_of(const RkFollower *follower, pid_t tid)
{
    return g_hash_table_lookup(follower->tasks, GINT_TO_POINTER(tid));
}

static void task_free(void *data)
{
    rk_close(&((Task *)data)->stat_fd);
    g_free(data);
}

static void join(Task *task, RkSpace *space)
{
    task->space = space;
    g_array_append_val(space->tids, task->tid);
}

static void set_releasing(Task *task, bool is_releasing)
{
    task->space->releases += (unsigned)is_releasing - task->is_releasing;
    task->is_releasing = is_releasing;
}

/* Returns whether that was the end of the space. */
static bool leave(const RkFollower *follower, Task *task)
{
    if (!task->space)
        return false;
    set_releasing(task, false);
    return rk_census_leave(follower->census, g_steal_pointer(&task->space), task->tid);
}

static void end_task(const RkFollower *follower, pid_t tid)
{
    Task *task = task_of(follower, tid);
    if (!task)
        return;
    leave(follower, task);
    follower->census->dying -= task->is_dying;
    g_hash_table_remove(follower->tasks, GINT_TO_POINTER(tid));
}

static RkSpace *space_of(const RkFollower *follower, const RkTracedProcess *process)
{
    const Task *task = process ? task_of(follower, process->pid) : NULL;
    /* Its first thread may have ended. */
    g_autoptr(GArray) tids = task && !task->space ? rk_proc_list(process->pid) : NULL;
    for (guint i = 0; tids && i < tids->len && !(task && task->space); i++)
        task = task_of(follower, g_array_index(tids, pid_t, i));
    return task ? task->space : NULL;
}

static void follow_exec(const RkFollower *follower, Task *task)
{
    /* Any thread that executes a program takes the id of the first. */
    unsigned long former_tid = 0;
    ptrace(PTRACE_GETEVENTMSG, task->tid, NULL, &former_tid);
    const Task *former = task_of(follower, (pid_t)former_tid);
    RkSpace *space =
        rk_census_add(follower->census, task->tid, former ? former->space : NULL, false);
    if (former != task)
        end_task(follower, (pid_t)former_tid);
    leave(follower, task);
    rk_close(&task->stat_fd);
    *task = (Task){.tid = task->tid, .stat_fd = -1};
    join(task, space);
}

static void load_code(RkSpace *space, pid_t tid)
{
    rk_address_space_load(&space->code, tid);
    /* Nobody is charged in the C library, and unpacking its lines takes longer than a short run. */
    for (guint i = 0; i < space->code.regions->len; i++) {
        RkCodeModule *module = g_array_index(space->code.regions, RkRegion, i).module;
        if (module && !module->rules)
            module->needs_no_lines =
                strstr(module->path, "/libc.so") || strstr(module->path, "/ld-linux");
    }
}

static uint32_t find_stack(const RkFollower *follower, const Task *task,
                           const RkThreadRegisters *registers)
{
    RkSpace *space = task->space;
    if (space->is_code_stale || space->code.missed)
        load_code(space, task->tid);
    space->is_code_stale = space->code.missed = false;
    if (space->memory_fd < 0)
        space->memory_fd = rk_proc_open(task->tid, "mem");
    RkPlace places[MOST_FRAMES];
    RkCallStack stack = {.places = places, .capacity = G_N_ELEMENTS(places)};
    RkRegisters start = rk_registers_for_unwinding(registers);
    RkStackWindow window;
    rk_stack_window_init(&window, space->memory_fd);
    if (rk_is_64_bit(registers))
        rk_walk(&space->code.map, &start, &window.memory, &stack);
    return stack.count ? rk_stack_tree_add(&follower->census->tree, &stack) : 0;
}

static Task *add_task(const RkFollower *follower, const RkTraceStop *stop,
                      const RkThreadRegisters *registers)
{
    Task *task = g_new(Task, 1);
    *task = (Task){.tid = stop->tid, .stat_fd = -1};
    bool is_thread = stop->tid != stop->process->pid;
    RkSpace *origin = space_of(follower, is_thread ? stop->process : stop->process->parent);
    if (origin && (is_thread || rk_clone_shares_memory(stop->tid, registers))) {
        join(task, origin);
    } else if (is_thread || stop->process->parent) {
        join(task, rk_census_add(follower->census, stop->tid, origin, true));
        /* A worker may touch all that it needs before the first poll. */
        rk_space_suspect(task->space, find_stack(follower, task, registers), true);
    }
    g_hash_table_insert(follower->tasks, GINT_TO_POINTER(stop->tid), task);
    return task;
}

/* The thread may have moved on by now, so the growth so far goes to the stack that was seen before.
 * If that one has only mapped the memory, the next growth decides: it shows that this stack is
 * touching it. */
static void take_sample(const RkFollower *follower, const Task *task,
                        const RkThreadRegisters *registers)
{
    RkSpace *space = task->space;
    uint32_t node = find_stack(follower, task, registers);
    rk_space_update(space, 0);
    if (space->is_suspect_mapper && !space->candidate) {
        space->candidate = node;
        return;
    }
    rk_space_charge(space, space->suspect ? space->suspect : node);
    rk_space_suspect(space, node, false);
}

static void prepare_release(const RkFollower *follower, Task *task, bool is_ending)
{
    RkSpace *space = task->space;
    rk_space_update(space, 0);
    rk_space_charge(space, space->suspect ? space->suspect : task->target.node);
    rk_census_note_peak(follower->census, space, is_ending);
}

static uint64_t end_of(uint64_t start, uint64_t size)
{
    return (start + size + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES;
}

/* How many bytes the call may release at most. */
static uint64_t reach_of(RkSpace *space, const RkThreadRegisters *call)
{
    switch (call->orig_rax) {
    case SYS_mmap:
        return call->r10 & MAP_FIXED ? call->rsi : 0;
    case SYS_munmap:
        return call->rsi;
    case SYS_mremap:
        return call->r10 & MREMAP_FIXED ? UINT64_MAX : call->rsi - MIN(call->rsi, call->rdx);
    case SYS_madvise:
        return call->rdx == MADV_DONTNEED || call->rdx == MADV_FREE || call->rdx == MADV_REMOVE ||
                       call->rdx == ADVICE_DONTNEED_LOCKED
                   ? call->rsi
                   : 0;
    case SYS_brk: {
        uint64_t before = space->brk ? space->brk : UINT64_MAX;
        space->brk = call->rdi ? call->rdi : space->brk;
        return call->rdi ? before - MIN(before, call->rdi) : 0;
    }
    default:
        return UINT64_MAX;
    }
}

static bool maps_notable_memory(const RkThreadRegisters *call)
{
    return call->orig_rax == SYS_mmap && (call->r10 & MAP_ANONYMOUS) && (call->rdx & PROT_WRITE) &&
           call->rsi >= NOTABLE_BYTES;
}

/* Returns whether the return is of interest. */
static bool enter_call(const RkFollower *follower, Task *task, const RkThreadRegisters *call)
{
    RkSpace *space = task->space;
    RkCharges *charges = &space->charges;
    bool is_exec = call->orig_rax == SYS_execve || call->orig_rax == SYS_execveat;
    uint64_t reach = reach_of(space, call);
    task->target = rk_charges_mapping_at(charges, is_exec ? 0 : call->rdi);
    if (reach) {
        prepare_release(follower, task, is_exec);
    } else if (maps_notable_memory(call)) {
        rk_space_update(space, 0);
        rk_space_charge(space, space->suspect);
    }
    if (call->orig_rax == SYS_munmap || (call->orig_rax == SYS_mmap && reach))
        rk_charges_unmap(charges, call->rdi, end_of(call->rdi, call->rsi));
    space->is_code_stale |= call->orig_rax == SYS_mmap && (call->rdx & PROT_EXEC);
    /* A mapping has nothing to release if nothing was charged since it was made. */
    const GArray *list = charges->list;
    bool is_untouched =
        task->target.serial &&
        (!list->len || g_array_index(list, RkCharge, list->len - 1).serial < task->target.serial);
    set_releasing(task, reach >= NOTABLE_BYTES && !is_untouched);
    return task->is_releasing || maps_notable_memory(call) ||
           (call->orig_rax == SYS_mremap && task->target.serial);
}

static void finish_call(const RkFollower *follower, Task *task, const RkThreadRegisters *call)
{
    RkSpace *space = task->space;
    if (task->is_releasing)
        rk_space_update(space, task->target.serial);
    set_releasing(task, false);
    if (call->rax >= (uint64_t)-LAST_ERRNO)
        return;
    if (maps_notable_memory(call)) {
        uint32_t node = find_stack(follower, task, call);
        rk_charges_map(&space->charges,
                       (RkKnownMapping){call->rax, end_of(call->rax, call->rsi), .node = node});
        if (call->r10 & (MAP_POPULATE | MAP_LOCKED)) {
            rk_space_update(space, 0);
            rk_space_charge(space, node);
        } else if (!(call->r10 & MAP_FIXED)) {
            /* A fixed one is a runtime's, which extends its heap for whoever is using that. */
            rk_space_suspect(space, node, true);
        }
    } else if (call->orig_rax == SYS_mremap && task->target.serial) {
        rk_charges_unmap(&space->charges, call->rdi, end_of(call->rdi, call->rsi));
        rk_charges_map(&space->charges, (RkKnownMapping){call->rax, end_of(call->rax, call->rdx),
                                                         task->target.serial, task->target.node});
    }
}

static void follow_exit(const RkFollower *follower, Task *task, const RkTraceStop *stop)
{
    task->target = (RkKnownMapping){0};
    /* Memory outlives all threads but the last. A process that is killed may not stop again. */
    if (task->space->tids->len == 1 || task->tid == stop->process->pid)
        prepare_release(follower, task, true);
    task->is_dying = leave(follower, task);
    follower->census->dying += task->is_dying;
}

static bool on_stop(void *data, const RkTraceStop *stop)
{
    const RkFollower *follower = data;
    RkThreadRegisters registers;
    if (stop->kind == RK_AT_END) {
        end_task(follower, stop->tid);
        return false;
    }
    if (ptrace(PTRACE_GETREGS, stop->tid, NULL, &registers) != 0)
        return false;
    Task *task = task_of(follower, stop->tid);
    task = task ? task : add_task(follower, stop, &registers);
    /* Any stop takes the place of an interrupt. */
    bool was_wanted = task->is_wanted;
    task->is_wanted = false;
    if (stop->kind == RK_AT_EXEC) {
        follow_exec(follower, task);
    } else if (!task->space) {
        return false;
    } else if (stop->kind == RK_AT_EXIT) {
        follow_exit(follower, task, stop);
        return false;
    } else if (stop->kind == RK_AT_CALL) {
        task->is_in_call = enter_call(follower, task, &registers);
    } else if (task->is_in_call) {
        task->is_in_call = false;
        finish_call(follower, task, &registers);
    } else {
        if (was_wanted)
            take_sample(follower, task, &registers);
        rk_resume_call(&task->resumption, stop, &registers);
    }
    return task->is_in_call || task->resumption.is_active;
}

/* Interrupts the thread that has had the most page faults, unless it has gone to sleep. */
static void look_for_cause(const RkFollower *follower, RkSpace *space)
{
    Task *busiest = NULL;
    int64_t most = 0;
    bool is_running = false;
    for (guint i = 0; i < space->tids->len; i++) {
        Task *task = task_of(follower, g_array_index(space->tids, pid_t, i));
        RkTaskState state;
        if (task->is_wanted || task->is_in_call)
            return;
        if (!rk_proc_state(task->tid, &task->stat_fd, &state))
            continue;
        if (state.faults - task->faults > most) {
            most = state.faults - task->faults;
            busiest = task;
            is_running = state.state == 'R';
        }
        task->faults = state.faults;
    }
    if (is_running && !busiest->resumption.is_active)
        busiest->is_wanted = ptrace(PTRACE_INTERRUPT, busiest->tid, NULL, NULL) == 0;
    else
        rk_space_charge(space, space->suspect);
}

/* A stack is not to blame for growth after a pause. Waiting for a processor is no pause. */
static void drop_idle_suspect(RkSpace *space)
{
    clockid_t clock;
    if (clock_getcpuclockid(space->code.pid, &clock) != 0)
        return;
    int64_t cpu_ns = rk_clock_ns(clock);
    if (!space->idle_since_ns) {
        space->idle_since_ns = cpu_ns;
    } else if (cpu_ns - space->idle_since_ns >= LEAST_PAUSE_NS) {
        rk_space_charge(space, space->suspect);
        rk_space_suspect(space, 0, false);
    }
}

void rk_follower_poll(RkFollower *follower)
{
    const GPtrArray *spaces = follower->census->spaces;
    for (guint i = 0; i < spaces->len; i++) {
        RkSpace *space = spaces->pdata[i];
        /* The call's return will tell which mapping the fall belongs to. */
        if (space->releases)
            continue;
        int64_t growth = rk_space_update(space, 0);
        if (space->uncharged >= MAX(NOTABLE_BYTES, space->gauge.bytes / NOTABLE_FRACTION))
            look_for_cause(follower, space);
        else if (!growth && space->suspect)
            drop_idle_suspect(space);
    }
}

static bool allow_event(void *data, const RkTraceEvent *event)
{
    (void)data;
    (void)event;
    return true;
}

RkTraceObserver rk_follower_observer(RkFollower *follower)
{
    return (RkTraceObserver){allow_event, follower, on_stop};
}

RkFollower *rk_follower_new(RkCensus *census)
{
    RkFollower *follower = g_new(RkFollower, 1);
    *follower = (RkFollower){census, g_hash_table_new_full(NULL, NULL, NULL, task_free)};
    return follower;
}

void rk_follower_free(RkFollower *follower)
{
    g_hash_table_unref(follower->tasks);
    g_free(follower);
}
