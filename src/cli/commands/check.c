/* `reckon check`: builds and measures the working tree and a revision, and gives a verdict. */
#include "bench/system/interrupts.h"
#include "cli/commands/commands.h"
#include "cli/common/gate_options.h"
#include "cli/common/suite_options.h"

static const RkSyntax syntax = {
    .usage = "check REVISION [OPTIONS] [NAME...]\n"
             "check REVISION [OPTIONS] --build COMMAND -- COMMAND [ARGUMENTS...]",
    .description = "Builds the working tree and a git revision in its own folders, measures the\n"
                   "benchmarks of reckon.ini in both, and names the lines that made any slower or\n"
                   "bigger. The exit status is 0 for a pass, 1 for a regression, and 2 where\n"
                   "something could not be measured.",
    .examples = "reckon check main\n"
                "reckon check HEAD --build make -- ./my-program input.txt\n"
                "reckon check v1.0 --measure time,size --format markdown",
};

int rk_command_check(char **argv, GError **error)
{
    g_auto(RkSuiteOptions) suite_options = rk_suite_options(argv);
    g_auto(RkGateCliOptions) gate_options = rk_gate_options();
    const char *old_build = NULL;
    const char *fresh = NULL;
    const RkOption options[] = {
        {"output", 'o', "DIR", "keep the results in DIR/old and DIR/new [.git/reckon]",
         &suite_options.output},
        RK_SUITE_OPTIONS(suite_options),
        {"old-build", 0, "COMMAND", "how to build the revision, to compare compilers", &old_build},
        {"fresh", 0, NULL, "build from nothing, not from the kept builds", &fresh},
        RK_GATE_OPTIONS(gate_options),
        {0},
    };
    char **operands = rk_parse_options(argv, &syntax, options, error);
    if (operands && !*operands)
        g_set_error(error, RK_ERROR, RK_ERROR_USAGE,
                    "name the revision to compare with, as in `reckon check main`");
    if (!operands || !*operands || !rk_gate_options_open(&gate_options, operands, NULL, error) ||
        !rk_suite_options_open(&suite_options, operands + 1, error))
        return RK_EXIT_BAD_INPUT;
    /* Thresholds also decide how many runs are needed, and are saved with the results. */
    GPtrArray *rules = suite_options.suite->threshold_rules;
    for (guint i = 0; i < gate_options.threshold_rules->len; i++)
        rk_threshold_rules_add(rules, *(RkThresholdRule *)gate_options.threshold_rules->pdata[i]);

    suite_options.plan.old_build = old_build;
    suite_options.plan.is_fresh = fresh != NULL;
    g_autofree char *folder = g_strdup(suite_options.output);
    rk_interrupts_hold();
    bool is_done = rk_check(&suite_options.plan, operands[0], &folder, gate_options.gate, error);
    rk_progress_bar_hide(&suite_options.bar);
    rk_interrupts_release();
    if (is_done && !operands[1])
        rk_gate_note_unmatched(gate_options.gate, rules);
    if (is_done && !suite_options.quiet)
        fputc('\n', stderr);
    return is_done ? rk_gate_options_finish(&gate_options, error) : RK_EXIT_BAD_INPUT;
}
