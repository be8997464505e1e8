/* The context of `reckon bench` or `reckon check`, which the rest of bench/ works on. It has one or
 * two sides, the current benchmark and the current measure. */
#pragma once

#include "analysis/diff/side.h"
#include "bench/history/commit_figures.h"
#include "bench/launchers/launcher.h"
#include "bench/results/results_folder.h"
#include "bench/run/file_uses.h"
#include "bench/run/harness_suite.h"
#include "bench/run/plan.h"
#include "bench/workspace/build.h"

typedef struct {
    const char *label; /* For the progress display. May be NULL. */
    RkWorkspace *workspace;
    RkStaging *staging;
    RkSuite *suite; /* For the old side of a check, the suite in its own reckon.ini. May be NULL. */
    char *suite_error;   /* Why that could not be read, or NULL. */
    bool is_built;       /* The build was attempted. */
    char *build_command; /* With what its launchers add. May be NULL. */
    RkBuildReport build;
    RkWorkspace *aligned; /* That of its aligned build, once that has been attempted; or NULL. */
    bool is_aligned;      /* That has succeeded. */
    RkResultOrigin origin;
    RkCommitFigures *figures; /* If not NULL, it gets those of each result. It is borrowed. */
    GHashTable *same_named;   /* For rk_copies_by_name(). NULL until it is needed. */
    /* The source files in the user's own folder; filled in with `same_named`. */
    GPtrArray *local_sources;
    GHashTable *inputs_by_product; /* A cache for provenance.c. */

    /* For an entry of the suite whose command is a launcher's. */
    RkJobOutcome listing;   /* Of asking it for its programs. */
    const RkLaunch *launch; /* The current one, or NULL. */
    bool lacks_program;     /* Only the other side has that. */

    /* The rest is for the current benchmark. */
    RkResult *result;
    RkFileUses *uses; /* What its last traced run did, or NULL. */
    /* Restores the files that each run starts from. NULL outside a traced check. */
    RkCheckpoint *checkpoint;
    RkCheckpoint *shared; /* Undoes the changes that gave this side the same inputs as the other. */
    int64_t traced_ns;    /* The wall time of the traced run. */
    int64_t largest_bytes; /* The resident size of its largest process. */
    unsigned outputs_seen;
    bool has_output;
    bool runs_go; /* Its traced run had a program of the project's in Go, with symbols. */
} RkSide;

typedef struct {
    const RkRunPlan *plan;
    RkSide sides[2]; /* With two, the old one comes first. */
    unsigned side_count;
    char *owner;
    char *check_id;
    /* The benchmarks that have been found so far: of this shard, and of all. */
    GPtrArray *names;
    GPtrArray *all_names;
    bool has_unlisted_rows; /* Some are not known, since their program has failed. */
    unsigned done;
    unsigned entries_left;
    unsigned noisy_totals;  /* How many noisy totals the suite is known to be judged by. */
    int64_t build_start_ns; /* When a build in place began, by the clock that dates files; or 0. */
    /* These two are for a check. */
    const char *results_folder; /* Without links. */
    GHashTable *changes;        /* The names of the sources that differ between the sides. */
    GError **error;             /* Set after an interrupt, or if results cannot be written. */

    /* The current benchmark. */
    const RkBenchmark *entry;      /* The section of the suite that it comes from. */
    const RkBenchmark *benchmark;  /* The same, with its own name. */
    RkHarnessSuite *harness_suite; /* NULL unless it is one of a harness's. */
    char *input; /* The absolute path of its standard input, or NULL. Both sides read the same. */
    int64_t available_bytes;
    bool fails_if_steady;  /* So its counted runs are not. */
    bool is_clock_tested;  /* See measure/clock_loops.h. */
    bool judges_one_round; /* Its count is that of one round, and it gets no further runs. */
    GHashTable *equalised; /* The names in `changes` that have been made the same on both sides. */
    GPtrArray *shared;     /* For notes: the changed files that were shared as data. */
    GPtrArray *given;      /* For notes: the files that a side lacked, and was given. */

    /* The current measure. */
    RkMeasure measure;
    const char *option; /* A further option for its recorder, or NULL. */
    int64_t longest_old_ns;
    bool may_hang; /* These runs are only a trial, and get a short time limit. */
} RkSuiteRun;

RkSuiteRun rk_suite_run(const RkRunPlan *plan, unsigned side_count, GError **error);
void rk_suite_run_clear(RkSuiteRun *run);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RkSuiteRun, rk_suite_run_clear)

/** Shows the current activity, with the label of `side` unless that is NULL. */
void rk_suite_run_show(const RkSuiteRun *run, const RkSide *side, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/** The new side of a check, or the only side of `reckon bench`. */
static inline RkSide *rk_suite_run_new_side(RkSuiteRun *run)
{
    return &run->sides[run->side_count - 1];
}

static inline bool rk_side_is_measured(const RkSide *side)
{
    return side->result->status == RK_RESULT_MEASURED;
}

/** Whether the runs of the current measure get --steady. */
static inline bool rk_suite_run_is_steady(const RkSuiteRun *run)
{
    return rk_measures[run->measure].can_be_steady && run->benchmark->is_steady &&
           !run->fails_if_steady;
}

/** Whether nothing has failed for the current benchmark. */
bool rk_suite_run_can_continue(const RkSuiteRun *run);

/** Whether the current benchmark is still being measured on two sides. */
bool rk_suite_run_has_two_sides(const RkSuiteRun *run);

/** Fails the side's result, with a cause that says that `what` had this outcome. If the side's own
 * suite lacks the benchmark, the result becomes absent instead: the old revision need not be able
 * to build or run it. */
void rk_side_fail(const RkSuiteRun *run, const RkSide *side, const char *what,
                  const RkJobOutcome *outcome);
