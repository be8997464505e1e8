#include "bench/suite/suite.h"

#include "analysis/gate/stats/limits.h"
#include "analysis/gate/stats/thresholds.h"
#include "bench/system/processor.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_NAME_BYTES = 100,
    MAX_RUNS = 1000,
    DEFAULT_BUILD_LIMIT_S = 3600,
};

/* The defaults for the key `caches`: files that toolchains and runtimes update on every run. */
static const char *const runtime_caches[] = {
    "/*/__pycache__",  "/*/.pytest_cache", "/*/.cargo/.*",  "/*/go-build",
    "/*/go/telemetry", "/*/hsperfdata_*",  "/*/fontconfig", "/*/mesa_shader_cache*",
};

/* One reckon.ini may serve several kinds of processor. To ask for a count is to ask about speed, so
 * where there is none, the time must answer. */
static void fit_measures_to_processor(RkBenchmark *benchmark)
{
    benchmark->is_timed_for_count =
        benchmark->measures[RK_MEASURE_COUNT] && !rk_processor_can_count();
    benchmark->measures[RK_MEASURE_TIME] |= benchmark->is_timed_for_count;
    for (RkMeasure measure = 0; measure < RK_MEASURES; measure++)
        benchmark->measures[measure] &= rk_processor_can_measure(measure);
}

static RkBenchmark *benchmark_new(const char *name)
{
    RkBenchmark *benchmark = g_new(RkBenchmark, 1);
    *benchmark = (RkBenchmark){.name = g_strdup(name),
                               .environment = g_ptr_array_new_with_free_func(g_free),
                               .is_steady = true,
                               .thresholds = rk_thresholds_new(),
                               .limits = rk_thresholds_new()};
    for (RkMeasure measure = 0; measure < RK_MEASURES; measure++)
        benchmark->measures[measure] = rk_measures[measure].is_default;
    fit_measures_to_processor(benchmark);
    return benchmark;
}

static void benchmark_free(void *data)
{
    RkBenchmark *benchmark = data;
    g_free(benchmark->name);
    g_free(benchmark->command);
    g_free(benchmark->folder);
    g_free(benchmark->input);
    g_free(benchmark->program);
    g_free(benchmark->runner);
    g_ptr_array_unref(benchmark->environment);
    for (RkMeasure measure = 0; measure < RK_MEASURES; measure++)
        g_strfreev(benchmark->options[measure]);
    g_hash_table_unref(benchmark->thresholds);
    g_hash_table_unref(benchmark->limits);
    g_free(benchmark);
}

RkSuite *rk_suite_new(const char *folder)
{
    RkSuite *suite = g_new(RkSuite, 1);
    char *real = realpath(folder, NULL);
    *suite = (RkSuite){.folder = real ? real : g_canonicalize_filename(folder, NULL),
                       .build_time_limit_s = DEFAULT_BUILD_LIMIT_S,
                       .is_traced = true,
                       .benchmarks = g_ptr_array_new_with_free_func(benchmark_free),
                       .by_name = g_hash_table_new(g_str_hash, g_str_equal),
                       .common = g_ptr_array_new_with_free_func(g_free),
                       .threshold_rules = rk_threshold_rules_new()};
    for (RkPatternKey key = 0; key < RK_PATTERN_KEYS; key++)
        suite->patterns[key] = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(suite->patterns[RK_PATTERN_CACHES], g_strdup("/*/" RK_HARNESS_FOLDER "*"));
    for (size_t i = 0; i < G_N_ELEMENTS(runtime_caches); i++)
        g_ptr_array_add(suite->patterns[RK_PATTERN_CACHES], g_strdup(runtime_caches[i]));
    return suite;
}

void rk_suite_free(RkSuite *suite)
{
    g_free(suite->folder);
    g_free(suite->build);
    g_ptr_array_unref(suite->benchmarks);
    g_hash_table_unref(suite->by_name);
    g_ptr_array_unref(suite->common);
    g_ptr_array_unref(suite->threshold_rules);
    for (RkPatternKey key = 0; key < RK_PATTERN_KEYS; key++)
        g_ptr_array_unref(suite->patterns[key]);
    g_free(suite);
}

bool rk_benchmark_name_is_valid(const char *name)
{
    return *name && !strchr(".- ", *name) && strlen(name) <= MAX_NAME_BYTES &&
           !g_regex_match_simple("[/\\x00-\\x1f]", name, G_REGEX_RAW, 0) &&
           g_utf8_validate(name, -1, NULL);
}

RkBenchmark *rk_suite_benchmark(const RkSuite *suite, const char *name)
{
    return g_hash_table_lookup(suite->by_name, name);
}

void rk_suite_drop_benchmarks(RkSuite *suite)
{
    for (guint i = suite->threshold_rules->len; i--;) {
        RkThresholdRule *rule = suite->threshold_rules->pdata[i];
        /* A pattern may have been meant for the benchmarks that go. */
        rule->has_matched |= suite->benchmarks->len > 0;
        if (rule->is_literal)
            g_ptr_array_remove_index(suite->threshold_rules, i);
    }
    g_hash_table_remove_all(suite->by_name);
    g_ptr_array_set_size(suite->benchmarks, 0);
}

bool rk_suite_matches(const RkSuite *suite, RkPatternKey key, const char *path)
{
    for (guint i = 0; i < suite->patterns[key]->len; i++)
        if (fnmatch(suite->patterns[key]->pdata[i], path, FNM_LEADING_DIR) == 0)
            return true;
    return false;
}

RkBenchmark *rk_suite_add(RkSuite *suite, const char *name, GError **error)
{
    if (!rk_benchmark_name_is_valid(name) || rk_suite_benchmark(suite, name)) {
        g_set_error(error, RK_ERROR, RK_ERROR_USAGE, "'%s' %s", name,
                    rk_benchmark_name_is_valid(name)
                        ? "is the name of an earlier benchmark"
                        : "cannot name a benchmark: use up to 100 bytes of UTF-8 without a slash, "
                          "and no dot or dash in front");
        return NULL;
    }
    RkBenchmark *benchmark = benchmark_new(name);
    g_ptr_array_add(suite->benchmarks, benchmark);
    g_hash_table_insert(suite->by_name, benchmark->name, benchmark);
    for (guint i = 0; i < suite->common->len; i += 2)
        rk_benchmark_set(benchmark, suite->common->pdata[i], suite->common->pdata[i + 1], NULL);
    return benchmark;
}

static bool set_text(char **text, const char *value)
{
    g_free(*text);
    *text = *value ? g_strdup(value) : NULL;
    return true;
}

/* A path is taken as it stands, unless it is quoted as a whole. */
static bool set_path(char **path, const char *value)
{
    g_autofree char *unquoted =
        *value == '"' || *value == '\'' ? g_shell_unquote(value, NULL) : NULL;
    return set_text(path, unquoted ? unquoted : value);
}

static bool set_words(GStrv *words, const char *key, const char *value, GError **error)
{
    g_clear_pointer(words, g_strfreev);
    return !*value || g_shell_parse_argv(value, NULL, words, NULL) ||
           rk_fail(error, RK_ERROR_USAGE, "%s has a quote that is not closed", key);
}

static bool set_seconds(double *seconds, const char *key, const char *value, GError **error)
{
    static const struct {
        const char *unit;
        double seconds;
    } units[] = {{"", 1}, {"s", 1}, {"ms", 0.001}, {"m", 60}, {"min", 60}, {"h", 3600}};
    char *unit;
    double amount = g_ascii_strtod(value, &unit);
    for (size_t i = 0; amount > 0 && amount < 1e6 && i < G_N_ELEMENTS(units); i++) {
        if (g_ascii_strcasecmp(unit + strspn(unit, " "), units[i].unit) == 0) {
            *seconds = amount * units[i].seconds;
            return true;
        }
    }
    return rk_fail(error, RK_ERROR_USAGE, "%s needs a time such as 30, 1.5s or 10min, not '%s'",
                   key, value);
}

static bool set_integer(int *result, const char *key, const char *value, int minimum, int maximum,
                        GError **error)
{
    gint64 number;
    if (!g_ascii_string_to_signed(value, 10, minimum, maximum, &number, NULL))
        return rk_fail(error, RK_ERROR_USAGE, "%s needs a whole number from %d to %d, not '%s'",
                       key, minimum, maximum, value);
    *result = (int)number;
    return true;
}

static bool set_switch(bool *is_on, const char *key, const char *value, GError **error)
{
    *is_on = g_regex_match_simple("^(on|yes|true|1)$", value, G_REGEX_RAW | G_REGEX_CASELESS, 0);
    return *is_on ||
           g_regex_match_simple("^(off|no|false|0)$", value, G_REGEX_RAW | G_REGEX_CASELESS, 0) ||
           rk_fail(error, RK_ERROR_USAGE, "%s must be on or off, not '%s'", key, value);
}

/* Such as "count, heap or time", with `last_separator` before the last. */
static char *list_measures(const char *last_separator)
{
    GString *text = g_string_new(NULL);
    const char *pending = NULL;
    for (RkMeasure measure = 0; measure < RK_MEASURES; measure++) {
        if (!rk_measure_is_selectable(measure))
            continue;
        if (pending)
            g_string_append_printf(text, "%s%s", text->len ? ", " : "", pending);
        pending = rk_measures[measure].name;
    }
    g_string_append_printf(text, "%s%s", last_separator, pending);
    return g_string_free(text, FALSE);
}

static RkMeasure find_measure(const char *name)
{
    for (RkMeasure measure = 0; measure < RK_MEASURES; measure++)
        if (rk_measure_is_selectable(measure) &&
            g_ascii_strcasecmp(name, rk_measures[measure].name) == 0)
            return measure;
    return RK_NO_MEASURE;
}

static bool set_measures(RkBenchmark *benchmark, const char *value, GError **error)
{
    g_auto(GStrv) names = g_strsplit_set(value, ",; \t", -1);
    bool has_any = false;
    memset(benchmark->measures, 0, sizeof benchmark->measures);
    for (char **name = names; *name; name++) {
        if (!**name)
            continue;
        RkMeasure measure = find_measure(*name);
        if (measure == RK_NO_MEASURE) {
            g_autofree char *choices = list_measures(", ");
            return rk_fail(error, RK_ERROR_USAGE, "there is no measure '%s'; choose from: %s",
                           *name, choices);
        }
        benchmark->measures[measure] = true;
        benchmark->measures[RK_MEASURE_COUNT] |= rk_measures[measure].count_option != NULL;
        has_any = true;
    }
    fit_measures_to_processor(benchmark);
    if (has_any)
        return true;
    g_autofree char *choices = list_measures(" or ");
    return rk_fail(error, RK_ERROR_USAGE, "name a measure: %s", choices);
}

static bool fail_for_unknown_key(const char *key, GError **error)
{
    g_autoptr(GString) options_keys = g_string_new(NULL);
    for (RkMeasure measure = 0; measure < RK_MEASURES; measure++)
        if (rk_measures[measure].options_key)
            g_string_append_printf(options_keys, "%s, ", rk_measures[measure].options_key);
    return rk_fail(error, RK_ERROR_USAGE,
                   "there is no key '%s'; choose from: command, folder, input, environment, "
                   "time_limit, measures, threshold.METRIC, limit.METRIC, runs, steady, "
                   "exit_status, program, runner, %sharness, "
                   "code, caches; and above the first benchmark build, build_time_limit, trace",
                   key, options_keys->str);
}

static bool add_environment(RkBenchmark *benchmark, const char *value, GError **error)
{
    g_auto(GStrv) words = NULL;
    if (!set_words(&words, "environment", value, error))
        return false;
    for (char **word = words; word && *word; word++) {
        if (!g_regex_match_simple("^[A-Za-z_]\\w*=", *word, G_REGEX_RAW, 0))
            return rk_fail(error, RK_ERROR_USAGE,
                           "environment needs words of the form NAME=VALUE, not '%s'; quote a "
                           "value that has spaces",
                           *word);
        g_ptr_array_add(benchmark->environment, g_strdup(*word));
    }
    return true;
}

bool rk_benchmark_set(RkBenchmark *benchmark, const char *key, const char *value, GError **error)
{
    for (RkMeasure measure = 0; measure < RK_MEASURES; measure++)
        if (g_strcmp0(key, rk_measures[measure].options_key) == 0)
            return set_words(&benchmark->options[measure], key, value, error);
    if (g_str_equal(key, "command"))
        return set_text(&benchmark->command, value);
    if (g_str_equal(key, "runner")) {
        g_autofree char *name = g_ascii_strdown(value, -1);
        return set_text(&benchmark->runner, name);
    }
    if (g_str_equal(key, "folder"))
        return set_path(&benchmark->folder, value);
    if (g_str_equal(key, "input"))
        return set_path(&benchmark->input, value);
    if (g_str_equal(key, "program"))
        return set_path(&benchmark->program, value);
    if (g_str_equal(key, "environment"))
        return add_environment(benchmark, value, error);
    if (g_str_equal(key, "measures"))
        return set_measures(benchmark, value, error);
    if (g_str_equal(key, "time_limit"))
        return set_seconds(&benchmark->time_limit_s, key, value, error);
    if (g_str_equal(key, "runs"))
        return set_integer(&benchmark->runs, key, value, 1, MAX_RUNS, error);
    if (g_str_equal(key, "steady"))
        return set_switch(&benchmark->is_steady, key, value, error);
    if (g_str_equal(key, "exit_status"))
        return set_integer(&benchmark->exit_status, key, value, 0, 124, error);
    if (g_str_has_prefix(key, RK_THRESHOLD_PREFIX))
        return rk_thresholds_parse(benchmark->thresholds, key + strlen(RK_THRESHOLD_PREFIX), value,
                                   error);
    if (g_str_has_prefix(key, RK_LIMIT_PREFIX))
        return rk_limits_parse(benchmark->limits, key + strlen(RK_LIMIT_PREFIX), value, error);
    if (g_strv_contains((const char *[]){"build", "build_time_limit", "trace", NULL}, key))
        return rk_fail(error, RK_ERROR_USAGE,
                       "%s is for the whole suite; put it above the first [NAME]", key);
    return fail_for_unknown_key(key, error);
}

RkPatternKey rk_pattern_key(const char *key)
{
    static const char *const keys[] = {[RK_PATTERN_HARNESS] = "harness",
                                       [RK_PATTERN_CODE] = "code",
                                       [RK_PATTERN_CACHES] = "caches"};
    RkPatternKey found = 0;
    while (found < RK_PATTERN_KEYS && !g_str_equal(key, keys[found]))
        found++;
    return found;
}

void rk_suite_add_pattern(RkSuite *suite, RkPatternKey key, const char *folder, const char *pattern)
{
    bool is_at_home = g_str_has_prefix(pattern, "~/");
    g_autoptr(GString) start = g_string_new(NULL);
    for (const char *at = is_at_home ? g_get_home_dir() : folder; *at; at++)
        g_string_append_printf(start, "%s%c", strchr("*?[\\", *at) ? "\\" : "", *at);
    g_ptr_array_add(suite->patterns[key],
                    g_canonicalize_filename(pattern + (is_at_home ? 2 : 0), start->str));
}

static bool add_patterns(RkSuite *suite, const char *key, const char *value, GError **error)
{
    g_auto(GStrv) words = NULL;
    if (!set_words(&words, key, value, error))
        return false;
    for (char **word = words; word && *word; word++) {
        /* Patterns may be separated as the measures are. */
        if (g_str_has_suffix(*word, ",") || g_str_has_suffix(*word, ";"))
            strchr(*word, '\0')[-1] = '\0';
        if (**word)
            rk_suite_add_pattern(suite, rk_pattern_key(key), suite->folder, *word);
    }
    return true;
}

bool rk_suite_set(RkSuite *suite, const char *key, const char *value, GError **error)
{
    if (rk_pattern_key(key) < RK_PATTERN_KEYS)
        return add_patterns(suite, key, value, error);
    if (g_str_equal(key, "trace"))
        return set_switch(&suite->is_traced, key, value, error);
    if (g_str_equal(key, "build"))
        return set_text(&suite->build, value);
    if (g_str_equal(key, "build_time_limit"))
        return set_seconds(&suite->build_time_limit_s, key, value, error);
    RkBenchmark *trial = benchmark_new("");
    bool is_valid = rk_benchmark_set(trial, key, value, error);
    benchmark_free(trial);
    g_ptr_array_add(suite->common, g_strdup(key));
    g_ptr_array_add(suite->common, g_strdup(value));
    return is_valid;
}

bool rk_benchmark_runs_command(const RkBenchmark *benchmark)
{
    for (RkMeasure measure = 0; measure < RK_MEASURES; measure++)
        if (benchmark->measures[measure] && rk_measures[measure].runs_command)
            return true;
    return false;
}

unsigned rk_benchmark_fixed_runs(const RkBenchmark *benchmark, RkMeasure measure)
{
    /* The few runs that are enough for a count would let any change in time pass. */
    return measure == RK_MEASURE_TIME && benchmark->is_timed_for_count ? 0
                                                                       : (unsigned)benchmark->runs;
}

unsigned rk_benchmark_count_noisy_measures(const RkBenchmark *benchmark)
{
    unsigned count = 0;
    for (RkMeasure measure = 0; measure < RK_MEASURES; measure++)
        if (benchmark->measures[measure] && rk_measures[measure].is_noisy)
            count++;
    return count;
}
