#include "base/units.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/recording.h"
#include "record/cpu/recorder.h"
#include "record/find_process.h"

#include <unistd.h>

static const RkSyntax syntax = {
    .usage = "cpu [OPTIONS] -- COMMAND [ARGUMENTS...]\n"
             "cpu [OPTIONS] (-p PID | --name NAME) [--duration SECONDS]",
    .description = "Samples the call stacks of a program, its threads and its child processes.\n"
                   "It needs no root, frame pointers or rebuild; -g adds source lines.",
    .examples = "reckon cpu -- ./my-program input.txt\n"
                "reckon cpu --wall -o slow-start.reckon -- python3 app.py\n"
                "reckon cpu --name postgres --duration 10",
    .stops_at_operand = true,
};

typedef struct {
    const char *output, *rate, *wall, *engine, *pid, *name, *duration, *quiet;
    char **command;
} Arguments;

static bool check_target(const Arguments *arguments, GError **error)
{
    int target_count =
        (*arguments->command != NULL) + (arguments->pid != NULL) + (arguments->name != NULL);
    if (target_count != 1)
        return rk_fail(
            error, RK_ERROR_USAGE,
            "give %s of -- COMMAND, -p PID and --name NAME, as in `reckon cpu -- ./my-program`",
            target_count ? "only one" : "one");
    if (*arguments->command && arguments->duration)
        return rk_fail(error, RK_ERROR_USAGE,
                       "--duration goes with -p or --name; to end a command early, use "
                       "`reckon cpu -- timeout SECONDS COMMAND`");
    return true;
}

static bool read_arguments(char **argv, Arguments *arguments, RkCpuRequest *request, GError **error)
{
    static const char *const engines[] = {"auto", "perf", "ptrace", NULL};
    const RkOption options[] = {
        {"output", 'o', "FILE",
         "where to save the profile [PROGRAM.cpu.reckon];\n%p is the process id, %q{VAR} a "
         "variable",
         &arguments->output},
        {"rate", 'F', "HZ", "samples for each second of a thread's time [999]", &arguments->rate},
        {"wall", 0, NULL, "sample waiting threads too", &arguments->wall},
        {"engine", 0, "ENGINE", "auto, perf or ptrace [auto: perf where allowed]",
         &arguments->engine},
        {"pid", 'p', "PID", "attach to a running process, and leave it running", &arguments->pid},
        {"name", 0, "NAME", "attach to the one process of that name", &arguments->name},
        {"duration", 0, "SECONDS", "how long to stay attached [until Ctrl-C or its end]",
         &arguments->duration},
        {"quiet", 'q', NULL, "print no summary", &arguments->quiet},
        {0},
    };
    int engine = RK_ENGINE_AUTO;
    double seconds = 0;
    arguments->command = rk_parse_options(argv, &syntax, options, error);
    if (!arguments->command ||
        !rk_parse_choice("--engine", arguments->engine, engines, &engine, error) ||
        !rk_parse_integer("-F", arguments->rate, 1, &request->rate_hz, error) ||
        !rk_parse_integer("-p", arguments->pid, 1, &request->pid, error) ||
        !rk_parse_number("--duration", arguments->duration, 0.001, 1e9, &seconds, error))
        return false;
    request->engine = (RkEngine)engine;
    request->duration_ns = (int64_t)(seconds * RK_NS_PER_S);
    request->wall = arguments->wall != NULL;
    return check_target(arguments, error);
}

/* Sets the request's child or pid, and returns the words of its command. */
static GStrv find_target(const Arguments *arguments, RkCpuRequest *request, GError **error)
{
    if (*arguments->command) {
        request->child = rk_child_new(arguments->command, environ, error);
        request->pid = request->child ? rk_child_pid(request->child) : 0;
        return request->child ? g_strdupv(arguments->command) : NULL;
    }
    request->pid = arguments->name ? rk_find_process_by_name(arguments->name, error)
                                   : rk_find_process_by_id(request->pid, error);
    if (!request->pid)
        return NULL;
    /* The first thread may have ended, and then only the others know. */
    g_autoptr(GArray) threads = rk_proc_list(request->pid);
    GStrv words =
        threads->len ? rk_proc_arguments(g_array_index(threads, pid_t, threads->len - 1)) : NULL;
    return words ? words : g_strsplit(arguments->name ? arguments->name : arguments->pid, "\n", 1);
}

int rk_command_cpu(char **argv, GError **error)
{
    Arguments arguments = {0};
    RkCpuRequest request = {.rate_hz = RK_DEFAULT_RATE_HZ};
    g_auto(GStrv) words = read_arguments(argv, &arguments, &request, error)
                              ? find_target(&arguments, &request, error)
                              : NULL;
    g_autoptr(RkChild) child = request.child;
    g_auto(RkDestination) destination = {0};
    if (!words ||
        !rk_destination_init(&destination, arguments.output, words[0], "cpu", request.pid, error))
        return RK_EXIT_RECORDER_FAILED;

    if (!child && !arguments.duration && !arguments.quiet)
        fprintf(stderr, "Attaching to process %d; Ctrl-C ends the recording.\n", request.pid);
    g_autofree char *command = rk_command_line(words);
    request.command = command;
    int wait_status = 0;
    g_autoptr(RkProfile) profile = rk_record_cpu(&request, &wait_status, error);
    if (!profile)
        return rk_recording_failure(*error);
    return rk_finish_recording(profile, &destination, arguments.quiet != NULL, wait_status, error);
}
