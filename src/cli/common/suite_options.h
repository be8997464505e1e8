/* The options that `check` and `bench` share: they choose the suite and its benchmarks. This also
 * prints the progress of the runs. */
#pragma once

#include "bench/commands/commands.h"
#include "cli/common/options.h"
#include "views/verdict/progress.h"

typedef struct {
    const char *output, *config, *build, *measure, *runs, *time_limit, *no_trace, *store, *quiet;
    GPtrArray *patterns[RK_PATTERN_KEYS];
    char **command;    /* What follows --. */
    bool shows_output; /* Print the output of each failure when it happens. */
    RkGate *gate;      /* If not NULL, it gets each result as a new side without a baseline. */
    /* Set by rk_suite_options_open(). */
    char *path;
    RkSuite *suite;
    RkRunPlan plan;
    RkProgressBar bar;
    unsigned failure_count;
    char *last_output;
} RkSuiteOptions;

/* clang-format off */
#define RK_SUITE_OPTIONS(options)                                                                  \
    {"config", 0, "FILE", "the suite [reckon.ini, here or above]", &(options).config},             \
    {"build", 0, "COMMAND", "how to build, instead of the suite's way", &(options).build},         \
    {"measure", 0, "LIST", "some of count,cycles,heap,time,cpu,size\n"               \
     "[count,heap,time]; time replaces count and cycles\non processors other than x86-64",          \
     &(options).measure},                                                                          \
    {"runs", 0, "N", "the runs of each measure [as many as are needed]", &(options).runs},         \
    {"time-limit", 0, "TIME", "for one run, such as 30s [10min]", &(options).time_limit},          \
    {"code", 0, "PATTERN", "files that are a part of the change, and not data",                   \
     .values = (options).patterns[RK_PATTERN_CODE]},                                                       \
    {"harness", 0, "PATTERN", "files that are not: both sides get the working tree's",            \
     .values = (options).patterns[RK_PATTERN_HARNESS]},                                                    \
    {"caches", 0, "PATTERN", "files that a run may leave for later runs",                         \
     .values = (options).patterns[RK_PATTERN_CACHES]},                                                     \
    {"no-trace", 0, NULL, "do without ptrace, and without the checks that need it",               \
     &(options).no_trace},                                                                         \
    {"store", 0, "DIR", "where the history is kept [.git/reckon/history]", &(options).store},      \
    {"quiet", 'q', NULL, "show no progress", &(options).quiet}
/* clang-format on */

/** Ends `argv` at the first --, and keeps what follows as the command. */
RkSuiteOptions rk_suite_options(char **argv);
void rk_suite_options_clear(RkSuiteOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RkSuiteOptions, rk_suite_options_clear)

/** `names` chooses benchmarks, or is empty for all. `options` must not move afterwards. */
bool rk_suite_options_open(RkSuiteOptions *options, char **names, GError **error);
