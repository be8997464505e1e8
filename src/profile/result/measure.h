/* Measures: the ways in which `reckon check` and `reckon bench` can measure a benchmark.
 *
 * To add one, give it a value in RkMeasure and a row in rk_measures, and write the command that
 * records its profile. The suite's keys, the runs, the saved results and the verdicts follow the
 * row; only the help of --measure and docs/check.md list the measures by hand. */
#pragma once

#include <stdbool.h>

#define RK_METRIC_SIZE "size_bytes"

/** Measures are taken in this order. */
typedef enum {
    RK_MEASURE_COUNT,
    RK_MEASURE_CYCLES,
    RK_MEASURE_HEAP,
    RK_MEASURE_RESIDENT,
    RK_MEASURE_ALLOCATIONS,
    RK_MEASURE_TIME,
    RK_MEASURE_CPU,
    RK_MEASURE_SIZE,
    RK_MEASURE_SIMULATED,
    RK_MEASURE_TRANSLATED,
    RK_MEASURE_ALIGNED,
    RK_MEASURES,
    RK_NO_MEASURE = RK_MEASURES,
} RkMeasure;

/** By how much a metric may grow unless the user says otherwise. To count, a change must exceed
 * both figures. */
typedef struct {
    const char *metric;
    double percent;
    double absolute; /* In the metric's unit. Nobody would notice less, even in a small program. */
} RkDefaultThreshold;

enum {
    RK_MAX_JUDGED_METRICS = 2
};

typedef struct {
    const char *name;

    /* How users select it. */
    RkMeasure selected_by; /* The entry of the key `measures` that turns it on: mostly itself. */
    bool is_default;       /* It is on where that key is not set. */
    bool is_diagnostic;    /* It is never selected or judged, and only explains a change in time. */
    bool needs_ptrace;     /* It is left out where the suite turns tracing off. */
    bool is_for_go;        /* It is taken only of programs in Go. */
    const char *options_key; /* The suite's key for more options of its recorder, or NULL. */

    /* How it is recorded. Lists of words end with NULL. */
    /* If this is set, it has no runs of its own: those of `count` are made with this option. */
    const char *count_option;
    /* reckon's command and options; NULL to run the benchmark plain. */
    const char *const *recorder;
    /* The recorder of the detail run, which has call stacks and is made once a change has shown; or
     * NULL. It gets the user's options for the measure `detail_options`. */
    const char *const *detail_recorder;
    RkMeasure detail_options;
    bool needs_translator; /* It is left out on a processor that has none. */
    bool needs_allocator;  /* Other engines are tried if the recorder does not see the program's. */
    bool runs_command;     /* Otherwise it is read from the program's file. */
    bool has_profiles;  /* Each run leaves a profile. Otherwise a run's only figure is its time. */
    bool can_be_steady; /* The recorder gets --steady, unless the suite turns that off. */
    bool uses_portable_cpu; /* The recorder gets a --cpu level that most machines have. */

    /* How it is judged. */
    /* Only the metrics in `thresholds` are judged, and their defaults hold for no other measure. */
    bool has_own_thresholds;
    bool is_noisy;              /* It varies with the machine's load, whatever the program. */
    bool is_approximate;        /* Reports round its values. */
    bool judges_parts;          /* Its first metric is also judged by function or by process. */
    bool judges_built_programs; /* The same for each program that the project has built. */
    bool notes_unjudged_growth; /* Growth in a metric that has no threshold gets a note. */
    /* The metrics that are judged by default. The measure's name stands for the first. */
    RkDefaultThreshold thresholds[RK_MAX_JUDGED_METRICS];
} RkMeasureKind;

/** Indexed by RkMeasure. */
extern const RkMeasureKind rk_measures[RK_MEASURES];

/** Whether users can name it in the key `measures`. */
static inline bool rk_measure_is_selectable(RkMeasure measure)
{
    return !rk_measures[measure].is_diagnostic && rk_measures[measure].selected_by == measure;
}

/** Whether its runs are judged by their wall time, and not by a profile. */
static inline bool rk_measure_is_wall_time(RkMeasure measure)
{
    return !rk_measures[measure].has_profiles;
}
