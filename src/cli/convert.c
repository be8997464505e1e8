#include "analysis/timeline.h"
#include "base/output.h"
#include "cli/commands.h"
#include "cli/viewing.h"
#include "formats/formats.h"

#include <stdlib.h>
#include <unistd.h>

static const RkSyntax syntax = {
    .usage = "convert [FILE] --to FORMAT -o FILE [OPTIONS]",
    .description = "Writes a profile in another format.\n"
                   "FILE may be - for standard input; without it, the newest profile here is used.",
    .examples = "reckon convert sqlite3.heap.reckon --to massif -o massif.out.sqlite3\n"
                "reckon convert massif.out.1234 --to reckon -o old.reckon",
};

typedef struct {
    const char *to, *output, *process, *threshold;
} Request;

static bool check(const Request *request, const RkFormat *format, GError **error)
{
    if (!request->output)
        return rk_fail(error, RK_ERROR_USAGE, "-o FILE is needed; - is standard output");
    if (!format->is_one_timeline && (request->process || request->threshold))
        return rk_fail(error, RK_ERROR_USAGE,
                       "%s does not apply to --to %s, which keeps everything",
                       request->process ? "--process" : "--threshold", format->name);
    if (!g_str_equal(request->output, "-"))
        return rk_output_check(request->output, error);
    return !format->is_binary || !isatty(STDOUT_FILENO) ||
           rk_fail(error, RK_ERROR_USAGE,
                   "the %s format is not for a terminal; name a file after -o", format->name);
}

static bool deliver(const char *path, GBytes *content, GError **error)
{
    if (!g_str_equal(path, "-"))
        return rk_output_replace(path, content, error);
    fwrite(g_bytes_get_data(content, NULL), 1, g_bytes_get_size(content), stdout);
    return true;
}

int rk_command_convert(char **argv, GError **error)
{
    Request request = {0};
    const RkOption options[] = {
        {"to", 0, "FORMAT", "reckon or massif", &request.to},
        {"output", 'o', "FILE", "where to write; - for standard output", &request.output},
        {"process", 0, "PID|NAME", "massif: the process [the one with the highest peak]",
         &request.process},
        {"threshold", 0, "PERCENT",
         "massif: fold smaller branches together\n[1; a profile from Massif stays as it is]",
         &request.threshold},
        {0},
    };
    RkWriteOptions how = {.threshold_percent = RK_DEFAULT_THRESHOLD};
    char **operands = rk_parse_options(argv, &syntax, options, error);
    const RkFormat *format = operands ? rk_format_for_writing(request.to, error) : NULL;
    if (!format ||
        !rk_parse_number("--threshold", request.threshold, 0, 100, &how.threshold_percent, error) ||
        !check(&request, format, error))
        return RK_EXIT_BAD_INPUT;
    g_autoptr(RkProfile) profile = rk_load_operand(operands, error);
    if (!profile)
        return RK_EXIT_BAD_INPUT;

    g_autoptr(RkSelection) selection = NULL;
    if (format->is_one_timeline) {
        selection = rk_select_peak(profile, &(RkQuery){.process = request.process}, error);
        if (!selection)
            return RK_EXIT_BAD_INPUT;
        how.process = selection->process;
    }
    g_autoptr(GBytes) content = format->write(profile, &how, error);
    if (!content || !deliver(request.output, content, error))
        return RK_EXIT_BAD_INPUT;
    if (selection)
        rk_print_notes_aside(selection->notes);
    return EXIT_SUCCESS;
}
