#include "record/cpu/ptrace/poller.h"

#include "base/fd.h"
#include "base/units.h"
#include "record/cpu/ptrace/remote_unwind.h"
#include "record/cpu/ptrace/syscall_repair.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>

/* With more threads than this, those that have long been idle are polled less often. */
static const guint many_threads = 32;
static const int64_t longest_poll_interval_ns = 16 * RK_NS_PER_MS;
static const int64_t longest_sleep_batch_ns = 100 * RK_NS_PER_MS;
/* A longer gap between polls means that we were held up, so the thread's state in it is unknown. */
static const int64_t longest_credible_gap_ns = 50 * RK_NS_PER_MS;

/* A stop may make a timeout this much longer. */
static const int64_t longest_added_wait_ns = 20 * RK_NS_PER_MS;

typedef struct {
    RkTracedSyscall call; /* Its number is -1 if the thread is blocked outside a system call. */
    RkRegisters registers;
} Sleep;

/* The file reads "running", "-1 SP PC" or "NUMBER ARGUMENTS... SP PC", and wakes nobody. */
static bool read_sleep(RkTasks *tasks, const RkTrackedThread *thread, Sleep *sleep)
{
    rk_autofd int fd = -1;
    char text[256];
    if (!rk_proc_poll(thread->tid, "syscall", &fd, text, sizeof text) &&
        (errno == EPERM || errno == EACCES))
        tasks->report.stop_errno = errno;
    char *at = text;
    *sleep = (Sleep){.call.number = strtoll(text, &at, 10)};
    uint64_t words[G_N_ELEMENTS(sleep->call.arguments) + 2];
    size_t count = 0;
    while (at != text && *at == ' ' && count < G_N_ELEMENTS(words))
        words[count++] = strtoull(at + 1, &at, 16);
    if (count < 2)
        return false;
    memcpy(sleep->call.arguments, words, (count - 2) * sizeof *words);
    sleep->registers = rk_arch_sleeper_registers(&sleep->call, words[count - 2], words[count - 1]);
    return sleep->registers.values[RK_DWARF_PC] != 0;
}

static bool has_stopped_thread(const RkTrackedProcess *process)
{
    for (guint i = 0; i < process->threads->len; i++)
        if (((const RkTrackedThread *)process->threads->pdata[i])->stop.is_enabled)
            return true;
    return process->stops_sleepers;
}

static bool has_leak_checker(const RkTrackedProcess *process)
{
    for (guint i = 0; i < process->current_space.regions->len; i++) {
        const RkCodeModule *module =
            g_array_index(process->current_space.regions, RkCodeRegion, i).module;
        if (module && module->has_leak_checker)
            return true;
    }
    return false;
}

/* LeakSanitizer traces every thread at the exit, and would fail on one that we are attached to. */
static bool may_stay_attached(const RkTrackedThread *thread)
{
    RkTrackedProcess *process = thread->process;
    /* The mappings that we know may be from before its libraries were loaded. */
    return !has_leak_checker(process) &&
           rk_address_space_load(&process->current_space, thread->tid) &&
           !has_leak_checker(process);
}

typedef struct {
    RkTasks *tasks;
    RkStopper *stopper;
    int64_t now_ns;
    bool process_is_stopped; /* Some thread of it is sampled by stopping. */
} Round;

/* Whether the thread has run only once since its last stop, to go back into the same call. At
 * the stop, it may have been put back on the call's instruction already. */
static bool has_slept_since_stop(const RkTrackedThread *thread, const Sleep *sleep)
{
    const uint64_t *stopped = thread->stop.registers.values;
    return thread->schedstat.runs <= thread->stop.runs_at_stop + 1 &&
           sleep->registers.values[RK_DWARF_PC] - stopped[RK_DWARF_PC] <= RK_ARCH_SYSCALL_SIZE &&
           stopped[RK_DWARF_SP] == sleep->registers.values[RK_DWARF_SP];
}

static void unwind_sleeper(const Round *round, RkTrackedThread *thread, const Sleep *sleep)
{
    RkTasks *tasks = round->tasks;
    RkTrackedProcess *process = thread->process;
    bool has_registers = has_slept_since_stop(thread, sleep);
    /* A timeout can be late by the unknown part of the sleep, and by one period until we check
     * it. */
    bool has_just_begun =
        round->now_ns - thread->poll.slept_after_ns + tasks->period_ns < longest_added_wait_ns;
    bool may_stop = !has_registers && !thread->stop.failed_attaches && !has_leak_checker(process);
    rk_remote_unwind_sleeper(tasks, thread,
                             has_registers ? &thread->stop.registers : &sleep->registers);
    if (!may_stop || tasks->stack.is_complete || !tasks->stack.lacks_registers ||
        !rk_syscall_survives_stop(thread, &sleep->call, has_just_begun || thread->stop.repair)) {
        rk_remote_unwind_keep_sleep_stack(tasks, thread, thread->poll.schedstat.runs);
        return;
    }
    /* The first stop in a process waits for the next round, so that we can attach to the siblings
     * whose waits need protection. */
    if (round->process_is_stopped)
        rk_stopper_ask_registers(round->stopper, thread);
    process->stops_sleepers = true;
}

static void poll_sleeper(const Round *round, RkTrackedThread *thread, bool is_new_sleep)
{
    RkTasks *tasks = round->tasks;
    bool may_need_attach = (is_new_sleep || !thread->stop.was_checked_for_attach) &&
                           round->process_is_stopped && !thread->stop.stays_attached &&
                           thread->process->threads->len > 1;
    bool needs_stack =
        tasks->options.wall && !thread->wall.has_sleep_stack && !thread->stop.awaits_registers;
    Sleep sleep;
    if (!(may_need_attach || needs_stack) || !read_sleep(tasks, thread, &sleep))
        return;
    thread->stop.was_checked_for_attach |= may_need_attach;
    if (may_need_attach && rk_syscall_needs_repair(tasks, thread, &sleep.call) &&
        may_stay_attached(thread))
        rk_stopper_stay_attached(round->stopper, thread);
    if (needs_stack)
        unwind_sleeper(round, thread, &sleep);
}

/* Our polls tend to coincide with the program's own timers, so a thread that works in short bursts
 * is found running too often. For such a burst we use the scheduler's count instead. */
static void correct_short_burst(RkTrackedThread *thread)
{
    enum {
        MAX_POLLS_IN_A_BURST = 3
    };
    if (thread->wall.running_polls <= MAX_POLLS_IN_A_BURST) {
        int64_t excess_ns =
            thread->wall.counted_ns - (thread->schedstat.cpu_ns - thread->wall.cpu_at_sleep_ns);
        thread->wall.running_ns -= excess_ns;
        thread->wall.asleep_ns += excess_ns;
    }
    thread->wall.counted_ns = thread->wall.running_polls = 0;
    thread->wall.cpu_at_sleep_ns = thread->schedstat.cpu_ns;
}

static void count_wall_time(RkTasks *tasks, RkTrackedThread *thread, int64_t elapsed_ns,
                            bool has_changed)
{
    if (has_changed && elapsed_ns > longest_credible_gap_ns + 2 * tasks->period_ns) {
        rk_tasks_charge(
            tasks, thread,
            (RkSample){.kind = RK_SAMPLE_LOST, .wall_ns = elapsed_ns - tasks->period_ns});
        elapsed_ns = tasks->period_ns;
    }
    if (thread->poll.is_running) {
        thread->wall.running_ns += elapsed_ns;
        thread->wall.counted_ns += elapsed_ns;
        thread->wall.running_polls++;
        return;
    }
    correct_short_burst(thread);
    thread->wall.asleep_ns += elapsed_ns;
    thread->wall.asleep_count++;
    if (thread->wall.asleep_ns >= longest_sleep_batch_ns)
        rk_tasks_charge_sleep(tasks, thread);
}

/* A thread that has not had the processor since its last sample would only repeat it. */
static bool is_due(const Round *round, const RkTrackedThread *thread)
{
    return thread->stop.is_enabled &&
           !rk_tasks_process(round->tasks, thread->process->own_tracer) &&
           round->now_ns - thread->stop.resumed_ns >= round->tasks->period_ns / 4 &&
           (thread->schedstat.runs != thread->stop.at_last_sample.runs ||
            thread->schedstat.cpu_ns != thread->stop.at_last_sample.cpu_ns);
}

/* Whether the thread has been running without a break since its last sample. It was scheduled once,
 * and the kernel would have updated its CPU time if it had left the processor. */
static bool is_on_processor_since_sample(const RkTrackedThread *thread)
{
    return thread->poll.is_running && thread->stop.at_last_sample.runs &&
           thread->schedstat.runs == thread->stop.at_last_sample.runs + 1 &&
           thread->schedstat.cpu_ns == thread->stop.at_last_sample.cpu_ns;
}

/* Returns false if the thread has ended. */
static bool poll_thread(const Round *round, RkTrackedThread *thread)
{
    RkTasks *tasks = round->tasks;
    if (!rk_proc_schedstat(thread->tid, &thread->schedstat_fd, &thread->schedstat))
        return false;
    bool has_run = thread->poll.is_running || thread->schedstat.runs != thread->poll.schedstat.runs;
    bool was_running = thread->poll.is_running;
    if (is_on_processor_since_sample(thread)) {
        thread->poll.shares_processor = false;
    } else if (has_run) {
        RkTaskState state;
        if (!rk_proc_state(thread->tid, &thread->state_fd, &state) || rk_task_state_is_dead(&state))
            return false;
        if (tasks->report.engine == RK_ENGINE_PTRACE)
            g_strlcpy(thread->info->name, state.name, sizeof thread->info->name);
        thread->poll.is_running =
            (state.state == 'R' && !thread->stop.awaits_registers) || thread->stop.awaits_sample;
        thread->poll.shares_processor = state.processor == sched_getcpu();
        thread->poll.changed_ns = rk_now_ns();
        thread->poll.slept_after_ns = thread->poll.has_unseen_past ? 0 : thread->poll.polled_ns;
        if (thread->wall.has_sleep_stack)
            rk_tasks_charge_sleep(tasks, thread);
        thread->wall.has_sleep_stack = false;
    }
    if (!thread->stop.awaits_sample)
        thread->poll.schedstat = thread->schedstat;
    if (!thread->poll.is_running)
        poll_sleeper(round, thread, has_run);
    if (tasks->options.wall)
        count_wall_time(tasks, thread, MAX(round->now_ns - thread->poll.polled_ns, 0),
                        has_run && !(was_running && thread->poll.is_running));
    thread->poll.polled_ns = round->now_ns;
    thread->poll.has_unseen_past = false;
    if (thread->poll.is_running && !thread->stop.awaits_sample && is_due(round, thread))
        rk_stopper_sample(round->stopper, thread);
    return true;
}

static bool can_wait(const Round *round, const RkTrackedThread *thread)
{
    int64_t idle_ns = round->now_ns - thread->poll.changed_ns;
    return g_hash_table_size(round->tasks->threads) > many_threads && !thread->poll.is_running &&
           round->now_ns - thread->poll.polled_ns < MIN(idle_ns / 8, longest_poll_interval_ns);
}

bool rk_poller_poll(RkTasks *tasks, RkStopper *stopper, int64_t now_ns)
{
    Round round = {.tasks = tasks, .stopper = stopper, .now_ns = now_ns};
    g_autoptr(GPtrArray) ended = g_ptr_array_new();
    bool is_needed = false;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, tasks->processes);
    for (RkTrackedProcess *process; g_hash_table_iter_next(&iterator, NULL, (void **)&process);) {
        round.process_is_stopped = has_stopped_thread(process);
        for (guint i = 0; i < process->threads->len; i++) {
            RkTrackedThread *thread = process->threads->pdata[i];
            if (!round.process_is_stopped && !tasks->options.wall && !thread->stop.is_traced)
                continue;
            is_needed = true;
            rk_stopper_keep_deadline(thread, now_ns);
            if (!can_wait(&round, thread) && !poll_thread(&round, thread))
                g_ptr_array_add(ended, thread);
        }
    }
    /* The perf engine removes ended threads itself, once it has read their last samples. */
    for (guint i = 0; tasks->report.engine == RK_ENGINE_PTRACE && i < ended->len; i++)
        rk_tasks_remove(tasks, ended->pdata[i]);
    return is_needed;
}
