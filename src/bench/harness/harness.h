/* Benchmark harnesses: libraries such as Google Benchmark, with which one program has many named
 * benchmarks and decides by the clock how many rounds of each to run.
 *
 * To add one, write a file with an RkHarness and add that to the table in harness.c. */
#pragma once

#include "base/units.h"
#include "bench/harness/arguments.h"
#include "bench/harness/program_file.h"
#include "bench/harness/readings.h"

/** How to tell the harness's own readings of the clock from others. The patterns are matched
 * against the functions on the call stack, one on each line, from the innermost that is not part of
 * the clock's library. Any of them may be NULL. */
typedef struct {
    const char *begins_batch; /* It starts the timer too. */
    const char *starts;
    const char *stops;
    const char *others;     /* Further readings, or those whose role only their order tells. */
    bool uses_thread_clock; /* All readings of a thread's CPU time are the harness's. */

    /* For a harness whose timer also runs during the set-up, unless the benchmark resets it. Its
     * batch of one round, the trial, is taken off the measured one. */
    const char *ends_trial;
    const char *ends_batch;
    const char *caller; /* The function that calls the benchmark, in a trial and in a batch. */

    /** How long the arguments for RK_HARNESS_COUNT ask a batch to take. */
    int64_t batch_ns;

    /** Returns the readings from the first start of the measured batch on, with their roles; or
     * none. Sets `reported->rounds` unless the harness has. If this is NULL, it is the last
     * batch. */
    RkTimerReadings (*choose)(RkTimerReadings readings, RkReported *reported);
} RkHarnessTimer;

typedef struct {
    const char *name; /* For the key `runner`. */

    /** Whether the program is one of this harness, and these arguments have it run benchmarks.
     * `arguments` starts with the program's own name. If they go on with more words that only name
     * the harness, it adds their number to `*skipped`. */
    bool (*detect)(const char *path, char *const *arguments, guint *skipped);

    /** Changes the command for a task. NULL for a program that marks regions itself; then `read`
     * and the rest are unused too. */
    void (*prepare)(RkHarnessCommand *command);

    /** Adds the benchmarks to the report. Returns false if the program has done something else
     * than to run benchmarks, such as tests alone. */
    bool (*read)(RkHarnessReport *report);

    const char *progress_file; /* RK_HARNESS_OUTPUT or RK_HARNESS_REPORT: it grows as it runs. */
    RkHarnessTimer timer;

    /** A pattern for functions whose cost is not the benchmark's, with all they call; or NULL. */
    const char *overhead;

    /** It holds so much memory itself, and by the clock, that a peak says nothing of a benchmark.
     */
    bool hides_peaks;
} RkHarness;

extern const RkHarness rk_google_benchmark_harness;
extern const RkHarness rk_catch2_harness;
extern const RkHarness rk_criterion_harness;
extern const RkHarness rk_divan_harness;
extern const RkHarness rk_libtest_harness;
extern const RkHarness rk_go_testing_harness;
extern const RkHarness rk_pytest_harness;
extern const RkHarness rk_codspeed_harness;
extern const RkHarness rk_regions_harness;

/** It ends in NULL. */
extern const RkHarness *const rk_harnesses[];

const RkHarness *rk_harness_named(const char *name);

typedef struct {
    const RkHarness *harness; /* NULL if there is none. */
    char *program;            /* The path of its file, or NULL if that is not known. */
    guint first;              /* The index of its first argument among the command's words. */
} RkHarnessUse;

/** Finds the harness in a command that runs in `folder`. With `forced`, it is that one in any
 * case. */
RkHarnessUse rk_harness_find(char *const *words, const char *folder, const RkHarness *forced);

/** For a harness of Rust, whose programs run their benchmarks only if cargo asks for that. */
bool rk_harness_has_bench_flag(char *const *arguments);
