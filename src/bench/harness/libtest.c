/* libtest's #[bench], for Rust. It has no options for how long it runs. */
#include "bench/harness/harness.h"

static bool detect(const char *path, char *const *arguments, G_GNUC_UNUSED guint *skipped)
{
    return rk_harness_has_bench_flag(arguments) &&
           rk_program_file_has_symbol(path, "4test16test_main_static");
}

static void prepare(RkHarnessCommand *command)
{
    if (command->only) {
        rk_harness_drop_operands(command,
                                 "^(-Z|--(color|format|skip|logfile|test-threads|shuffle-seed))$");
        rk_harness_set_flag(command, "--exact");
        for (guint i = 0; i < command->only->len; i++)
            rk_harness_add_operand(command, ((const RkReported *)command->only->pdata[i])->name);
    }
    /* Without that option it runs one round, and gives no time. A list needs the times. */
    if (command->task == RK_HARNESS_LIST && command->is_alone)
        rk_harness_drop_option(command, "--bench", false);
    rk_harness_drop_option(command, "-q", false);
    rk_harness_drop_option(command, "--quiet", false);
    rk_harness_set_option(command, "--format", "pretty");
    rk_harness_set_option(command, "--color", "never");
}

static void take_line(void *report, char **groups, size_t end)
{
    rk_harness_report_add(report, NULL, groups[1], end)->wall_ns =
        rk_harness_nanoseconds(groups[2], "ns");
}

static bool read_report(RkHarnessReport *report)
{
    rk_harness_match_all("^test (\\S+) +\\.\\.\\. (?s:(?!^test ).)*?bench: +([\\d,.]+) ns/iter",
                         report->output, take_line, report);
    return true;
}

/* It times one round, and takes as many rounds for a sample as fill a millisecond. Then it makes
 * passes, each with twice the rounds of the one before, and a reading before and after it. A pass
 * has 50 samples of that size, and 50 of five times that. */
static RkTimerReadings choose(RkTimerReadings readings, RkReported *reported)
{
    enum {
        READINGS_PER_PASS = 2 + 2 * 100,
        LONG_SAMPLE = 5,
    };
    if (readings.count < 2 + READINGS_PER_PASS)
        return (RkTimerReadings){0};
    /* The benchmark itself may read the clock too, so the harness's readings are found by their
     * sites: the last is the end of a pass, and the one before that the end of a sample. */
    const RkTimerReading *pass_end = &readings.first[readings.count - 1];
    const RkTimerReading *stop = pass_end - 1;
    const RkTimerReading *start = stop;
    while (start > readings.first && start[-1].site != stop->site)
        start--;
    unsigned passes = rk_readings_mark_batches(readings, pass_end);
    int64_t first_ns = MAX(readings.first[1].time_ns - readings.first[0].time_ns, 1);
    reported->rounds = LONG_SAMPLE * (uint64_t)MAX(RK_NS_PER_MS / first_ns, 1)
                       << MIN(passes - 1, 16);
    rk_readings_pair_sites(readings, start, stop);
    rk_readings_mark_batches(readings, start);
    return rk_readings_last_batch(readings, 1);
}

const RkHarness rk_libtest_harness = {
    .name = "libtest",
    .detect = detect,
    .prepare = prepare,
    .read = read_report,
    .progress_file = RK_HARNESS_OUTPUT,
    /* Its loop is generic, and may be inlined into the benchmark's function. With a clock this
     * fast, one pass of single rounds uses up its time. */
    .timer = {.others = "test::bench::", .batch_ns = RK_NS_PER_S, .choose = choose},
};
