#include "bench/system/job.h"

#include "base/fd.h"
#include "base/process/child.h"
#include "base/units.h"
#include "bench/system/interrupts.h"
#include "profile/result/observation.h"
#include "record/process/machine.h"
#include "record/process/proc.h"
#include "record/process/stopwatch.h"
#include "record/process/terminate.h"

#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#define WITHOUT_TRACING "--no-trace, or trace = off in reckon.ini, does without it"

enum {
    KEPT_BYTES = 8192,
    KEPT_LINES = 40,
    CANNOT_START = 127,
    /* After this many stops of a traced job, its output and its deadline are checked. */
    STEPS_AT_ONCE = 256,
    /* Polling the tasks of a timed job takes at most one part in this many of a processor. */
    POLLING_SHARE = 30,
};

typedef struct {
    const RkJob *job;
    RkJobOutcome *outcome;
    pid_t pid; /* 0 if it was not started. */
    int reader;
    int start_event; /* An eventfd that the child waits for, so that all jobs start together. */
    RkTracer *tracer;
    RkStopwatch *stopwatch;
    GString *output;
    int64_t start_ns;
    int64_t next_poll_ns;
    int64_t turn_start_ns; /* When it was last stopped or continued, if it is slowed down. */
    int64_t turn_end_ns;
    bool is_stopped;
    bool is_over;
} Running;

void rk_job_outcome_clear(RkJobOutcome *outcome)
{
    g_clear_pointer(&outcome->failure, g_free);
    g_clear_pointer(&outcome->output, g_free);
    g_clear_pointer(&outcome->processes, g_hash_table_unref);
}

/* Signals each process of the job's session, and returns whether there was any. The process group
 * would not do, since timeout(1) and shells make new ones. */
static bool signal_session(void *data, int number)
{
    pid_t session = ((const Running *)data)->pid;
    g_autoptr(GArray) pids = rk_proc_list(0);
    bool has_any = false;
    for (guint i = 0; i < pids->len; i++) {
        pid_t pid = g_array_index(pids, pid_t, i);
        has_any |= getsid(pid) == session && !rk_proc_has_ended(pid) && kill(pid, number) == 0;
    }
    return has_any;
}

/* Signals the processes that have left a job's session. As their subreaper, this process has
 * inherited them, and it has no other children at this point. */
static bool signal_orphans(G_GNUC_UNUSED void *data, int number)
{
    while (waitpid(-1, NULL, WNOHANG) > 0)
        continue;
    return rk_terminate_signal_descendants(&(pid_t){getpid()}, number);
}

/* Returns what read() does. */
static ssize_t take_output(const Running *running)
{
    GString *output = running->output;
    char bytes[1 << 16];
    ssize_t size = read(running->reader, bytes, sizeof bytes);
    if (size <= 0)
        return size;
    if (running->job->digester)
        rk_digester_add(running->job->digester, bytes, (size_t)size);
    g_string_append_len(output, bytes, size);
    if (output->len > KEPT_BYTES)
        g_string_erase(output, 0, (gssize)(output->len - KEPT_BYTES));
    return size;
}

static char *last_lines(GString *output)
{
    for (size_t i = 0; i < output->len; i++)
        if (!output->str[i])
            output->str[i] = ' ';
    const char *start = strchr(g_strchomp(output->str), '\0');
    for (int lines = 0; start > output->str && (start[-1] != '\n' || ++lines < KEPT_LINES);)
        start--;
    return g_strdup(start);
}

static bool has_ended(const Running *running)
{
    if (running->tracer)
        return rk_tracer_has_child_ended(running->tracer);
    siginfo_t event = {0};
    return waitid(P_PID, (id_t)running->pid, &event, WEXITED | WNOHANG | WNOWAIT) != 0 ||
           event.si_pid;
}

/* Returns whether more stops may be waiting. */
static bool follow_stops(const Running *running)
{
    for (unsigned i = 0; i < STEPS_AT_ONCE; i++)
        if (!running->tracer || !rk_tracer_step(running->tracer))
            return false;
    return true;
}

enum {
    POLL_CHILD,
    POLL_INTERRUPT,
    POLL_OUTPUTS,
};

static int64_t deadline_of(const Running *running)
{
    return running->start_ns + (int64_t)(running->job->time_limit_s * RK_NS_PER_S);
}

/* Stops or continues a job that is slowed down, if that is due. Returns when it next is. */
static int64_t take_turns(Running *running, int64_t now_ns)
{
    const RkJob *job = running->job;
    if (now_ns < running->turn_end_ns)
        return running->turn_end_ns;
    running->is_stopped = running->turn_end_ns && !running->is_stopped;
    signal_session(running, running->is_stopped ? SIGSTOP : SIGCONT);
    now_ns = rk_now_ns();
    /* On a busy machine this process wakes late, so go by how long the job has really run. */
    double pause_ns = (job->slowdown - 1) * (double)(now_ns - running->turn_start_ns);
    running->turn_end_ns = now_ns + (running->is_stopped ? (int64_t)pause_ns : job->slice_ns);
    running->turn_start_ns = now_ns;
    return running->turn_end_ns;
}

/* Checks whether the job has ended or timed out, and polls its tasks if that is due. Returns the
 * time at which it should be checked again. */
static int64_t check_job(Running *running, bool may_have_ended)
{
    int64_t now_ns = rk_now_ns();
    bool is_ended = may_have_ended && has_ended(running);
    if (is_ended || now_ns >= deadline_of(running)) {
        running->is_over = true;
        running->outcome->has_timed_out = !is_ended;
        running->outcome->wall_ns = now_ns - running->start_ns;
        rk_stopwatch_poll(running->stopwatch);
        return INT64_MAX;
    }
    if (running->job->slowdown > 1) {
        int64_t turn_end_ns = take_turns(running, now_ns);
        return MIN(turn_end_ns, deadline_of(running));
    }
    if (!running->job->poll_interval_ns)
        return deadline_of(running);
    if (now_ns >= running->next_poll_ns) {
        int64_t before_ns = rk_clock_ns(CLOCK_THREAD_CPUTIME_ID);
        rk_stopwatch_poll(running->stopwatch);
        int64_t cost_ns = rk_clock_ns(CLOCK_THREAD_CPUTIME_ID) - before_ns;
        running->next_poll_ns =
            rk_now_ns() + MAX(running->job->poll_interval_ns, POLLING_SHARE * cost_ns);
    }
    return MIN(running->next_poll_ns, deadline_of(running));
}

static void await_ends(Running *all, size_t count, struct pollfd *fds)
{
    bool is_busy = false;
    bool has_child_event = false;
    while (!fds[POLL_INTERRUPT].revents) {
        int64_t next_ns = INT64_MAX;
        for (size_t i = 0; i < count; i++)
            if (!all[i].is_over) {
                int64_t own_ns = check_job(&all[i], has_child_event);
                next_ns = MIN(next_ns, own_ns);
            }
        if (next_ns == INT64_MAX)
            return;
        int64_t left_ns = is_busy ? 0 : next_ns - rk_now_ns();
        struct timespec left = rk_ns_timespec(MAX(left_ns, 0));
        if (ppoll(fds, POLL_OUTPUTS + count, &left, NULL) < 0)
            continue;
        struct signalfd_siginfo info;
        has_child_event =
            is_busy || (fds[POLL_CHILD].revents && read(fds[POLL_CHILD].fd, &info, sizeof info));
        is_busy = has_child_event && follow_stops(all);
        for (size_t i = 0; i < count; i++)
            if (fds[POLL_OUTPUTS + i].revents && take_output(&all[i]) == 0)
                fds[POLL_OUTPUTS + i].fd = -1;
    }
}

static _Noreturn void exit_with_error(const char *what, const char *name)
{
    dprintf(STDERR_FILENO, "reckon: cannot %s %s: %s\n", what, name, g_strerror(errno));
    _exit(CANNOT_START);
}

/* Runs in the child. GLib's spawn functions cannot be used: they wait for the exec, where a traced
 * child stops to wait for its tracer. */
static _Noreturn void exec_job(const RkJob *job, int input, int output, int start)
{
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    rk_interrupts_release();
    if (job->processor) {
        cpu_set_t only;
        CPU_ZERO(&only);
        CPU_SET(job->processor - 1, &only);
        sched_setaffinity(0, sizeof only, &only);
    }
    eventfd_t unused;
    eventfd_read(start, &unused);
    if (job->output_file)
        output = open(job->output_file, O_WRONLY | O_CREAT | O_APPEND, 0600);
    dup2(input, STDIN_FILENO);
    dup2(output, STDERR_FILENO);
    dup2(job->drops_output ? open("/dev/null", O_WRONLY) : output, STDOUT_FILENO);
    closefrom(STDERR_FILENO + 1);
    environ = job->environment;
    if (job->observer.on_event && !(job->install_filter ? job->install_filter : rk_trace_self)())
        exit_with_error("trace the command;", WITHOUT_TRACING);
    if (chdir(job->folder) != 0)
        exit_with_error("enter", job->folder);
    execvp(job->is_recorder ? "/proc/self/exe" : job->argv[0], job->argv);
    g_autoptr(GError) error = NULL;
    rk_child_explain_failed_exec(job->argv[0], errno, &error);
    dprintf(STDERR_FILENO, "reckon: %s\n", error->message);
    _exit(CANNOT_START);
}

static bool start(Running *running, GError **error)
{
    const RkJob *job = running->job;
    const char *input_path = job->input ? job->input : "/dev/null";
    rk_autofd int input =
        rk_fd_move_above_stdio(open(input_path, O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    if (input < 0 || fcntl(input, F_SETFL, 0) != 0) {
        running->outcome->failure =
            g_strdup_printf("could not read its input %s: %s", input_path, g_strerror(errno));
        return true;
    }
    int ends[2] = {-1, -1};
    running->start_event = pipe2(ends, O_CLOEXEC) == 0 ? eventfd(0, EFD_CLOEXEC) : -1;
    running->reader = ends[0];
    rk_autofd int writer = rk_fd_move_above_stdio(ends[1]);
    pid_t pid = running->start_event < 0 ? -1 : fork();
    if (pid < 0)
        return rk_fail(error, RK_ERROR_SYSTEM, "cannot start a process: %s", g_strerror(errno));
    if (!pid)
        exec_job(job, input, writer, running->start_event);
    fcntl(running->reader, F_SETFL, O_NONBLOCK);
    running->pid = pid;
    running->stopwatch = rk_stopwatch_new(pid);
    running->output = g_string_new(NULL);
    g_autoptr(GError) cause = NULL;
    if (job->observer.on_event)
        running->tracer = rk_tracer_new(pid, job->observer, &cause);
    return !cause ||
           rk_fail(error, RK_ERROR_SYSTEM,
                   "%s, so reckon cannot see what a build or a benchmark runs, reads and writes; "
                   "allow it, as docker run --cap-add SYS_PTRACE does. " WITHOUT_TRACING,
                   cause->message);
}

static char *explain_outcome(const RkJob *job, const RkJobOutcome *outcome, int status,
                             bool uses_ptrace)
{
    if (outcome->has_timed_out)
        return g_strdup_printf("timed out: it was still running after its limit of %.4g s",
                               job->time_limit_s);
    if (WIFEXITED(status) && (job->exit_status < 0 || WEXITSTATUS(status) == job->exit_status))
        return NULL;
    g_autofree char *process_exit = rk_describe_exit(status);
    return g_strconcat(
        process_exit,
        uses_ptrace ? "; it uses ptrace, as reckon does to follow it: " WITHOUT_TRACING : "", NULL);
}

/* Ends what is left of the job and fills in its outcome. The session's leader is reaped last, so
 * that its id cannot be reused before then. */
static void finish(Running *running)
{
    const RkJob *job = running->job;
    RkJobOutcome *outcome = running->outcome;
    if (running->is_stopped)
        signal_session(running, SIGCONT);
    bool uses_ptrace = running->tracer && rk_tracer_saw_ptrace(running->tracer);
    g_clear_pointer(&running->tracer, rk_tracer_free);
    /* Skip the search through /proc where possible, since it takes longer than many runs do. */
    if (!job->ends_daemons || !has_ended(running))
        rk_terminate_all(signal_session, running);
    if (!job->ends_daemons)
        kill(-running->pid, SIGKILL);
    kill(running->pid, SIGKILL);
    int status = 0;
    struct rusage usage = {0};
    TEMP_FAILURE_RETRY(wait4(running->pid, &status, 0, &usage));
    if (job->output_file) {
        rk_close(&running->reader);
        running->reader = open(job->output_file, O_RDONLY | O_CLOEXEC);
        lseek(running->reader, -KEPT_BYTES, SEEK_END);
    }
    /* Read only once more, since a daemon may go on writing. */
    take_output(running);
    outcome->wait_status = status;
    outcome->output = last_lines(running->output);
    outcome->failure = explain_outcome(job, outcome, status, uses_ptrace);
    outcome->cpu_ns = rk_timeval_ns(usage.ru_utime) + rk_timeval_ns(usage.ru_stime);
    outcome->largest_bytes = usage.ru_maxrss * 1024;
    outcome->idle_machine_ns =
        rk_stopwatch_read(running->stopwatch, outcome->wall_ns, outcome->cpu_ns,
                          job->processor ? 1 : rk_machine_processor_count());
    if (job->poll_interval_ns)
        outcome->processes = rk_stopwatch_processes(running->stopwatch);
    rk_stopwatch_free(running->stopwatch);
    g_string_free(running->output, TRUE);
}

bool rk_jobs_run(const RkJob *jobs, RkJobOutcome *outcomes, size_t count, GError **error)
{
    sigset_t children;
    sigemptyset(&children);
    sigaddset(&children, SIGCHLD);
    rk_autofd int child = signalfd(-1, &children, SFD_CLOEXEC | SFD_NONBLOCK);
    rk_autofd int interrupt = rk_interrupts_open();
    bool is_started =
        (child >= 0 && interrupt >= 0) ||
        rk_fail(error, RK_ERROR_SYSTEM, "cannot start a process: %s", g_strerror(errno));
    prctl(PR_SET_CHILD_SUBREAPER, jobs->ends_daemons);
    Running all[RK_MAX_JOBS];
    struct pollfd fds[POLL_OUTPUTS + RK_MAX_JOBS] = {
        [POLL_CHILD] = {.fd = child, .events = POLLIN},
        [POLL_INTERRUPT] = {.fd = interrupt, .events = POLLIN}};
    for (size_t i = 0; i < count; i++) {
        outcomes[i] = (RkJobOutcome){0};
        all[i] =
            (Running){.job = &jobs[i], .outcome = &outcomes[i], .reader = -1, .start_event = -1};
        is_started = is_started && start(&all[i], error);
        all[i].is_over = !all[i].pid;
        fds[POLL_OUTPUTS + i] = (struct pollfd){.fd = all[i].reader, .events = POLLIN};
    }
    for (size_t i = 0; is_started && i < count; i++) {
        all[i].start_ns = rk_now_ns();
        eventfd_write(all[i].start_event, 1);
    }
    if (is_started)
        await_ends(all, count, fds);
    for (size_t i = 0; i < count; i++) {
        if (all[i].pid)
            finish(&all[i]);
        rk_close(&all[i].reader);
        rk_close(&all[i].start_event);
    }
    if (jobs->ends_daemons)
        rk_terminate_all(signal_orphans, NULL);
    prctl(PR_SET_CHILD_SUBREAPER, 0);
    return is_started && rk_interrupts_check(error);
}
