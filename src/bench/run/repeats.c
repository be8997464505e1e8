#include "bench/run/repeats.h"

#include "analysis/gate/measure.h"
#include "base/units.h"
#include "bench/results/result_file.h"
#include "bench/run/run.h"
#include "bench/run/shared_inputs.h"
#include "bench/workspace/files.h"
#include "profile/conditions.h"
#include "profile/timeline.h"

enum {
    /* A count that flips between two values at random fakes a change once in 256 times. */
    CONFIRMING_RUNS = 4,
    FIRST_LOOK = 10,
    LOOKS = 3, /* Each doubles the runs. */
    DEFAULT_LIMIT_S = 600,
    /* By default, a run hangs if it takes this many times the baseline's, and at least so long. */
    HANG_FACTOR = 50,
    LEAST_HANG_S = 20,
    DETAIL_SLOWDOWN = 10,
};

/* No further look starts after a measure has taken this long. */
static const int64_t budget_ns = 60 * RK_NS_PER_S;

typedef struct {
    const RkCampaign *campaign;
    const RkBenchmark *benchmark;
    RkResult **results;
    const char *input;
    /* Of the measure in hand. */
    RkMeasure measure;
    const char *option;
    int64_t longest_old_ns;
    GError **error;
} Runner;

static RkSeries *series_of(const Runner *runner, unsigned site)
{
    return &runner->results[site]->series[runner->measure];
}

static bool is_measured(const Runner *runner, unsigned site)
{
    return runner->results[site]->status == RK_RESULT_MEASURED;
}

static bool can_go_on(const Runner *runner)
{
    for (unsigned site = 0; site < runner->campaign->site_count; site++)
        if (runner->results[site]->status == RK_RESULT_FAILED)
            return false;
    return !*runner->error;
}

static bool has_two_sides(const Runner *runner)
{
    return runner->campaign->site_count == 2 && is_measured(runner, RK_OLD) && can_go_on(runner);
}

static void fail(const Runner *runner, unsigned id, const char *what, const RkOutcome *outcome)
{
    const RkSite *site = &runner->campaign->sites[id];
    g_autofree char *failure = rk_site_text_for_user(site, outcome->failure);
    g_autofree char *output = rk_site_text_for_user(site, outcome->output);
    rk_result_fail(runner->results[id], output, "%s %s", what, failure);
}

static double time_limit_of(const Runner *runner, unsigned site)
{
    if (runner->benchmark->time_limit_s > 0)
        return runner->benchmark->time_limit_s;
    double of_old = HANG_FACTOR * (double)runner->longest_old_ns / RK_NS_PER_S;
    return site == RK_NEW && of_old > 0 ? CLAMP(of_old, LEAST_HANG_S, 3 * DEFAULT_LIMIT_S)
                                        : DEFAULT_LIMIT_S;
}

static bool run_once(Runner *runner, unsigned site, unsigned number, RkRun *run, RkOutcome *outcome)
{
    const RkCampaign *campaign = runner->campaign;
    const char *label = campaign->sites[site].label;
    bool is_detail = number == RK_DETAIL_RUN;
    g_autofree char *which =
        is_detail ? g_strdup("with stacks") : g_strdup_printf("run %u", number);
    g_autofree char *activity = g_strdup_printf("%s: %s, %s%s%s", runner->benchmark->name,
                                                rk_measure_names[runner->measure], which,
                                                label ? " of " : "", label ? label : "");
    campaign->activity.show(campaign->activity.data, activity);
    RkRunRequest request = {
        .site = &campaign->sites[site],
        .suite = campaign->suite,
        .benchmark = runner->benchmark,
        .input = runner->input,
        .measure = runner->measure,
        .option = is_detail && runner->measure == RK_MEASURE_COUNT ? "--stacks" : runner->option,
        .number = number,
        .time_limit_s = time_limit_of(runner, site) * (is_detail ? DETAIL_SLOWDOWN : 1),
    };
    return rk_run_benchmark(&request, run, outcome, runner->error) && !outcome->failure;
}

/* A revision whose own suite lacks the benchmark need not be able to run it. */
static bool is_too_old(const Runner *runner, unsigned site)
{
    const RkSuite *own = runner->campaign->sites[site].suite;
    return own && !rk_suite_benchmark(own, runner->benchmark->name);
}

static void add_run(Runner *runner, unsigned site)
{
    RkSeries *series = series_of(runner, site);
    RkRun run = {0};
    g_auto(RkOutcome) outcome = {0};
    if (run_once(runner, site, series->runs->len + 1, &run, &outcome)) {
        g_array_append_val(series->runs, run);
        if (site == RK_OLD)
            runner->longest_old_ns = MAX(runner->longest_old_ns, run.wall_ns);
    } else if (is_too_old(runner, site)) {
        runner->results[site]->status = RK_RESULT_ABSENT;
    } else if (!*runner->error) {
        g_autofree char *what = runner->measure == RK_MEASURE_SIZE
                                    ? g_strdup("it")
                                    : g_strdup_printf("run %u of %s", series->runs->len + 1,
                                                      rk_measure_names[runner->measure]);
        series->has_failed_run = true;
        fail(runner, site, what, &outcome);
    }
}

/* The side that goes first follows the Thue-Morse sequence, ABBA BAAB, which cancels a drift and
 * falls in with no rhythm of the machine's. */
static void run_up_to(Runner *runner, unsigned count)
{
    unsigned sites = runner->campaign->site_count;
    for (unsigned round = 0; round < count; round++) {
        for (unsigned turn = 0; turn < sites; turn++) {
            unsigned site = (turn + (unsigned)__builtin_parity(round)) % sites;
            if (can_go_on(runner) && is_measured(runner, site) &&
                series_of(runner, site)->runs->len <= round)
                add_run(runner, site);
        }
    }
}

static void forget_runs(const Runner *runner)
{
    for (unsigned site = 0; site < runner->campaign->site_count; site++)
        g_array_set_size(series_of(runner, site)->runs, 0);
}

static bool has_fact(const Runner *runner, const char *key, const char *value)
{
    for (unsigned site = 0; site < runner->campaign->site_count; site++) {
        const RkSeries *series = series_of(runner, site);
        const RkProfile *profile = series->runs->len ? rk_series_run(series, 0)->profile : NULL;
        const char *fact = profile ? rk_profile_fact(profile, key) : NULL;
        if (fact && g_str_equal(fact, value))
            return true;
    }
    return false;
}

static void add_note(const Runner *runner, const char *text)
{
    rk_add_note(runner->results[runner->campaign->site_count - 1]->notes, "%s", text);
}

/* The first run shows which way of recording sees the program's memory, for both sides alike. */
static void find_allocator(Runner *runner)
{
    static const char *const options[] = {"--translate", "--pages"};
    run_up_to(runner, 1);
    for (size_t i = 0; i < G_N_ELEMENTS(options) && can_go_on(runner) &&
                       has_fact(runner, RK_FACT_INCOMPLETE, RK_NOT_SEEN);
         i++) {
        forget_runs(runner);
        runner->option = options[i];
        run_up_to(runner, 1);
    }
    if (g_strcmp0(runner->option, "--pages") == 0)
        add_note(
            runner,
            "its allocator was not seen, so the heap is measured as all the pages that it maps");
}

typedef struct {
    bool has_change;
    bool has_regression;
    bool has_doubt;
} Opinion;

static Opinion opinion_of(const Runner *runner)
{
    Opinion opinion = {0};
    if (!has_two_sides(runner))
        return opinion;
    g_autoptr(RkGate) gate = rk_gate_new(
        &(RkGateOptions){.needs_no_lines = true, .least_tests = runner->campaign->noisy_totals});
    rk_gate_add_measure(gate, runner->results, runner->measure);
    rk_gate_conclude(gate);
    for (guint i = 0; i < gate->findings->len; i++) {
        const RkFinding *finding = rk_gate_finding(gate, i);
        opinion.has_change |= finding->verdict == RK_IMPROVED || finding->verdict == RK_REGRESSED;
        opinion.has_regression |= finding->verdict == RK_REGRESSED;
        opinion.has_doubt |= finding->verdict == RK_UNSURE && !finding->is_unjudged;
    }
    return opinion;
}

static void run_noisy(Runner *runner)
{
    int64_t start_ns = rk_now_ns();
    for (unsigned site = 0; has_two_sides(runner) && site < 2; site++)
        series_of(runner, site)->looks = LOOKS;
    run_up_to(runner, FIRST_LOOK);
    for (unsigned look = 1;
         look < LOOKS && rk_now_ns() - start_ns < budget_ns && opinion_of(runner).has_doubt; look++)
        run_up_to(runner, FIRST_LOOK << look);
}

static bool repeats(const Runner *runner)
{
    for (unsigned site = 0; can_go_on(runner) && site < runner->campaign->site_count; site++)
        if (is_measured(runner, site) && !rk_series_repeats(runner->results[site], runner->measure))
            return false;
    return true;
}

static void run_repeatable(Runner *runner)
{
    run_up_to(runner, 2);
    if (!has_two_sides(runner) || has_fact(runner, RK_FACT_DEPENDS_ON_SCHEDULING, "yes") ||
        opinion_of(runner).has_change)
        run_up_to(runner, CONFIRMING_RUNS);
    if (!repeats(runner) || opinion_of(runner).has_doubt)
        run_noisy(runner);
}

/* If this fails, the verdict stands without it. */
static void add_details(Runner *runner)
{
    for (unsigned site = 0; site < 2; site++) {
        g_auto(RkOutcome) outcome = {0};
        if (!run_once(runner, site, RK_DETAIL_RUN, &series_of(runner, site)->detail, &outcome)) {
            add_note(runner,
                     "a further run with call stacks failed, so its lines are known less well");
            return;
        }
    }
}

static void check_completeness(const Runner *runner, unsigned site)
{
    RkSeries *series = series_of(runner, site);
    for (guint i = 0; i < series->runs->len && is_measured(runner, site); i++) {
        const RkProfile *profile = rk_series_run(series, i)->profile;
        g_autofree char *gap = profile ? rk_explain_partial_profile(profile) : NULL;
        if (gap)
            rk_result_fail(runner->results[site], NULL, "in run %u of %s, %s", i + 1,
                           rk_measure_names[runner->measure], gap);
    }
}

static void take_measure(Runner *runner)
{
    RkMeasure measure = runner->measure;
    if (measure == RK_MEASURE_HEAP)
        find_allocator(runner);
    if (measure == RK_MEASURE_TIME) {
        /* The first run of a new file pays for reading it. */
        run_up_to(runner, 1);
        forget_runs(runner);
    }
    if (measure == RK_MEASURE_SIZE || runner->benchmark->runs)
        run_up_to(runner, measure == RK_MEASURE_SIZE ? 1 : (unsigned)runner->benchmark->runs);
    else if (measure == RK_MEASURE_TIME || measure == RK_MEASURE_CPU)
        run_noisy(runner);
    else
        run_repeatable(runner);
    for (unsigned site = 0; site < runner->campaign->site_count; site++)
        check_completeness(runner, site);
    if (has_fact(runner, RK_FACT_NO_OWN_CODE, "yes"))
        add_note(
            runner,
            "it ran no program or library from the repository, which is right only for a script");
    if ((measure == RK_MEASURE_COUNT || measure == RK_MEASURE_TIME) &&
        opinion_of(runner).has_regression)
        add_details(runner);
}

static bool prepare(const Runner *runner, unsigned id)
{
    const RkCampaign *campaign = runner->campaign;
    const RkSite *site = &campaign->sites[id];
    RkResult *result = runner->results[id];
    result->command = g_strdup(runner->benchmark->command);
    result->pairing = g_strdup(campaign->pairing);
    rk_thresholds_add_all(result->thresholds, runner->benchmark->thresholds);
    const RkBenchmark *own = site->suite ? rk_suite_benchmark(site->suite, result->name) : NULL;
    if (own && g_strcmp0(own->command, result->command) != 0)
        rk_add_note(result->notes, "its command has changed; both sides ran the new one");
    if (site->complaint)
        rk_add_note(result->notes,
                    "a benchmark that was dropped would go unnoticed, since the baseline's suite "
                    "cannot be read: %s",
                    site->complaint);
    if (site->build.failure)
        fail(runner, id, "the build", &site->build);
    g_autofree char *folder = g_build_filename(site->results, result->name, NULL);
    return rk_make_folders(folder, runner->error);
}

bool rk_measure_benchmark(const RkCampaign *campaign, const RkBenchmark *benchmark,
                          RkResult **results, GError **error)
{
    /* Both sides read the same, or they would not do the same work. */
    g_autofree char *input = benchmark->input
                                 ? rk_site_path(&campaign->sites[campaign->site_count - 1],
                                                campaign->suite, benchmark, benchmark->input)
                                 : NULL;
    const Runner fresh = {campaign, benchmark, results, input, .error = error};
    for (unsigned site = 0; site < campaign->site_count; site++)
        results[site] = rk_result_new(benchmark->name);
    for (unsigned site = 0; site < campaign->site_count; site++)
        if (!prepare(&fresh, site))
            return false;
    if (has_two_sides(&fresh) && !rk_supply_files(campaign->sites, campaign->suite, benchmark,
                                                  results[RK_NEW]->notes, error))
        return false;
    for (RkMeasure measure = 0; measure < RK_MEASURES; measure++) {
        Runner runner = fresh;
        runner.measure = measure;
        if (benchmark->measures[measure] && can_go_on(&runner))
            take_measure(&runner);
    }
    return !*error;
}
