/* Changing the user's command for one run of a harness. */
#pragma once

#include "bench/harness/report.h"

typedef enum {
    /* Run each benchmark as briefly as possible: to learn its name or, alone, its memory. */
    RK_HARNESS_LIST,
    RK_HARNESS_COUNT, /* Under the virtual clock. */
    RK_HARNESS_TIME,
} RkHarnessTask;

typedef struct {
    RkHarnessTask task;
    double seconds; /* To time each benchmark for about this long is enough. */
    bool is_alone;  /* The run is for one benchmark. */
    /* RkReported: the benchmarks that are wanted, or NULL for all. To run more does no harm. */
    const GPtrArray *only;
    const char *folder;  /* An empty one, for the run's files. */
    const char *program; /* The path of the harness's file. */

    GPtrArray *words;
    guint first;            /* The index of the harness's first argument. */
    GPtrArray *environment; /* "NAME=VALUE" */
} RkHarnessCommand;

/** Removes the user's uses of an option, with its value if it `has_value`. */
void rk_harness_drop_option(RkHarnessCommand *command, const char *option, bool has_value);

/** These take the place of the user's. */
void rk_harness_set_flag(RkHarnessCommand *command, const char *option);
void rk_harness_set_option(RkHarnessCommand *command, const char *option, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/** Removes the arguments that are no options. `with_values` is a pattern for the options whose
 * value may be the next word. */
void rk_harness_drop_operands(RkHarnessCommand *command, const char *with_values);

void rk_harness_add_operand(RkHarnessCommand *command, const char *word);

/** Each wanted benchmark as `describe` gives it, with `separator` between them. */
char *rk_harness_join_wanted(const RkHarnessCommand *command,
                             char *(*describe)(const RkReported *reported), const char *separator);

/** A regular expression for just this benchmark's name. */
char *rk_harness_exact_pattern(const RkReported *reported);
