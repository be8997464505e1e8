#include "cli/commands.h"
#include "cli/options.h"
#include "cli/recording.h"
#include "record/count/recorder.h"

static const RkSyntax syntax = {
    .usage = "count [OPTIONS] -- COMMAND [ARGUMENTS...]",
    .description = "Counts every instruction and system call of a program, its threads and its\n"
                   "child processes. Counts repeat on a noisy machine. -g adds source lines.",
    .examples = "reckon count -- ./my-program input.txt\n"
                "reckon count --cpu x86-64-v3 -o new.reckon -- ./my-program\n"
                "reckon diff old.reckon new.reckon",
    .stops_at_operand = true,
};

int rk_command_count(char **argv, GError **error)
{
    static const char *const levels[] = RK_CPU_LEVEL_NAMES;
    struct {
        const char *output, *cpu, *libc_lines, *quiet;
    } text = {0};
    const RkOption options[] = {
        {"output", 'o', "FILE",
         "where to save the profile [PROGRAM.count.reckon];\n%p is the process id, %q{VAR} a "
         "variable",
         &text.output},
        {"cpu", 0, "LEVEL",
         "the processor that the program is shown: x86-64-v2,\nx86-64-v3 or x86-64-v4, whose "
         "counts "
         "are the same on\nother machines, or native [native]",
         &text.cpu},
        {"libc-lines", 0, NULL, "name lines inside the C library too, not only functions",
         &text.libc_lines},
        {"quiet", 'q', NULL, "print no summary", &text.quiet},
        {0},
    };
    int level = RK_CPU_NATIVE;
    char **command = rk_parse_options(argv, &syntax, options, error);
    if (!command || !rk_parse_choice("--cpu", text.cpu, levels, &level, error))
        return RK_EXIT_RECORDER_FAILED;
    if (!*command) {
        g_set_error(error, RK_ERROR, RK_ERROR_USAGE,
                    "give a command, as in `reckon count -- ./my-program`");
        return RK_EXIT_RECORDER_FAILED;
    }

    RkCountOptions request = {command, (RkCpuLevel)level, text.libc_lines != NULL};
    g_autoptr(RkCountRecorder) recorder = rk_count_recorder_new(&request, error);
    g_auto(RkDestination) destination = {0};
    if (!recorder || !rk_destination_init(&destination, text.output, command[0], "count",
                                          rk_count_recorder_pid(recorder), error))
        return RK_EXIT_RECORDER_FAILED;
    int wait_status = 0;
    g_autoptr(GError) refusal = NULL;
    g_autoptr(RkProfile) profile = rk_record_count(recorder, &wait_status, &refusal);
    int status =
        profile ? rk_finish_recording(profile, &destination, text.quiet != NULL, wait_status, error)
                : 0;
    if (!refusal || *error)
        return status;
    g_propagate_error(error, g_steal_pointer(&refusal));
    return rk_recording_failure(*error);
}
