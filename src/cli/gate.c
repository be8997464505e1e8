#include "bench/results/comparison.h"
#include "cli/commands.h"
#include "cli/comparing.h"
#include "cli/judging.h"

static const RkSyntax syntax = {
    .usage = "gate OLD NEW [OPTIONS]",
    .description =
        "Judges two results folders, two profiles or two TCWG-style CSV tables, and names\n"
        "the lines to blame. The exit status is 0 for a pass, 1 for a regression, and 2\n"
        "where something could not be measured.",
    .examples = "reckon gate baseline results\n"
                "reckon gate old.reckon new.reckon --threshold count=2%\n"
                "reckon gate baseline results --format junit > report.xml",
};

int rk_command_gate(char **argv, GError **error)
{
    g_auto(RkComparison) sources = rk_comparison();
    g_auto(RkJudging) judging = rk_judging();
    const RkOption options[] = {RK_JUDGING_OPTIONS(judging), RK_SOURCE_OPTIONS(sources), {0}};
    char **operands = rk_parse_options(argv, &syntax, options, error);
    if (!operands || !rk_judging_open(&judging, operands, sources.folders, error))
        return RK_EXIT_BAD_INPUT;
    if (g_strv_length(operands) != 2) {
        g_set_error(error, RK_ERROR, RK_ERROR_USAGE,
                    "give the baseline and the new results, as in `reckon gate OLD NEW`");
        return RK_EXIT_BAD_INPUT;
    }
    RkGateInput input = {{operands[0], operands[1]},
                         {sources.own_folders[RK_OLD], sources.own_folders[RK_NEW]}};
    return rk_gate_read(judging.gate, &input, error) ? rk_judging_finish(&judging, error)
                                                     : RK_EXIT_BAD_INPUT;
}
