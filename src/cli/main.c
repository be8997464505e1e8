/* The entry point: finds the command in the table, runs it, and prints the error that it returns.
 *
 * To add a command, give it a file in commands/, a line in commands/commands.h and a row here. */
#include "base/escape.h"
#include "base/process/stack_size.h"
#include "cli/commands/commands.h"

#include <errno.h>
#include <jansson.h>
#include <locale.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define OUT_OF_MEMORY "reckon: out of memory\n"

static const struct {
    const char *name;
    const char *purpose;
    int (*run)(char **argv, GError **error);
    bool answers_to_link; /* It also runs when reckon is called through a link of this name. */
    bool is_recorder;
} commands[] = {
    {.name = "check",
     .purpose = "say whether a change made it slower or bigger, and on which line",
     .run = rk_command_check},
    {.name = "cpu",
     .purpose = "record where a program spends its CPU or wall time",
     .run = rk_command_cpu,
     .is_recorder = true},
    {.name = "heap",
     .purpose = "record which lines allocate, and what they hold at the peak",
     .run = rk_command_heap,
     .is_recorder = true},
    {.name = "count",
     .purpose = "count every instruction, exactly and repeatably (x86-64)",
     .run = rk_command_count,
     .is_recorder = true},
    {.name = "live",
     .purpose = "watch where a running program is busy",
     .run = rk_command_live,
     .is_recorder = true},
    {.name = "top",
     .purpose = "rank a profile by function, line, file, module, thread or process",
     .run = rk_command_top},
    {.name = "tree",
     .purpose = "show a profile's call tree, top-down or bottom-up",
     .run = rk_command_tree},
    {.name = "annotate",
     .purpose = "show source text with costs beside it",
     .run = rk_command_annotate},
    {.name = "timeline",
     .purpose = "chart the heap over a run, with the owners of its peak",
     .run = rk_command_timeline},
    {.name = "diff",
     .purpose = "list what changed between two profiles, line by line",
     .run = rk_command_diff},
    {.name = "html",
     .purpose = "write a page with a flame graph, for one profile or a difference",
     .run = rk_command_html},
    {.name = "merge", .purpose = "add profiles up into one", .run = rk_command_merge},
    {.name = "convert", .purpose = "write a profile in another format", .run = rk_command_convert},
    {.name = "history",
     .purpose = "measure a range of commits, and find its steps and drifts",
     .run = rk_command_history},
    {.name = "bench",
     .purpose = "measure a suite of benchmarks into a results folder",
     .run = rk_command_bench},
    {.name = "gate",
     .purpose = "judge two results folders, profiles or tables",
     .run = rk_command_gate},
    {.name = "valgrind",
     .purpose = "run as Cachegrind, Callgrind or Massif would (x86-64)",
     .run = rk_command_valgrind,
     .answers_to_link = true,
     .is_recorder = true},
    {.name = "ms_print",
     .purpose = "print the report of Valgrind's ms_print",
     .run = rk_command_ms_print,
     .answers_to_link = true},
    {.name = "cg_annotate",
     .purpose = "print the report of Valgrind's cg_annotate",
     .run = rk_command_cg_annotate,
     .answers_to_link = true},
    {.name = "cg_diff",
     .purpose = "subtract profiles as Valgrind's cg_diff does",
     .run = rk_command_cg_diff,
     .answers_to_link = true},
    {.name = "cg_merge",
     .purpose = "add profiles as Valgrind's cg_merge does",
     .run = rk_command_cg_merge,
     .answers_to_link = true},
};

static volatile sig_atomic_t failure_status = RK_EXIT_BAD_INPUT;

/* Allocates nothing, and drops what standard output has buffered. Output files are written in one
 * piece from memory, so none is half done. */
static _Noreturn void exit_with(const char *message)
{
    G_GNUC_UNUSED ssize_t written = write(STDERR_FILENO, message, strlen(message));
    _exit(failure_status);
}

/* GLib reports a lack of memory as a fatal message, and would then dump core. */
static void on_log(const char *domain, GLogLevelFlags level, const char *message, void *data)
{
    if (level & G_LOG_LEVEL_ERROR) {
        if (strstr(message, "creating thread"))
            exit_with("reckon: out of memory or threads; see `ulimit -v` and `ulimit -u`\n");
        if (errno == ENOMEM || strstr(message, "failed to allocate"))
            exit_with(OUT_OF_MEMORY);
    }
    g_log_default_handler(domain, level, message, data);
}

/* GLib aborts directly where it lacks the memory even for that message. */
static void on_abort(int number, siginfo_t *info, G_GNUC_UNUSED void *context)
{
    if (errno == ENOMEM && info->si_pid == getpid())
        exit_with(OUT_OF_MEMORY);
    raise(number);
}

static void handle_lack_of_memory(void)
{
    /* With its own allocator, Jansson would leave values out in silence. */
    json_set_alloc_funcs(g_malloc, g_free);
    g_log_set_default_handler(on_log, NULL);
    /* A recorded program must inherit an ignored signal. */
    struct sigaction action;
    if (sigaction(SIGABRT, NULL, &action) == 0 && action.sa_handler == SIG_DFL) {
        action =
            (struct sigaction){.sa_sigaction = on_abort, .sa_flags = SA_SIGINFO | SA_RESETHAND};
        sigaction(SIGABRT, &action, NULL);
    }
}

static void print_help(FILE *out)
{
    fputs("Usage: reckon COMMAND [OPTIONS]\n       reckon --version\n\n"
          "A profiler for native Linux programs.\n\nCommands:\n",
          out);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        fprintf(out, "  %-13s%s\n", commands[i].name, commands[i].purpose);
    fputs("\n`reckon COMMAND --help` lists a command's options.\n\n"
          "Examples:\n  reckon check main --build make -- ./my-program input.txt\n"
          "  reckon cpu -- ./my-program input.txt\n  reckon top --by line\n",
          out);
}

static int dispatch(char **argv, GError **error)
{
    if (!argv[0]) {
        print_help(stderr);
        return RK_EXIT_BAD_INPUT;
    }
    if (g_str_equal(argv[0], "help") && argv[1])
        return dispatch((char *[]){argv[1], (char *)"--help", NULL}, error);
    if (g_strv_contains((const char *[]){"help", "--help", "-h", NULL}, argv[0])) {
        print_help(stdout);
        return EXIT_SUCCESS;
    }
    if (g_str_equal(argv[0], "--version")) {
        puts("reckon " RK_VERSION);
        return EXIT_SUCCESS;
    }
    g_autoptr(GString) choices = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (g_str_equal(argv[0], commands[i].name)) {
            if (commands[i].is_recorder)
                failure_status = RK_EXIT_RECORDER_FAILED;
            return commands[i].run(argv, error);
        }
        g_string_append_printf(choices, "%s%s", i ? ", " : "", commands[i].name);
    }
    g_set_error(error, RK_ERROR, RK_ERROR_USAGE, "unknown command '%s'; choose from: %s", argv[0],
                choices->str);
    return RK_EXIT_BAD_INPUT;
}

/* The arguments from the command's name on, which may be the name of a link to this program. */
static char **find_command(char **argv)
{
    if (!argv[0])
        return argv;
    char *slash = strrchr(argv[0], '/');
    argv[0] = slash ? slash + 1 : argv[0];
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        if (commands[i].answers_to_link && g_str_equal(argv[0], commands[i].name))
            return argv;
    return argv + 1;
}

static int run(char **argv)
{
    /* A thread's own arena reserves 64 MiB of address space and grows a page at a time. */
    mallopt(M_ARENA_MAX, 1);
    handle_lack_of_memory();
    setlocale(LC_CTYPE, "");
    setvbuf(stderr, NULL, _IOLBF, BUFSIZ);
    g_autoptr(GError) error = NULL;
    int status = dispatch(find_command(argv), &error);
    if (!error && (fflush(stdout) != 0 || ferror(stdout))) {
        g_set_error(&error, RK_ERROR, RK_ERROR_SYSTEM, "cannot write the output: %s",
                    g_strerror(errno));
        status = RK_EXIT_BAD_INPUT;
    }
    if (error) {
        g_autofree char *message = rk_escape_terminal(error->message);
        fprintf(stderr, "reckon: %s\n", message);
    }
    return status;
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
    return rk_stack_size_run_with_default(run, argv);
}
