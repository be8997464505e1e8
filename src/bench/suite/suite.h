/* A suite of benchmarks, as reckon.ini describes it. docs/check.md has the keys. */
#pragma once

#include "analysis/gate/stats/threshold_rules.h"

#define RK_SUITE_FILE "reckon.ini"
#define RK_THRESHOLD_PREFIX "threshold."
#define RK_LIMIT_PREFIX "limit."
#define RK_NO_RUNNER "none"
/* The start of the name of a temporary folder for a harness's reports. */
#define RK_HARNESS_FOLDER "reckon-harness-"

typedef struct {
    char *name;
    char *command;
    char *folder;  /* Where it runs, relative to the suite's folder. NULL for that folder. */
    char *input;   /* For standard input, relative to `folder`. May be NULL. */
    char *program; /* The file whose size is measured. NULL for the command's first word. */
    char *runner;  /* The launcher or harness that it uses, or "none". NULL to detect it. */
    GPtrArray *environment; /* "NAME=VALUE" */
    /* The user's options for the recorder of each measure. May be NULL. */
    GStrv options[RK_MEASURES];
    bool measures[RK_MEASURES]; /* Only those that this processor can take. */
    bool is_timed_for_count;    /* It asks for a count, which this processor cannot take. */
    double time_limit_s;        /* 0 for the default. */
    int runs;                   /* 0 for as many as are needed. */
    int exit_status;
    bool is_steady; /* Its counted runs may be shown what is not real, such as a fixed seed. */
    GHashTable *thresholds;
    GHashTable *limits;
} RkBenchmark;

/** The keys that name files by patterns. They hold for the whole suite, wherever they stand. */
typedef enum {
    RK_PATTERN_HARNESS, /* Both sides take these files from the working tree. */
    RK_PATTERN_CODE,    /* Each side keeps its own version, even if a built program reads it. */
    RK_PATTERN_CACHES,  /* A run may leave these files for later runs. */
    RK_PATTERN_KEYS,
} RkPatternKey;

typedef struct {
    char *folder; /* Absolute. */
    char *build;  /* May be NULL. */
    double build_time_limit_s;
    bool is_traced;
    GPtrArray *patterns[RK_PATTERN_KEYS]; /* Absolute. */
    GPtrArray *benchmarks;
    GHashTable *by_name;
    /* The keys above the first benchmark, each followed by its value. Every benchmark starts with
     * them. */
    GPtrArray *common;
    GPtrArray *threshold_rules; /* RkThresholdRule: those of all sections, and then any options. */
} RkSuite;

RkSuite *rk_suite_new(const char *folder);
void rk_suite_free(RkSuite *suite);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RkSuite, rk_suite_free)

/** The suite's file in the current folder, or above it in the same repository; or NULL. */
char *rk_suite_find(void);

/** Errors name the file and the line. */
RkSuite *rk_suite_load(const char *path, GError **error);

RkBenchmark *rk_suite_add(RkSuite *suite, const char *name, GError **error);
RkBenchmark *rk_suite_benchmark(const RkSuite *suite, const char *name);
void rk_suite_drop_benchmarks(RkSuite *suite);

/** The RkPatternKey with this name, or RK_PATTERN_KEYS for any other key. */
RkPatternKey rk_pattern_key(const char *key);

/** A relative pattern starts at `folder`. */
void rk_suite_add_pattern(RkSuite *suite, RkPatternKey key, const char *folder,
                          const char *pattern);

/** Whether a pattern of `key` matches this absolute path or a folder above it. */
bool rk_suite_matches(const RkSuite *suite, RkPatternKey key, const char *path);

/** Sets a key of the whole suite, for the benchmarks that are added later. */
bool rk_suite_set(RkSuite *suite, const char *key, const char *value, GError **error);
bool rk_benchmark_set(RkBenchmark *benchmark, const char *key, const char *value, GError **error);

/** Whether reckon.ini allows this name for a benchmark. Such a name is usable as a folder's. */
bool rk_benchmark_name_is_valid(const char *name);

/** The runs that the user has set for this measure; 0 for as many as are needed. */
unsigned rk_benchmark_fixed_runs(const RkBenchmark *benchmark, RkMeasure measure);

/** Whether any of its measures runs its command. */
bool rk_benchmark_runs_command(const RkBenchmark *benchmark);
unsigned rk_benchmark_count_noisy_measures(const RkBenchmark *benchmark);
