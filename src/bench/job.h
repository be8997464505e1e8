/* Running one build or benchmark. It gets a session of its own, and nothing of that is left
 * afterwards. Interrupts must be held. */
#pragma once

#include "bench/digest.h"
#include "record/trace/tracer.h"

typedef struct {
    char **argv;
    bool is_recorder; /* `argv` is this program's own. */
    char **environment;
    const char *folder;
    const char *input; /* NULL for none. */
    bool drops_output; /* Standard output, whose reading would disturb a timed run. */
    double time_limit_s;
    int exit_status;          /* The one that is expected. */
    RkDigester *digester;     /* It gets all the output. May be NULL. */
    RkTraceObserver observer; /* With one, the job is traced. */
} RkJob;

typedef struct {
    char *failure; /* NULL if it went well. */
    char *output;  /* The last lines. */
    int64_t wall_ns;
    bool is_overdue;
} RkOutcome;

void rk_outcome_clear(RkOutcome *outcome);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RkOutcome, rk_outcome_clear)

/** Fails only for an interrupt or a lack of resources; the job's own failure is in `outcome`. */
bool rk_job_run(const RkJob *job, RkOutcome *outcome, GError **error);
