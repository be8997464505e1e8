/* Catch2's BENCHMARK, for C++. It can only be asked for whole test cases. */
#include "bench/harness/harness.h"

#include <string.h>

enum {
    BATCH_MS = 10 /* It also spins for this long, by the real clock. */
};

static bool detect(const char *path, G_GNUC_UNUSED char *const *arguments,
                   G_GNUC_UNUSED guint *skipped)
{
    return rk_program_file_has_symbol(path, "5Catch9Benchmark6Detail17BenchmarkFunction5model");
}

static char *test_case_of(const RkReported *reported)
{
    GString *spec = g_string_new(NULL);
    for (const char *at = reported->group; *at; at++)
        g_string_append_printf(spec, "%s%c", strchr("\\,[]~\"-", *at) ? "\\" : "", *at);
    return g_string_free(spec, FALSE);
}

static void prepare(RkHarnessCommand *command)
{
    if (command->only) {
        g_autofree char *filter = rk_harness_join_wanted(command, test_case_of, ",");
        rk_harness_drop_operands(
            command, "^(-[orxwdDfcvn]|--(out|reporter|abortx|warn|durations|min-duration|section|"
                     "input-file|verbosity|name|order|rng-seed|colour-mode|use-colour|"
                     "wait-for-keypress|benchmark-(?!no-)[a-z-]+))$");
        rk_harness_drop_option(command, "--shard-count", true);
        rk_harness_drop_option(command, "--shard-index", true);
        rk_harness_add_operand(command, filter);
    }
    bool is_timed = command->task == RK_HARNESS_TIME;
    rk_harness_drop_option(command, "-r", true);
    rk_harness_drop_option(command, "-o", true);
    rk_harness_set_option(command, "--reporter", "xml");
    rk_harness_set_option(command, "--out", "%s/" RK_HARNESS_REPORT, command->folder);
    /* Newer versions shuffle the test cases, and seed generators at random. */
    rk_harness_set_option(command, "--order", "decl");
    bool has_seed = false;
    for (guint i = command->first; i < command->words->len; i++)
        has_seed |= g_str_has_prefix(command->words->pdata[i], "--rng-seed");
    if (!has_seed)
        rk_harness_set_option(command, "--rng-seed", "1");
    rk_harness_set_flag(command, "--benchmark-no-analysis");
    rk_harness_set_option(command, "--benchmark-samples", "%d",
                          is_timed ? (int)MAX(command->seconds * 1000, 10) : 1);
    rk_harness_set_option(command, "--benchmark-warmup-time", "%d",
                          command->task == RK_HARNESS_COUNT ? BATCH_MS : 1);
}

static char *unescape(const char *text)
{
    static const char *const entities[][2] = {
        {"&lt;", "<"}, {"&gt;", ">"}, {"&quot;", "\""}, {"&amp;", "&"}};
    GString *plain = g_string_new(text);
    for (size_t i = 0; i < G_N_ELEMENTS(entities); i++)
        g_string_replace(plain, entities[i][0], entities[i][1], 0);
    return g_string_free(plain, FALSE);
}

typedef struct {
    RkHarnessReport *report;
    char *test_case;
} Parser;

static void take_element(void *data, char **groups, size_t end)
{
    Parser *parser = data;
    if (*groups[1]) {
        g_free(parser->test_case);
        parser->test_case = unescape(groups[1]);
    } else if (parser->test_case) {
        g_autofree char *name = unescape(groups[2]);
        rk_harness_report_add(parser->report, parser->test_case, name, end)->wall_ns =
            rk_harness_nanoseconds(groups[3], "ns");
    }
}

static bool read_report(RkHarnessReport *report)
{
    Parser parser = {.report = report};
    rk_harness_match_all("<TestCase name=\"([^\"]+)\"|<BenchmarkResults name=\"([^\"]*)\""
                         "(?s:(?!</BenchmarkResults>).)*?<mean value=\"([^\"]+)\"",
                         report->report, take_element, &parser);
    bool has_run_tests = parser.test_case != NULL;
    g_free(parser.test_case);
    return report->benchmarks->len || (*report->report && !has_run_tests);
}

/* It doubles the rounds until a batch takes long enough, and then takes one sample. The size of
 * that sample depends on the real clock's resolution, so the batch before it is the one. */
static RkTimerReadings choose(RkTimerReadings readings, RkReported *reported)
{
    const RkTimerReading *last = &readings.first[readings.count - 1];
    rk_readings_pair_sites(readings, readings.first, last);
    unsigned batches = rk_readings_mark_batches(readings, readings.first);
    if (batches < 2 || batches > 32)
        return (RkTimerReadings){0};
    reported->rounds = UINT64_C(1) << (batches - 2);
    readings.count -= rk_readings_last_batch(readings, 1).count;
    return rk_readings_last_batch(readings, 1);
}

const RkHarness rk_catch2_harness = {
    .name = "catch2",
    .detect = detect,
    .prepare = prepare,
    .read = read_report,
    .progress_file = RK_HARNESS_REPORT,
    /* The chronometer's functions may be inlined into the one that is given it. */
    .timer = {.others = "\\A.*Catch::Benchmark::(Detail::)?Chronometer(Model<|::|\\))",
              .batch_ns = BATCH_MS * RK_NS_PER_MS,
              .choose = choose},
    /* To find the resolution of the clock, it keeps every reading of half a second. */
    .hides_peaks = true,
};
