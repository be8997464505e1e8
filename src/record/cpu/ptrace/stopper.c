#include "record/cpu/ptrace/stopper.h"

#include "base/units.h"
#include "record/cpu/common/deep_stacks.h"
#include "record/cpu/ptrace/exec_watchdog.h"
#include "record/cpu/ptrace/privileged_exec.h"
#include "record/cpu/ptrace/remote_unwind.h"
#include "record/cpu/ptrace/syscall_repair.h"

#include <errno.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

/* A thread on another processor stops within this time. We spin for it, because it would stand
 * still while we went to sleep and woke up again. */
static const int64_t longest_spin_ns = 30 * RK_NS_PER_US;

/* A thread that was preempted only by the sampler gets its processor back within this time. */
static const int64_t longest_turn_ns = 300 * RK_NS_PER_US;

/* If the sampler waits longer than this for a processor, the scheduler has chosen the moment of the
 * sample, and prefers system calls for that. */
static const int64_t longest_preemption_ns = 100 * RK_NS_PER_US;

/* One sample is charged with at most this many periods of CPU time, or milliseconds if that is
 * more. */
static const int64_t most_periods_per_sample = 30;

/* A thread whose exec is being repeated is left alone for this long. If it were traced again before
 * the exec is through, it would lose its privileges again, and might never get on. */
static const int64_t repeated_exec_ns = 100 * RK_NS_PER_MS;

/* A single failure can be temporary, as with a thread that is exiting. */
static const unsigned failed_attaches_to_report = 8;

struct RkStopper {
    RkTasks *tasks;
    RkExecWatchdog *watchdog;
    bool is_shutting_down;
    int64_t round_ns;
    pid_t repeating_tid; /* It has last had its exec repeated, at that time. */
    int64_t repeated_ns;
    RkStackWindow copy;
};

static int seize(pid_t tid)
{
    return ptrace(PTRACE_SEIZE, tid, NULL, PTRACE_O_TRACESYSGOOD) == 0 ? 0 : errno;
}

typedef struct {
    pid_t tid;
    pid_t tracer;
    int code;
} Probe;

static void *seize_and_end(void *data)
{
    Probe *probe = data;
    probe->tracer = gettid();
    probe->code = seize(probe->tid);
    return NULL;
}

void rk_stopper_await_release(pid_t tracer)
{
    while (tgkill(getpid(), tracer, 0) == 0)
        g_usleep(20);
}

int rk_stopper_probe(pid_t tid)
{
    /* Detaching would need a stop. When the tracing thread ends, the kernel detaches without
     * one. */
    Probe probe = {.tid = tid};
    g_thread_join(g_thread_new("probe", seize_and_end, &probe));
    rk_stopper_await_release(probe.tracer);
    return probe.code;
}

RkStopper *rk_stopper_new(RkTasks *tasks)
{
    RkStopper *stopper = g_new0(RkStopper, 1);
    stopper->tasks = tasks;
    stopper->watchdog = rk_exec_watchdog_new();
    return stopper;
}

void rk_stopper_free(RkStopper *stopper)
{
    rk_exec_watchdog_free(stopper->watchdog);
    g_free(stopper);
}

static bool trace(RkStopper *stopper, RkTrackedThread *thread)
{
    if (thread->stop.is_traced)
        return true;
    if (thread->tid == stopper->repeating_tid &&
        rk_now_ns() - stopper->repeated_ns < repeated_exec_ns)
        return false;
    const RkTrackedProcess *process = thread->process;
    rk_exec_watchdog_watch(stopper->watchdog, process->threads->len > 1 ? process->info->pid : 0);
    int code = seize(thread->tid);
    rk_exec_watchdog_watch(stopper->watchdog, 0);
    thread->stop.is_traced = !code;
    thread->stop.failed_attaches = code ? thread->stop.failed_attaches + 1 : 0;
    if (thread->stop.failed_attaches >= failed_attaches_to_report) {
        stopper->tasks->report.stop_errno = code;
        rk_deep_stacks_give_up(stopper->tasks, thread);
    }
    return !code;
}

static bool interrupt(RkTrackedThread *thread)
{
    thread->stop.was_interrupted = ptrace(PTRACE_INTERRUPT, thread->tid, NULL, NULL) == 0;
    return thread->stop.was_interrupted;
}

void rk_stopper_begin_round(RkStopper *stopper, int64_t now_ns, int64_t queued_ns)
{
    stopper->round_ns = queued_ns < longest_preemption_ns ? now_ns : 0;
}

void rk_stopper_sample(RkStopper *stopper, RkTrackedThread *thread)
{
    thread->stop.round_ns = stopper->round_ns;
    if (!trace(stopper, thread))
        return;
    /* It fails if the id has passed to another thread, by an exec. */
    thread->stop.is_traced = interrupt(thread);
    thread->stop.awaits_sample = thread->stop.is_traced;
    if (!thread->stop.awaits_sample || thread->poll.shares_processor)
        return;
    for (int64_t end_ns = rk_now_ns() + longest_spin_ns; rk_now_ns() < end_ns;) {
        siginfo_t event = {0};
        if (waitid(P_PID, (id_t)thread->tid, &event, WSTOPPED | WNOHANG | WNOWAIT | __WALL) != 0)
            return;
        if (event.si_pid) {
            rk_stopper_handle(stopper, event.si_pid, event.si_status);
            return;
        }
    }
}

void rk_stopper_ask_registers(RkStopper *stopper, RkTrackedThread *thread)
{
    if (!trace(stopper, thread))
        return;
    thread->stop.is_traced = interrupt(thread);
    thread->stop.awaits_registers = thread->stop.is_traced;
}

void rk_stopper_stay_attached(RkStopper *stopper, RkTrackedThread *thread)
{
    thread->stop.stays_attached = trace(stopper, thread);
}

void rk_stopper_keep_deadline(RkTrackedThread *thread, int64_t now_ns)
{
    if (thread->stop.repair && rk_syscall_repair_is_overdue(thread->stop.repair, now_ns))
        interrupt(thread);
}

/* Whether the sample must be dropped as biased. A thread counts as running while it waits in the
 * run queue. If it left the processor in a system call, that is where it slept or yielded, not
 * where it works. Only preemption by the sampler itself happens at a fair moment. */
static bool was_only_queueing(const RkTrackedThread *thread, const RkTracedSyscall *call)
{
    if (thread->schedstat.runs == thread->poll.schedstat.runs || call->number < 0)
        return false;
    int64_t queued_ns = thread->schedstat.queued_ns - thread->poll.schedstat.queued_ns;
    bool gave_way_to_us = thread->poll.shares_processor && queued_ns < longest_turn_ns &&
                          rk_now_ns() - thread->stop.round_ns < longest_turn_ns;
    return !gave_way_to_us || rk_syscall_is_wait(thread->tid, call);
}

static void charge(RkTasks *tasks, RkTrackedThread *thread, const RkThreadRegisters *registers)
{
    int64_t used_ns = MAX(thread->schedstat.cpu_ns - thread->charged_ns, 0);
    if (used_ns > most_periods_per_sample * MAX(tasks->period_ns, RK_NS_PER_MS)) {
        rk_tasks_charge_unsampled(tasks, thread, RK_SAMPLE_LOST, used_ns - tasks->period_ns);
        used_ns = tasks->period_ns;
    }
    RkSample sample = {.kind = tasks->stack.count ? RK_SAMPLE_STACK : RK_SAMPLE_UNATTRIBUTED,
                       .stack = tasks->stack,
                       .count = 1,
                       .cpu_ns = used_ns,
                       .wall_ns = rk_tasks_take_wall_time(thread, INT64_MAX)};
    if (rk_arch_syscall(registers).number >= 0)
        tasks->report.stopped_in_calls_ns += used_ns;
    rk_tasks_charge(tasks, thread, sample);
    rk_deep_stacks_note_stop(tasks, thread, rk_arch_sp(registers));
}

/* A signal for the whole process may have woken a sibling that we are attached to. If this thread
 * takes the signal first, the sibling's wait fails without a stop at which we could restart it. So
 * we make it stop. */
static void protect_attached_siblings(const RkTrackedThread *thread)
{
    const GPtrArray *siblings = thread->process->threads;
    struct __ptrace_peeksiginfo_args query = {.flags = PTRACE_PEEKSIGINFO_SHARED, .nr = 1};
    siginfo_t pending;
    if (siblings->len == 1 || ptrace(PTRACE_PEEKSIGINFO, thread->tid, &query, &pending) <= 0)
        return;
    for (guint i = 0; i < siblings->len; i++) {
        RkTrackedThread *sibling = siblings->pdata[i];
        if (sibling != thread && sibling->stop.stays_attached)
            interrupt(sibling);
    }
}

/* Such a signal can also arrive between that check and our detaching. The sibling loses the race
 * for it only if it has to wait for a processor, and then we nearly always find it runnable. */
static void protect_woken_siblings(const RkTrackedThread *thread)
{
    enum {
        MAX_CHECKS = 8
    };
    const GPtrArray *siblings = thread->process->threads;
    for (guint i = 0, checks = 0; i < siblings->len && checks < MAX_CHECKS; i++) {
        RkTrackedThread *sibling = siblings->pdata[i];
        RkTaskState state;
        if (sibling == thread || !sibling->stop.stays_attached)
            continue;
        checks++;
        if (!rk_proc_state(sibling->tid, &sibling->state_fd, &state) || state.state != 'R')
            continue;
        /* It may stop in its next wait, whose timeout must not count from the start of the last. */
        sibling->poll.is_running = true;
        interrupt(sibling);
    }
}

static void resume(RkTrackedThread *thread, RkStopKind kind, int signal_number)
{
    if (kind == RK_STOP_FINAL)
        thread->stop.stays_attached = false;
    /* A second stop for the same signal would only make the siblings interrupt each other. */
    bool is_ours = thread->stop.awaits_sample || thread->stop.awaits_registers;
    if (is_ours)
        protect_attached_siblings(thread);
    thread->stop.is_traced = thread->stop.repair || thread->stop.stays_attached;
    enum __ptrace_request request = PTRACE_DETACH;
    if (thread->stop.repair)
        request = PTRACE_SYSCALL;
    else if (thread->stop.stays_attached)
        request = PTRACE_CONT;
    ptrace(request, thread->tid, NULL, GINT_TO_POINTER(signal_number));
    if (is_ours)
        protect_woken_siblings(thread);
}

static RkStopKind kind_of(int status)
{
    if (status == (SIGTRAP | 0x80))
        return RK_STOP_SYSCALL;
    if (status >> 8 != PTRACE_EVENT_STOP)
        return RK_STOP_SIGNAL;
    /* Job control is left to the kernel: the thread stays stopped after we detach. */
    return (status & 0xff) == SIGTRAP ? RK_STOP_INTERRUPT : RK_STOP_FINAL;
}

/* If we simply ended, a pending interrupt or system call stop would wake the thread, and nobody
 * would restart its call. */
static bool needs_last_stop(const RkTrackedThread *thread)
{
    return thread->stop.repair || (thread->stop.stays_attached && thread->stop.was_interrupted);
}

void rk_stopper_handle(RkStopper *stopper, pid_t tid, int status)
{
    RkTrackedThread *thread = rk_tasks_thread(stopper->tasks, tid);
    RkStopKind kind = kind_of(status);
    int signal_number = kind == RK_STOP_SIGNAL ? status : 0;
    RkThreadRegisters registers;
    if (!thread || !rk_arch_get_registers(tid, &registers)) {
        ptrace(PTRACE_DETACH, tid, NULL, GINT_TO_POINTER(signal_number));
        return;
    }
    rk_proc_schedstat(tid, &thread->schedstat_fd, &thread->schedstat);
    RkRegisters sampled = rk_arch_unwind_registers(&registers);
    RkTracedSyscall call = rk_arch_syscall(&registers);
    bool is_sample =
        thread->stop.awaits_sample && thread->stop.is_enabled && !was_only_queueing(thread, &call);
    bool is_copied = is_sample && rk_remote_unwind_copy_stack(thread, &sampled, &stopper->copy);
    if (is_sample && !is_copied)
        rk_remote_unwind(stopper->tasks, thread, &sampled);
    thread->stop.registers = sampled;
    thread->stop.runs_at_stop = thread->schedstat.runs;
    /* Its sleep may have ended meanwhile, but it is still in the same call. */
    if (thread->stop.awaits_registers && call.number >= 0) {
        rk_remote_unwind_sleeper(stopper->tasks, thread, &sampled);
        rk_remote_unwind_keep_sleep_stack(stopper->tasks, thread, thread->schedstat.runs);
    }

    bool slept_since_poll =
        !thread->poll.is_running && thread->schedstat.runs <= thread->poll.schedstat.runs + 1;
    if (status >> 8 == PTRACE_EVENT_STOP)
        thread->stop.was_interrupted = false;
    bool repeats_exec = kind != RK_STOP_SYSCALL && rk_privileged_exec_repeat(tid, &registers);
    if (repeats_exec) {
        stopper->repeating_tid = tid;
        stopper->repeated_ns = rk_now_ns();
    }
    if (repeats_exec || (kind != RK_STOP_SYSCALL && stopper->is_shutting_down))
        kind = RK_STOP_FINAL;
    rk_syscall_repair_step(stopper->tasks, thread, &registers, kind, signal_number,
                           slept_since_poll ? thread->poll.changed_ns : rk_now_ns());
    if (stopper->is_shutting_down && kind == RK_STOP_SYSCALL && needs_last_stop(thread))
        interrupt(thread);
    resume(thread, kind, signal_number);

    thread->stop.awaits_registers = false;
    if (thread->stop.awaits_sample) {
        thread->stop.awaits_sample = false;
        thread->stop.at_last_sample = thread->schedstat;
        thread->stop.resumed_ns = rk_now_ns();
    }
    if (is_copied)
        is_sample = rk_remote_unwind_from_copy(stopper->tasks, thread, &sampled, &stopper->copy);
    if (is_sample)
        charge(stopper->tasks, thread, &registers);
}

static bool has_transfer(const RkTrackedThread *thread)
{
    return thread->stop.repair && rk_syscall_repair_has_changed_registers(thread->stop.repair);
}

bool rk_stopper_is_busy(const RkStopper *stopper)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, stopper->tasks->threads);
    for (RkTrackedThread *thread; g_hash_table_iter_next(&iterator, NULL, (void **)&thread);)
        if (thread->stop.awaits_sample || thread->stop.awaits_registers ||
            (stopper->is_shutting_down ? needs_last_stop(thread) : has_transfer(thread)))
            return true;
    return false;
}

void rk_stopper_shut_down(RkStopper *stopper)
{
    stopper->is_shutting_down = true;
    g_autoptr(GPtrArray) threads = rk_tasks_list(stopper->tasks);
    for (guint i = 0; i < threads->len; i++)
        if (needs_last_stop(threads->pdata[i]))
            interrupt(threads->pdata[i]);
}
