/* Running the process of a build or a benchmark, called a job. Each job gets its own session, and
 * no process of that session is left afterwards. Call rk_interrupts_hold() first. */
#pragma once

#include "bench/system/digest.h"
#include "record/trace/tracer.h"

enum {
    RK_MAX_JOBS = 2
};

typedef struct {
    char **argv;
    char **environment;
    /* For a job in a workspace: NAME=VALUE for what is set unless the user has. May be NULL. */
    const char *const *variables;
    const char *folder;
    const char *input;       /* NULL for none. */
    const char *output_file; /* It gets all the output, which a pipe does otherwise. May be NULL. */
    bool is_recorder;        /* `argv` is a command line for reckon itself. */
    bool drops_output; /* Discard standard output, since reading it would disturb a timed run. */
    bool ends_daemons; /* Processes that have left its session are ended too. */
    double time_limit_s;
    int exit_status;    /* The one that is expected, or a negative number for any. */
    unsigned processor; /* The number of the processor to pin it to, plus 1; or 0 for any. */
    /* For a timed job with several tasks, how often to poll them; otherwise 0. */
    int64_t poll_interval_ns;
    /* If it is over 1, the job is stopped again and again, so that it takes this many times as
     * long. It runs for `slice_ns` at a time. */
    double slowdown;
    int64_t slice_ns;
    RkDigester *digester;         /* It gets all the output. May be NULL. */
    RkTraceObserver observer;     /* The job is traced if this has a callback. */
    bool (*install_filter)(void); /* For a traced job, in place of rk_trace_self(). May be NULL. */
} RkJob;

typedef struct {
    char *failure; /* Why it failed, or NULL. */
    char *output;  /* The last lines that it wrote. */
    int wait_status;
    int64_t wall_ns;
    /* The time that it would have taken on an idle machine; see stopwatch.h. */
    int64_t idle_machine_ns;
    int64_t cpu_ns;
    int64_t largest_bytes; /* The resident size of its largest process. */
    GHashTable *processes; /* From rk_stopwatch_processes() if the job was polled; or NULL. */
    bool has_timed_out;
} RkJobOutcome;

void rk_job_outcome_clear(RkJobOutcome *outcome);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RkJobOutcome, rk_job_outcome_clear)

/** Runs the jobs at the same time; a traced job must run alone. Fails only after an interrupt or
 * for lack of resources. If a job itself fails, its outcome says so. */
bool rk_jobs_run(const RkJob *jobs, RkJobOutcome *outcomes, size_t count, GError **error);
