/* `reckon heap`: records a program's allocations, mapped pages or resident memory. */
#include "cli/commands/commands.h"
#include "cli/common/options.h"
#include "cli/common/recording.h"
#include "record/heap/recorder.h"
#include "record/resident/recorder.h"

static const RkSyntax syntax = {
    .usage = "heap [OPTIONS] -- COMMAND [ARGUMENTS...]",
    .description = "Records every allocation of a program, its threads and its child processes,\n"
                   "and names the lines that held the memory at the peak. -g adds source lines.",
    .examples = "reckon heap -- ./my-program input.txt\n"
                "reckon heap --alloc-fn my_alloc --time-unit B -- ./my-program\n"
                "reckon top --metric leaked_bytes --by line",
    .stops_at_operand = true,
};

static int record_resident(char **command, const char *output, bool is_quiet, GError **error)
{
    g_autoptr(RkResidentRecorder) recorder = rk_resident_recorder_new(command, error);
    g_auto(RkDestination) destination = {0};
    if (!recorder || !rk_destination_init(&destination, output, command, "resident",
                                          rk_resident_recorder_pid(recorder), error))
        return RK_EXIT_RECORDER_FAILED;
    int wait_status = 0;
    GError *failure = NULL;
    g_autoptr(RkProfile) profile = rk_record_resident(recorder, &wait_status, &failure);
    return rk_recording_finish(profile, failure, &destination, is_quiet, wait_status, error);
}

int rk_command_heap(char **argv, GError **error)
{
    static const char *const units[] = RK_HEAP_CLOCK_NAMES;
    g_autoptr(GPtrArray) wrappers = g_ptr_array_new();
    g_autoptr(GPtrArray) ignored = g_ptr_array_new();
    struct {
        const char *output, *time_unit, *pages, *resident, *stack_size, *translate, *offline,
            *quiet;
    } text = {0};
    const RkOption options[] = {
        RK_OUTPUT_OPTION("heap", text.output),
        {"time-unit", 0, "UNIT",
         "the timeline's clock: ms, or B for bytes allocated\nand freed, or i for instructions "
         "(x86-64) [ms]",
         &text.time_unit},
        {"alloc-fn", 0, "NAME", "charge this wrapper's callers; may be repeated",
         .values = wrappers},
        {"ignore-fn", 0, "NAME", "leave out what this allocates; may be repeated",
         .values = ignored},
        {"pages", 0, NULL, "measure all mapped memory (mmap and brk) instead", &text.pages},
        {"resident", 0, NULL, "measure the resident memory of all processes instead",
         &text.resident},
        {"stack-size", 0, NULL, "add the size of the stacks to the timeline (x86-64)",
         &text.stack_size},
        {"translate", 0, NULL,
         "find allocators by their symbols, for static programs\nthat the command starts (x86-64)",
         &text.translate},
        RK_OFFLINE_OPTION(text.offline),
        {"quiet", 'q', NULL, "print no summary", &text.quiet},
        {0},
    };
    int clock = RK_CLOCK_TIME;
    char **command = rk_parse_options(argv, &syntax, options, error);
    if (!command || !rk_parse_choice("--time-unit", text.time_unit, units, &clock, error) ||
        !rk_check_function_names("--alloc-fn", wrappers, error) ||
        !rk_check_function_names("--ignore-fn", ignored, error) ||
        !rk_recording_check_command(command, "heap", error))
        return RK_EXIT_RECORDER_FAILED;
    rk_recording_enable_debuginfod(text.offline != NULL);
    if (text.resident && (text.time_unit || text.pages || text.stack_size || text.translate ||
                          wrappers->len || ignored->len)) {
        g_set_error(error, RK_ERROR, RK_ERROR_USAGE, "--resident goes only with -o and -q");
        return RK_EXIT_RECORDER_FAILED;
    }
    if (text.resident)
        return record_resident(command, text.output, text.quiet != NULL, error);

    RkHeapOptions request = {.argv = command,
                             .clock = (RkHeapClock)clock,
                             .measures_pages = text.pages != NULL,
                             .wrappers = wrappers,
                             .ignored = ignored,
                             .wants_translator = text.translate != NULL,
                             .translator.measures_stack_size = text.stack_size != NULL};
    g_autoptr(RkHeapRecorder) recorder = rk_heap_recorder_new(&request, error);
    g_auto(RkDestination) destination = {0};
    if (!recorder || !rk_destination_init(&destination, text.output, command, "heap",
                                          rk_heap_recorder_pid(recorder), error))
        return RK_EXIT_RECORDER_FAILED;
    int wait_status = 0;
    GError *failure = NULL;
    g_autoptr(RkProfile) profile = rk_heap_recorder_run(recorder, &wait_status, &failure);
    return rk_recording_finish(profile, failure, &destination, text.quiet != NULL, wait_status,
                               error);
}
