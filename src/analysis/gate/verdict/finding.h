/* A finding: one row of a verdict. */
#pragma once

#include "analysis/gate/blame/blame.h"
#include "analysis/gate/stats/statistics.h"

/** The verdict on one finding, in the order of a report. docs/gate.md explains each. */
typedef enum {
    RK_OVER_LIMIT,
    RK_REGRESSED,
    RK_ACCEPTED,
    RK_IMPROVED,
    RK_FAILED,
    RK_MISSING,
    RK_UNSURE,
    RK_MOVED,
    RK_ADDED,
    RK_SAME,
} RkVerdict;

typedef enum {
    RK_OF_BENCHMARK,
    RK_OF_PROCESS, /* The peak heap of any process, or the cost of a program that was built. */
    RK_OF_SYMBOL,
} RkFindingScope;

typedef enum {
    RK_CAUSE_CHANGE,
    RK_CAUSE_PLACEMENT,
    RK_CAUSE_UNKNOWN, /* It looks like placement, but there was no other layout to show that. */
    RK_CAUSE_MACHINE, /* Both sides ran the same bytes on the same data. */
} RkTimeCause;

/** The kinds of a change in speed. The first six are in the order of the estimate's terms. */
typedef enum {
    RK_REASON_INSTRUCTIONS,
    RK_REASON_ARITHMETIC,
    RK_REASON_CACHE,
    RK_REASON_BRANCH,
    RK_REASON_ATOMIC,
    RK_REASON_KERNEL,
    RK_REASON_WAITING,
    RK_REASON_PLACEMENT,
    RK_REASON_KINDS,
} RkReasonKind;

typedef struct {
    RkReasonKind kind;
    double share; /* Of the change. */
    /* The metric that shows it best, or NULL; and its totals, with the finding's decimal places. */
    const char *metric;
    int64_t values[2];
} RkReason;

typedef struct {
    RkReason list[RK_REASON_KINDS]; /* The largest first. */
    unsigned count;
    bool is_unexplained; /* CPU time has changed by far more than estimated cycles have. */
    bool lacks_estimate; /* CPU time has changed, and a run that estimates cycles would tell why. */
    bool has_same_count; /* Of instructions. */
} RkReasons;

/** One metric of a benchmark or of a part of it, on both sides. A finding without a metric says why
 * the benchmark could not be measured. The texts belong to the gate. */
typedef struct RkFinding {
    const char *benchmark;
    const char *symbol;
    const char *metric;
    const char *unit;
    uint32_t scale;
    RkFindingScope scope;
    int64_t values[2];
    bool has_value[2];
    unsigned runs[2];
    double threshold_percent;
    RkVerdict verdict;
    double margin_percent; /* The smallest growth that these runs could have shown. */
    /* Why it failed, was not judged, was overruled or is accepted. May be NULL. */
    const char *cause;
    int64_t limit;
    const char *output;
    bool has_limit;        /* It compares the new value with `limit`, and has no old one. */
    bool is_unjudged;      /* The two values cannot be compared. */
    bool has_other_output; /* The sides' output differs, so a fall may be work that was left out. */
    RkBlameContext *blame_context;
    GPtrArray *lines;  /* The RkDiffRow of each line to blame, from `blame_context`; or NULL. */
    RkReasons reasons; /* For a change in speed. */

    /* The rest is the input of rk_gate_conclude(). */
    bool has_estimate; /* Both sides have a value, so the verdict comes from the estimate. */
    /* Set only if it has an estimate and comes from results, not from a table. */
    RkMeasure measure;
    double absolute_threshold; /* A change must exceed this as well as `threshold_percent`. */
    bool is_significant;       /* The change exceeds both the threshold and the noise. */
    bool is_of_pages;  /* The allocator was not seen, so this is the peak of all mapped memory. */
    bool cannot_count; /* As in RkResultOrigin. */
    RkTimeCause time_cause; /* For wall time, what caused the change. */
    /* The measure whose runs would tell more about `time_cause`, or RK_NO_MEASURE. */
    RkMeasure wanted;
    bool needs_extra_runs; /* The verdict depends on those runs. */
    bool is_always_listed;
    double spread;     /* The rk_stats_spread() of the runs of the side that varies more. */
    bool has_outliers; /* Some new runs are far slower or larger, which the estimate ignores. */
    /* How often the runs could be judged before the last was made. Each is a chance of a false
     * alarm. */
    unsigned interim_tests;
    RkEstimate estimate;
    /* The noise of sampling, which is a lower bound for the margin. Unused if it has no degrees of
     * freedom. */
    RkEstimate sampling;
    /* For a symbol or a built program: the benchmark's finding, which was added before it. */
    struct RkFinding *whole;
    double total_change; /* Likewise: by how much the total has grown. */
    double min_change;   /* For a symbol: what it must grow by to fail the gate. */
} RkFinding;

/** For an RkFinding that was allocated with GLib. */
void rk_finding_free(void *data);

/** The threshold in percent, or the absolute threshold as a percentage if that is higher. */
double rk_finding_effective_threshold(const RkFinding *finding);

/** Whether the estimate has moved by more than the threshold, either way. */
bool rk_finding_is_past_threshold(const RkFinding *finding);

/** Whether it is listed for information only, and has no part in its benchmark's verdict. */
bool rk_finding_is_informational(const RkFinding *finding);
