#include "record/heap/ptrace/page_tracer.h"

#include "agents/heap/protocol/preload_check.h"
#include "base/fd.h"
#include "base/units.h"
#include "record/heap/ptrace/traced_space.h"
#include "record/process/proc.h"

#include <errno.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

enum {
    SYSCALL_STOP = SIGTRAP | 0x80,
    EPOLL_TIMEOUT_ARGUMENT = 3,
    EVENTS_PER_TURN = 2,
};

typedef struct {
    pid_t tid;
    RkTracedSpace *space; /* NULL before the first exec, and until it has stopped once. */
    RkTracedThread thread;

    /* For restarting a call, and for the timeout if that is an epoll_wait. */
    int64_t deadline_ns;
    uint64_t timeout_argument;
    bool is_restarting;
} Task;

struct RkPageTracer {
    RkHeapRun *run;
    pid_t child;
    int done_fd;
    GThread *thread;
    GAsyncQueue *outcome; /* The result of PTRACE_SEIZE: 1 + an errno, or 1. */
    GHashTable *tasks;
    RkIgnoreFilter *filter;
};

static Task *task_of(const RkPageTracer *tracer, pid_t tid)
{
    Task *task = g_hash_table_lookup(tracer->tasks, GINT_TO_POINTER(tid));
    if (!task) {
        task = g_new(Task, 1);
        *task = (Task){.tid = tid};
        g_hash_table_insert(tracer->tasks, GINT_TO_POINTER(tid), task);
    }
    return task;
}

static void end_task(const RkPageTracer *tracer, pid_t tid, RkProcessOutcome outcome)
{
    const Task *task = task_of(tracer, tid);
    if (task->space)
        rk_traced_space_leave(task->space, outcome);
    g_hash_table_remove(tracer->tasks, GINT_TO_POINTER(tid));
}

static void resume(const Task *task, int signal_number)
{
    ptrace(task->space ? PTRACE_SYSCALL : PTRACE_CONT, task->tid, NULL, (long)signal_number);
}

static pid_t other_task_of_event(const Task *task)
{
    unsigned long tid = 0;
    ptrace(PTRACE_GETEVENTMSG, task->tid, NULL, &tid);
    return (pid_t)tid;
}

static void adopt(const RkPageTracer *tracer, Task *task, RkTracedSpace *parent, bool is_sharing)
{
    task->space = parent && is_sharing
                      ? rk_traced_space_join(parent)
                      : rk_traced_space_after_fork(tracer->run, tracer->filter, task->tid, parent);
}

/* For a new task that its parent reports. It may have stopped first, and even be gone already. */
static void adopt_announced(const RkPageTracer *tracer, const Task *parent,
                            const RkThreadRegisters *call)
{
    pid_t tid = other_task_of_event(parent);
    if (tid && !g_hash_table_contains(tracer->tasks, GINT_TO_POINTER(tid)) &&
        rk_proc_status(tid, "TracerPid", 10) > 0)
        adopt(tracer, task_of(tracer, tid), parent->space,
              rk_traced_syscall_shares_memory(parent->tid, call));
}

/* For a new task that stops before its parent reports it. Waiting for that report will not do,
 * since the parent may be killed first. */
static void adopt_unannounced(const RkPageTracer *tracer, Task *task, const RkThreadRegisters *call)
{
    int64_t group = rk_proc_status(task->tid, "Tgid", 10);
    int64_t creator = group == task->tid ? rk_proc_status(task->tid, "PPid", 10) : group;
    const Task *parent = g_hash_table_lookup(tracer->tasks, GINT_TO_POINTER(creator));
    adopt(tracer, task, parent ? parent->space : NULL,
          rk_traced_syscall_shares_memory(task->tid, call));
}

static void follow_exec(RkPageTracer *tracer, Task *task, const RkThreadRegisters *registers)
{
    /* A thread that makes an exec takes the id of the process's first thread. */
    pid_t former_tid = other_task_of_event(task);
    if (former_tid != task->tid)
        end_task(tracer, former_tid, RK_PROCESS_REPLACED);
    RkTracedSpace *previous = task->space;
    *task = (Task){
        .tid = task->tid,
        .space = rk_traced_space_after_exec(tracer->run, tracer->filter, task->tid, previous)};
    if (previous)
        rk_traced_space_leave(previous, RK_PROCESS_REPLACED);
    RkTaskState state = {0};
    if (!rk_arch_is_64_bit(registers) && rk_proc_state(task->tid, NULL, &state))
        rk_unseen_programs_count(tracer->run->unseen, state.name, RK_PRELOAD_FOREIGN, 1);
}

static bool can_restart(const RkThreadRegisters *registers)
{
    RkTracedSyscall call = rk_arch_syscall(registers);
    return rk_arch_is_64_bit(registers) && rk_traced_syscall_can_restart(&call);
}

static void set_timeout(const Task *task, RkThreadRegisters *registers, uint64_t timeout_ms)
{
    rk_arch_set_syscall_argument(registers, EPOLL_TIMEOUT_ARGUMENT, timeout_ms);
    rk_arch_set_registers(task->tid, registers);
}

/* An epoll_wait that is restarted gets only the time that is left until its first deadline. */
static void enter_call(Task *task, RkThreadRegisters *registers)
{
    RkTracedSyscall call = rk_arch_syscall(registers);
    uint64_t argument = call.arguments[EPOLL_TIMEOUT_ARGUMENT];
    int32_t timeout_ms = (int32_t)argument;
    bool is_epoll = call.number == SYS_epoll_wait || call.number == SYS_epoll_pwait;
    if (!is_epoll || !task->is_restarting || argument != task->timeout_argument) {
        task->is_restarting = false;
        task->timeout_argument = argument;
        task->deadline_ns = rk_now_ns() + timeout_ms * RK_NS_PER_MS;
    } else if (timeout_ms > 0) {
        int64_t left_ns = task->deadline_ns - rk_now_ns();
        set_timeout(task, registers,
                    (uint64_t)((MAX(left_ns, 0) + RK_NS_PER_MS - 1) / RK_NS_PER_MS));
    }
}

/* A signal that the program ignores still wakes a traced thread, and some waits then fail with
 * EINTR. They must be restarted, which cannot be asked for at this stop, so this causes another. */
static void leave_call(Task *task, RkThreadRegisters *registers)
{
    if (task->is_restarting)
        set_timeout(task, registers, task->timeout_argument);
    task->is_restarting =
        can_restart(registers) && rk_arch_syscall(registers).number != SYS_rt_sigreturn;
    if (task->is_restarting)
        ptrace(PTRACE_INTERRUPT, task->tid, NULL, NULL);
}

static void handle_stop(RkPageTracer *tracer, Task *task, int status)
{
    int signal_number = status & 0xff;
    int event = status >> 8;
    RkThreadRegisters registers;
    if (!rk_arch_get_registers(task->tid, &registers))
        return;
    if (!task->space && task->tid != tracer->child)
        adopt_unannounced(tracer, task, &registers);
    if (signal_number == SYSCALL_STOP) {
        rk_traced_space_follow_call(task->space, task->tid, &task->thread, &registers);
        if (rk_arch_syscall(&registers).result == -ENOSYS)
            enter_call(task, &registers);
        else
            leave_call(task, &registers);
    } else if (event == PTRACE_EVENT_EXEC) {
        follow_exec(tracer, task, &registers);
    } else if (event == PTRACE_EVENT_EXIT) {
        if (task->space)
            rk_traced_space_sample_at_exit(task->space);
    } else if (event == PTRACE_EVENT_STOP && signal_number != SIGTRAP) {
        /* Job control. */
        ptrace(PTRACE_LISTEN, task->tid, NULL, NULL);
        return;
    } else if (event && event != PTRACE_EVENT_STOP) {
        adopt_announced(tracer, task, &registers);
    } else if (task->is_restarting && can_restart(&registers)) {
        rk_arch_restart_syscall(task->tid, &registers);
    }
    resume(task, event || signal_number == SYSCALL_STOP ? 0 : signal_number);
}

/* Handles an event of task `only` if it has one, or for 0 waits for one of any task. Returns false
 * when the child has ended. */
static bool handle_event(RkPageTracer *tracer, pid_t only)
{
    siginfo_t event = {0};
    int options = WEXITED | WNOWAIT | __WALL | __WNOTHREAD | (only ? WNOHANG : 0);
    if (waitid(only ? P_PID : P_ALL, (id_t)only, &event, options) != 0 || !event.si_pid)
        return only || errno == EINTR;
    pid_t tid = event.si_pid;
    if (event.si_code == CLD_TRAPPED) {
        /* Without WEXITED, so that a child that is killed just now is not reaped. */
        if (waitid(P_PID, (id_t)tid, &event, WSTOPPED | WNOHANG | __WALL) == 0 && event.si_pid)
            handle_stop(tracer, task_of(tracer, tid), event.si_status);
        return true;
    }
    end_task(tracer, tid, event.si_code == CLD_EXITED ? RK_PROCESS_EXITED : RK_PROCESS_KILLED);
    if (tid != tracer->child)
        waitpid(tid, NULL, __WALL);
    return tid != tracer->child;
}

/* The kernel always reports the first task on its list that has an event. On one processor, a busy
 * task can have its next one by then, and keep the others stopped for ever. So each gets a turn. */
static bool handle_round(RkPageTracer *tracer)
{
    for (guint left = EVENTS_PER_TURN * (g_hash_table_size(tracer->tasks) + 1); left; left--)
        if (!handle_event(tracer, 0))
            return false;
    g_autoptr(GList) tids = g_hash_table_get_keys(tracer->tasks);
    for (const GList *item = tids; item; item = item->next)
        if (!handle_event(tracer, GPOINTER_TO_INT(item->data)))
            return false;
    return true;
}

/* The kernel detaches from any remaining tasks when this thread ends. */
static void *trace(void *data)
{
    static const long options = PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK |
                                PTRACE_O_TRACEVFORK | PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT;
    RkPageTracer *tracer = data;
    int code = ptrace(PTRACE_SEIZE, tracer->child, NULL, options) == 0 ? 0 : errno;
    g_async_queue_push(tracer->outcome, GINT_TO_POINTER(code + 1));
    while (!code && handle_round(tracer))
        continue;
    eventfd_write(tracer->done_fd, 1);
    return NULL;
}

RkPageTracer *rk_page_tracer_start(RkHeapRun *run, pid_t child, int done_fd, GError **error)
{
    RkPageTracer *tracer = g_new(RkPageTracer, 1);
    *tracer = (RkPageTracer){.run = run,
                             .child = child,
                             .done_fd = done_fd,
                             .outcome = g_async_queue_new(),
                             .tasks = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                             .filter = rk_ignore_filter_new(run)};
    tracer->thread = g_thread_new("tracer", trace, tracer);
    int code = GPOINTER_TO_INT(g_async_queue_pop(tracer->outcome)) - 1;
    if (!code)
        return tracer;
    rk_page_tracer_finish(tracer);
    g_set_error(error, RK_ERROR, RK_ERROR_SYSTEM,
                "--pages needs ptrace, which is refused here (%s); allow it, as docker run "
                "--cap-add SYS_PTRACE does, or leave --pages out",
                g_strerror(code));
    return NULL;
}

void rk_page_tracer_finish(RkPageTracer *tracer)
{
    g_thread_join(tracer->thread);
    g_autoptr(GList) survivors = g_hash_table_get_keys(tracer->tasks);
    for (const GList *item = survivors; item; item = item->next)
        end_task(tracer, GPOINTER_TO_INT(item->data), RK_PROCESS_SURVIVED);
    rk_ignore_filter_free(tracer->filter);
    g_hash_table_unref(tracer->tasks);
    g_async_queue_unref(tracer->outcome);
    g_free(tracer);
}
