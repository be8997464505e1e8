#include "bench/run/shared_runs.h"

#include "bench/harness/per_round.h"
#include "bench/harness/virtual_clock.h"
#include "bench/results/result_file.h"
#include "bench/run/profile_paths.h"
#include "bench/run/python_runs.h"
#include "formats/formats.h"
#include "profile/conditions.h"

#include <math.h>
#include <string.h>

#define PROFILE_FILE "profile"

enum {
    /* The time limit is for one benchmark, and a harness may have many. */
    SUITE_SLOWDOWN = 10
};

/* For how long the harness times each benchmark. */
static const double shared_seconds = 0.002;
static const double alone_seconds = 0.005;
static const double sampled_seconds = 0.1;

typedef enum {
    COUNTED, /* The recorder follows the harness's timer. */
    TIMED,   /* By the harness. */
    SAMPLED,
    WHOLE, /* The recorder sees the whole program, as that runs one benchmark's fewest rounds. */
} Method;

static Method method_of(const RkSuiteRun *run, unsigned number)
{
    const RkMeasureKind *kind = &rk_measures[run->measure];
    if (!kind->has_profiles)
        return number == RK_DETAIL_RUN ? SAMPLED : TIMED;
    if (kind->selected_by == RK_MEASURE_HEAP)
        return WHOLE;
    return kind->is_noisy ? SAMPLED : COUNTED;
}

static unsigned index_of(const RkSuiteRun *run, const RkSide *side)
{
    return (unsigned)(side - run->sides);
}

static char *profile_path(const RkHarnessSide *side)
{
    return g_build_filename(side->folder, PROFILE_FILE, NULL);
}

static RkJob request_for(const RkSuiteRun *run, const RkSide *side, unsigned number)
{
    const RkHarnessSuite *suite = run->harness_suite;
    const RkHarnessSide *own = &suite->sides[index_of(run, side)];
    Method method = method_of(run, number);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    if (method == COUNTED) {
        g_strv_builder_add_many(builder, "--stacks", "--runner", suite->harness->name,
                                "--runner-files", own->folder, NULL);
        if (run->benchmark->measures[RK_MEASURE_HEAP])
            g_strv_builder_add(builder, "--allocations");
        if (!run->benchmark->is_steady)
            g_strv_builder_add(builder, "--real-clock");
    }
    g_auto(GStrv) options = g_strv_builder_end(builder);
    g_autofree char *path = method == TIMED ? NULL : profile_path(own);
    RkJob job = {.argv = rk_run_recorder_words(run, number == RK_DETAIL_RUN, path, options),
                 .variables = number == RK_DETAIL_RUN ? rk_python_runs_variables(side) : NULL,
                 .time_limit_s = SUITE_SLOWDOWN};
    job.is_recorder = job.argv != NULL;
    return job;
}

static RkProfile *load_profile(const RkSuiteRun *run, const RkSide *side, RkJobOutcome *outcome)
{
    g_autofree char *path = profile_path(&run->harness_suite->sides[index_of(run, side)]);
    g_autoptr(GError) cause = NULL;
    RkProfile *profile = rk_profile_load(path, &cause);
    if (!profile)
        outcome->failure = g_strconcat("left no profile: ", cause->message, NULL);
    else if (side->workspace->checkout)
        rk_profile_paths_rewrite(profile, side->workspace);
    return profile;
}

/* A harness's wall time includes the wait for a processor that other programs use. If the program
 * has one thread, its rounds took at most their CPU time and all that the whole run slept. A
 * harness that reports no CPU time is taken to sleep as much in its rounds as in its whole run. */
static RkRun time_of(const RkReported *reported, const RkSide *side, const RkJobOutcome *outcome)
{
    static const double min_busy_share = 0.98;
    double busy_share = MIN((double)outcome->cpu_ns / (double)MAX(outcome->idle_machine_ns, 1), 1);
    double cpu_ns = reported->cpu_ns > 0 ? reported->cpu_ns : reported->wall_ns * busy_share;
    double asleep_ns =
        busy_share >= min_busy_share ? 0 : (double)(outcome->idle_machine_ns - outcome->cpu_ns);
    bool is_one_task = side->uses && !side->uses->has_threads && !side->uses->has_children;
    double wall_ns = reported->wall_ns;
    if (is_one_task && reported->cpu_ns > 0)
        wall_ns = MIN(wall_ns, cpu_ns + asleep_ns / (double)MAX(reported->rounds, 1));
    return (RkRun){.wall_ns = MAX(llround(wall_ns * RK_ROUND_FACTOR), 1),
                   .cpu_ns = llround(cpu_ns * RK_ROUND_FACTOR)};
}

/* What a run of the program has left. */
typedef struct {
    Method method;
    const RkJobOutcome *outcome;
    RkHarnessReport *report; /* NULL for a program that marks regions. */
    RkProfile *profile;
    GHashTable *parts;
} Yield;

static RkRunShare share_of(const Yield *yield, const RkSide *side, const char *id)
{
    const RkReported *reported =
        yield->report ? g_hash_table_lookup(yield->report->by_id, id) : NULL;
    if (yield->report && !reported)
        return (RkRunShare){.failure = g_strdup("did not report it, though an earlier run did")};
    if (reported && reported->failure)
        return (RkRunShare){.failure = g_strconcat("reported an error: ", reported->failure, NULL)};
    RkRunShare made = {.run = reported ? time_of(reported, side, yield->outcome) : (RkRun){0}};
    g_autofree char *key = NULL;
    if (yield->method == SAMPLED && reported)
        made.run.profile = rk_per_round_from_samples(
            yield->profile, rk_first_profile(side->result, RK_MEASURE_COUNT), reported->wall_ns);
    if (yield->method != COUNTED)
        return made;
    /* The harness's times are those of the virtual clock. */
    made.run = (RkRun){0};
    if (!g_hash_table_steal_extended(yield->parts, id, (void **)&key, (void **)&made.run.profile))
        made.failure = g_strdup(
            reported ? "did not show where the harness starts and stops its timer; keep the "
                       "program's symbols, or judge it by --measure time"
                     : "did not reach the region, though an earlier run did");
    return made;
}

static void keep_shares(RkSuiteRun *run, const RkSide *side, unsigned number, RkJobOutcome *outcome)
{
    RkHarnessSuite *suite = run->harness_suite;
    unsigned index = index_of(run, side);
    Method method = method_of(run, number);
    g_autoptr(RkProfile) profile = method == TIMED ? NULL : load_profile(run, side, outcome);
    if (outcome->failure)
        return;
    if (number == RK_DETAIL_RUN)
        rk_python_runs_finish(run, side, profile);
    if (method == WHOLE) {
        rk_harness_suite_keep(suite, index, run->measure, number, rk_harness_suite_row(suite)->id,
                              (RkRunShare){.run.profile = g_steal_pointer(&profile)});
        return;
    }
    g_autoptr(GHashTable) parts =
        method == COUNTED ? rk_per_round_split(suite->harness, profile) : NULL;
    g_autoptr(RkHarnessReport) report =
        suite->harness->read ? rk_harness_report_new(suite->sides[index].folder) : NULL;
    if (report)
        suite->harness->read(report);
    Yield yield = {
        .method = method, .outcome = outcome, .report = report, .profile = profile, .parts = parts};
    guint end = suite->is_alone ? suite->current + 1 : suite->rows->len;
    for (guint i = suite->current; i < end; i++) {
        const RkHarnessRow *row = suite->rows->pdata[i];
        if (row->reported[index])
            rk_harness_suite_keep(suite, index, run->measure, number, row->id,
                                  share_of(&yield, side, row->id));
    }
}

static void run_program(RkSuiteRun *run, unsigned number, RkSide *const *sides,
                        RkJobOutcome *outcomes, size_t count)
{
    RkHarnessSuite *suite = run->harness_suite;
    Method method = method_of(run, number);
    static const RkHarnessTask tasks[] = {[COUNTED] = RK_HARNESS_COUNT,
                                          [TIMED] = RK_HARNESS_TIME,
                                          [SAMPLED] = RK_HARNESS_TIME,
                                          [WHOLE] = RK_HARNESS_LIST};
    suite->task = tasks[method];
    suite->seconds = suite->is_alone ? alone_seconds : shared_seconds;
    if (method == SAMPLED)
        suite->seconds = sampled_seconds;
    RkJob jobs[RK_MAX_JOBS] = {0};
    for (size_t i = 0; i < count; i++)
        jobs[i] = request_for(run, sides[i], number);
    int64_t start_ns = rk_now_ns();
    rk_run_commands(run, sides, jobs, outcomes, count);
    if (suite->is_alone && method != WHOLE)
        suite->alone_ns += rk_now_ns() - start_ns;
    else if (method == TIMED)
        suite->timed_ns += rk_now_ns() - start_ns;
    for (size_t i = 0; i < count; i++)
        g_strfreev(jobs[i].argv);
}

static bool take_share(RkSuiteRun *run, unsigned number, RkAttempt *attempt)
{
    RkRunShare share;
    if (!rk_harness_suite_take(run->harness_suite, index_of(run, attempt->side), run->measure,
                               number, rk_harness_suite_row(run->harness_suite)->id, &share))
        return false;
    attempt->made = share.run;
    attempt->outcome.failure = share.failure;
    if (share.run.profile)
        rk_run_stage(run, attempt->side, &attempt->made, number);
    return true;
}

void rk_shared_runs_make(RkSuiteRun *run, unsigned number, RkAttempt *attempts, size_t count)
{
    RkHarnessSuite *suite = run->harness_suite;
    bool was_alone = suite->is_alone;
    /* Samples and peaks cannot be told apart by benchmark, and few need a time in another layout.
     */
    Method method = method_of(run, number);
    suite->is_alone |= method == SAMPLED || method == WHOLE ||
                       (method == TIMED && rk_measures[run->measure].is_diagnostic);
    RkAttempt *lacking[RK_MAX_JOBS] = {0};
    RkSide *sides[RK_MAX_JOBS] = {0};
    size_t lacking_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (!suite->is_alone && take_share(run, number, &attempts[i]))
            continue;
        sides[lacking_count] = attempts[i].side;
        lacking[lacking_count++] = &attempts[i];
    }
    RkJobOutcome outcomes[RK_MAX_JOBS] = {0};
    if (lacking_count)
        run_program(run, number, sides, outcomes, lacking_count);
    for (size_t i = 0; i < lacking_count; i++) {
        lacking[i]->outcome = outcomes[i];
        if (!outcomes[i].failure && !*run->error)
            keep_shares(run, sides[i], number, &lacking[i]->outcome);
        if (!lacking[i]->outcome.failure)
            take_share(run, number, lacking[i]);
        unsigned *made = &suite->sides[index_of(run, sides[i])].run_counts[run->measure];
        if (!suite->is_alone)
            *made = MAX(*made, number);
    }
    suite->is_alone = was_alone;
}

void rk_shared_runs_fix_rounds(RkSuiteRun *run, RkSide *side)
{
    RkHarnessSuite *suite = run->harness_suite;
    g_auto(RkJobOutcome) outcome = {0};
    run_program(run, 1, &side, &outcome, 1);
    g_autofree char *path =
        g_build_filename(suite->sides[index_of(run, side)].folder, RK_HARNESS_STEPS, NULL);
    char *steps;
    gsize size;
    if (g_file_get_contents(path, &steps, &size, NULL))
        suite->steps = g_bytes_new_take(steps, size);
}

void rk_shared_runs_find_regions(RkSuiteRun *run, RkSide *side, RkJobOutcome *outcome)
{
    RkHarnessSuite *suite = run->harness_suite;
    unsigned index = index_of(run, side);
    run_program(run, 1, &side, outcome, 1);
    g_autoptr(RkProfile) profile =
        outcome->failure || *run->error ? NULL : load_profile(run, side, outcome);
    if (!profile)
        return;
    suite->has_claimed_valgrind |= rk_profile_fact(profile, RK_FACT_CLAIMED_VALGRIND) != NULL;
    suite->sides[index].listed = rk_harness_report_new(suite->sides[index].folder);
    g_autoptr(GHashTable) parts = rk_per_round_split(suite->harness, profile);
    g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(parts), (GCompareFunc)strcmp);
    for (const GList *item = names; item; item = item->next) {
        const char *id = rk_harness_report_add(suite->sides[index].listed, NULL, item->data, 0)->id;
        rk_harness_suite_keep(suite, index, run->measure, 1, id,
                              share_of(&(Yield){.method = COUNTED, .parts = parts}, side, id));
    }
}
