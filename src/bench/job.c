#include "bench/job.h"

#include "base/fd.h"
#include "base/units.h"
#include "bench/interrupts.h"
#include "record/end_processes.h"
#include "record/proc.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

enum {
    KEPT_BYTES = 8192,
    KEPT_LINES = 40,
    SIGNAL_BASE = 128,
};

void rk_outcome_clear(RkOutcome *outcome)
{
    g_clear_pointer(&outcome->failure, g_free);
    g_clear_pointer(&outcome->output, g_free);
}

GStrv rk_command_words(const char *command)
{
    static const char plain[] =
        "^(?![^\\s'\"]*=|(?:exec|cd|ulimit|\\.) )"
        "(?:[\\w%+,./:=@ \\t\\x80-\\xff-]++|'[^']*+'|\"[^\"$`\\\\]*+\"|\\\\.)*+$";
    GStrv words = NULL;
    if (g_regex_match_simple(plain, command, G_REGEX_RAW, 0) &&
        g_shell_parse_argv(command, NULL, &words, NULL))
        return words;
    /* A crash in a pipeline would pass for an improvement. Only bash tells, and its pipefail would
     * take the SIGPIPE of `yes | head` for a failure. A last pipeline that did not give the command
     * its status was a condition, as of a loop, and may fail. */
    static const char check_parts[] =
        "\nset -- $? ${PIPESTATUS[@]}; [ $1 = ${!#} ] || exit $1\n"
        "for s in ${@:2}; do case $s in 0|141) ;; *) exit $s;; esac; done";
    if (g_regex_match_simple("(?<!\\|)\\|(?!\\|)", command, G_REGEX_RAW, 0) &&
        g_file_test("/bin/bash", G_FILE_TEST_IS_EXECUTABLE)) {
        g_autofree char *script = g_strconcat(command, check_parts, NULL);
        return g_strdupv((char *[]){(char *)"/bin/bash", (char *)"-c", script, NULL});
    }
    return g_strdupv((char *[]){(char *)"/bin/sh", (char *)"-c", (char *)command, NULL});
}

static void prepare_child(G_GNUC_UNUSED void *data)
{
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    rk_interrupts_release();
}

/* Returns whether it has any process. A session, because timeout(1) and shells make new groups. */
static bool signal_session(pid_t session, int number)
{
    g_autoptr(GArray) pids = rk_proc_list(0);
    bool has_any = false;
    for (guint i = 0; i < pids->len; i++) {
        pid_t pid = g_array_index(pids, pid_t, i);
        has_any |= getsid(pid) == session && !rk_proc_has_ended(pid) && kill(pid, number) == 0;
    }
    return has_any;
}

/* The leader must not be reaped yet, so that the id is still its own. */
static void end_session(pid_t session)
{
    rk_end_processes(signal_session, session);
    kill(-session, SIGKILL);
}

/* Returns what read() does. */
static ssize_t take_output(int fd, GString *output)
{
    char bytes[1 << 16];
    ssize_t size = read(fd, bytes, sizeof bytes);
    g_string_append_len(output, bytes, MAX(size, 0));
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

static bool has_ended(pid_t pid)
{
    siginfo_t event = {0};
    return waitid(P_PID, (id_t)pid, &event, WEXITED | WNOHANG | WNOWAIT) != 0 || event.si_pid;
}

enum {
    POLL_OUTPUT,
    POLL_ENDING,
    POLL_INTERRUPT,
    POLL_COUNT,
};

/* Returns whether it has ended by itself. */
static bool await_end(pid_t pid, int64_t deadline_ns, struct pollfd *fds, GString *output)
{
    for (int64_t left_ns;
         (left_ns = deadline_ns - rk_now_ns()) > 0 && !fds[POLL_INTERRUPT].revents;) {
        struct timespec left = rk_ns_timespec(left_ns);
        struct signalfd_siginfo info;
        if (ppoll(fds, POLL_COUNT, &left, NULL) < 0)
            continue;
        if (fds[POLL_ENDING].revents && read(fds[POLL_ENDING].fd, &info, sizeof info) > 0 &&
            has_ended(pid))
            return true;
        if (fds[POLL_OUTPUT].revents && take_output(fds[POLL_OUTPUT].fd, output) == 0)
            fds[POLL_OUTPUT].fd = -1;
    }
    return has_ended(pid);
}

static char *explain_status(const RkJob *job, int status)
{
    if (WIFEXITED(status) && WEXITSTATUS(status) == job->exit_status)
        return NULL;
    if (WIFSIGNALED(status))
        return g_strdup_printf("was killed by signal %d (%s)", WTERMSIG(status),
                               strsignal(WTERMSIG(status)));
    /* Recorders and shells pass a signal on in this way. */
    int number = WEXITSTATUS(status) - SIGNAL_BASE;
    if (number > 0 && number < SIGRTMIN)
        return g_strdup_printf("ended with status %d, as after signal %d (%s)", WEXITSTATUS(status),
                               number, strsignal(number));
    return g_strdup_printf("ended with status %d", WEXITSTATUS(status));
}

static pid_t start(const RkJob *job, int output, char **failure)
{
    const char *input_path = job->input ? job->input : "/dev/null";
    rk_autofd int input = open(input_path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (input < 0 || fcntl(input, F_SETFL, 0) != 0) {
        *failure =
            g_strdup_printf("could not read its input %s: %s", input_path, g_strerror(errno));
        return 0;
    }
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, job->is_recorder ? "/proc/self/exe" : job->argv[0]);
    g_strv_builder_addv(builder, (const char **)job->argv);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    g_autoptr(GError) error = NULL;
    pid_t pid = 0;
    if (!g_spawn_async_with_fds(
            job->folder, argv, job->environment,
            G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_SEARCH_PATH_FROM_ENVP | G_SPAWN_FILE_AND_ARGV_ZERO |
                (job->drops_output ? G_SPAWN_STDOUT_TO_DEV_NULL : 0),
            prepare_child, NULL, &pid, input, job->drops_output ? -1 : output, output, &error))
        *failure = g_strdup_printf("could not be started: %s", error->message);
    return pid;
}

bool rk_job_run(const RkJob *job, RkOutcome *outcome, GError **error)
{
    *outcome = (RkOutcome){0};
    sigset_t endings;
    sigemptyset(&endings);
    sigaddset(&endings, SIGCHLD);
    rk_autofd int ending = signalfd(-1, &endings, SFD_CLOEXEC | SFD_NONBLOCK);
    rk_autofd int interrupt = rk_interrupts_open();
    int ends[2];
    if (ending < 0 || interrupt < 0 || pipe2(ends, O_CLOEXEC) != 0)
        return rk_fail(error, RK_ERROR_SYSTEM, "cannot start a process: %s", g_strerror(errno));
    rk_autofd int reader = ends[0];
    fcntl(reader, F_SETFL, O_NONBLOCK);
    int64_t start_ns = rk_now_ns();
    pid_t pid = start(job, ends[1], &outcome->failure);
    close(ends[1]);
    if (!pid)
        return rk_check_interrupts(error);

    g_autoptr(GString) output = g_string_new(NULL);
    struct pollfd fds[] = {[POLL_OUTPUT] = {reader, POLLIN},
                           [POLL_ENDING] = {ending, POLLIN},
                           [POLL_INTERRUPT] = {interrupt, POLLIN}};
    outcome->is_overdue =
        !await_end(pid, start_ns + (int64_t)(job->time_limit_s * RK_NS_PER_S), fds, output);
    outcome->wall_ns = rk_now_ns() - start_ns;
    end_session(pid);
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
    /* Once, since a daemon that has left the session may write on. */
    take_output(reader, output);
    outcome->output = last_lines(output);
    outcome->failure =
        outcome->is_overdue
            ? g_strdup_printf("timed out: it was still running after its limit of %.4g s",
                              job->time_limit_s)
            : explain_status(job, status);
    return rk_check_interrupts(error);
}
