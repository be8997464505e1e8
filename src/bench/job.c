#include "bench/job.h"

#include "base/child.h"
#include "base/fd.h"
#include "base/units.h"
#include "bench/interrupts.h"
#include "profile/observation.h"
#include "record/end_processes.h"
#include "record/proc.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#define WITHOUT_TRACING "--no-trace, or trace = off in reckon.ini, does without it"

enum {
    KEPT_BYTES = 8192,
    KEPT_LINES = 40,
    CANNOT_START = 127,
    /* After so many stops of a traced job, its output and its deadline get a turn. */
    STEPS_AT_ONCE = 256,
};

typedef struct {
    const RkJob *job;
    pid_t pid;
    RkTracer *tracer;
    GString *output;
} Running;

void rk_outcome_clear(RkOutcome *outcome)
{
    g_clear_pointer(&outcome->failure, g_free);
    g_clear_pointer(&outcome->output, g_free);
}

/* Returns whether it has any process. A session, because timeout(1) and shells make new groups. */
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

/* Returns the wait status. The leader is reaped last, so that the id is still its own. */
static int end_session(Running *running)
{
    g_clear_pointer(&running->tracer, rk_tracer_free);
    rk_end_processes(signal_session, running);
    kill(-running->pid, SIGKILL);
    kill(running->pid, SIGKILL);
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(running->pid, &status, 0));
    return status;
}

/* Returns what read() does. */
static ssize_t take_output(const Running *running, int fd)
{
    GString *output = running->output;
    char bytes[1 << 16];
    ssize_t size = read(fd, bytes, sizeof bytes);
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
    POLL_OUTPUT,
    POLL_CHILD,
    POLL_INTERRUPT,
    POLL_COUNT,
};

/* Returns whether it has ended by itself. */
static bool await_end(const Running *running, int64_t deadline_ns, struct pollfd *fds)
{
    bool is_busy = false;
    for (int64_t left_ns;
         (left_ns = deadline_ns - rk_now_ns()) > 0 && !fds[POLL_INTERRUPT].revents;) {
        struct timespec left = rk_ns_timespec(is_busy ? 0 : left_ns);
        struct signalfd_siginfo info;
        if (ppoll(fds, POLL_COUNT, &left, NULL) < 0)
            continue;
        if (is_busy || (fds[POLL_CHILD].revents && read(fds[POLL_CHILD].fd, &info, sizeof info))) {
            is_busy = follow_stops(running);
            if (has_ended(running))
                return true;
        }
        if (fds[POLL_OUTPUT].revents && take_output(running, fds[POLL_OUTPUT].fd) == 0)
            fds[POLL_OUTPUT].fd = -1;
    }
    return has_ended(running);
}

static _Noreturn void give_up(const char *what, const char *name)
{
    dprintf(STDERR_FILENO, "reckon: cannot %s %s: %s\n", what, name, g_strerror(errno));
    _exit(CANNOT_START);
}

/* GLib's functions wait for the exec, at which a traced child waits for its tracer. */
static _Noreturn void become(const RkJob *job, int input, int output, int start)
{
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    rk_interrupts_release();
    eventfd_t unused;
    eventfd_read(start, &unused);
    dup2(input, STDIN_FILENO);
    dup2(output, STDERR_FILENO);
    dup2(job->drops_output ? open("/dev/null", O_WRONLY) : output, STDOUT_FILENO);
    closefrom(STDERR_FILENO + 1);
    environ = job->environment;
    if (job->observer.on_event && !rk_trace_self())
        give_up("trace the command;", WITHOUT_TRACING);
    if (chdir(job->folder) != 0)
        give_up("enter", job->folder);
    execvp(job->is_recorder ? "/proc/self/exe" : job->argv[0], job->argv);
    g_autoptr(GError) error = NULL;
    rk_explain_failed_exec(job->argv[0], errno, &error);
    dprintf(STDERR_FILENO, "reckon: %s\n", error->message);
    _exit(CANNOT_START);
}

static bool start(Running *running, int input, int output, GError **error)
{
    const RkJob *job = running->job;
    rk_autofd int go = eventfd(0, EFD_CLOEXEC);
    running->pid = go < 0 ? -1 : fork();
    if (running->pid < 0)
        return rk_fail(error, RK_ERROR_SYSTEM, "cannot start a process: %s", g_strerror(errno));
    if (!running->pid)
        become(job, input, output, go);
    g_autoptr(GError) cause = NULL;
    if (job->observer.on_event &&
        !(running->tracer = rk_tracer_new(running->pid, job->observer, &cause))) {
        end_session(running);
        return rk_fail(
            error, RK_ERROR_SYSTEM,
            "%s, so reckon cannot see what a build or a benchmark runs, reads and "
            "writes; allow it, as docker run --cap-add SYS_PTRACE does. " WITHOUT_TRACING,
            cause->message);
    }
    eventfd_write(go, 1);
    return true;
}

static char *explain_outcome(const RkJob *job, const RkOutcome *outcome, int status, bool has_rival)
{
    if (outcome->is_overdue)
        return g_strdup_printf("timed out: it was still running after its limit of %.4g s",
                               job->time_limit_s);
    if (WIFEXITED(status) && WEXITSTATUS(status) == job->exit_status)
        return NULL;
    g_autofree char *ending = rk_describe_ending(status);
    return g_strconcat(
        ending, has_rival ? "; it uses ptrace, as reckon does to follow it: " WITHOUT_TRACING : "",
        NULL);
}

bool rk_job_run(const RkJob *job, RkOutcome *outcome, GError **error)
{
    *outcome = (RkOutcome){0};
    const char *input_path = job->input ? job->input : "/dev/null";
    rk_autofd int input = rk_above_standard(open(input_path, O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    if (input < 0 || fcntl(input, F_SETFL, 0) != 0) {
        outcome->failure =
            g_strdup_printf("could not read its input %s: %s", input_path, g_strerror(errno));
        return true;
    }
    sigset_t children;
    sigemptyset(&children);
    sigaddset(&children, SIGCHLD);
    rk_autofd int child = signalfd(-1, &children, SFD_CLOEXEC | SFD_NONBLOCK);
    rk_autofd int interrupt = rk_interrupts_open();
    int ends[2];
    if (child < 0 || interrupt < 0 || pipe2(ends, O_CLOEXEC) != 0)
        return rk_fail(error, RK_ERROR_SYSTEM, "cannot start a process: %s", g_strerror(errno));
    rk_autofd int reader = ends[0];
    rk_autofd int writer = rk_above_standard(ends[1]);
    fcntl(reader, F_SETFL, O_NONBLOCK);
    g_autoptr(GString) output = g_string_new(NULL);
    Running running = {job, .output = output};
    if (!start(&running, input, writer, error))
        return false;
    int64_t start_ns = rk_now_ns();
    rk_close(&writer);

    struct pollfd fds[] = {[POLL_OUTPUT] = {reader, POLLIN},
                           [POLL_CHILD] = {child, POLLIN},
                           [POLL_INTERRUPT] = {interrupt, POLLIN}};
    outcome->is_overdue =
        !await_end(&running, start_ns + (int64_t)(job->time_limit_s * RK_NS_PER_S), fds);
    outcome->wall_ns = rk_now_ns() - start_ns;
    bool has_rival = running.tracer && rk_tracer_has_rival(running.tracer);
    int status = end_session(&running);
    /* Once, since a daemon that has left the session may write on. */
    take_output(&running, reader);
    outcome->output = last_lines(output);
    outcome->failure = explain_outcome(job, outcome, status, has_rival);
    return rk_check_interrupts(error);
}
