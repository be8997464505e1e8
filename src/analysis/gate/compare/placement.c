#include "analysis/gate/compare/placement.h"

#include "analysis/gate/compare/comparable.h"
#include "analysis/gate/compare/same_code.h"
#include "analysis/gate/stats/statistics.h"
#include "analysis/query/selection.h"
#include "base/events.h"
#include "base/units.h"

#include <math.h>
#include <string.h>

/* A test blames the edit if it explains at least this share of the difference in time. */
static const double min_explained_share = 0.4;
/* Counts this close are taken as equal, since alignment padding that is executed moves them a
 * bit. */
static const double same_count_share = 0.01;

enum {
    MIN_TRANSLATED_RUNS = 4,
    MAX_TRANSLATED_RUNS = 16,
    MIN_ALIGNED_RUNS = 6,
    MAX_ALIGNED_RUNS = 64,
};
static const uint64_t kernel_identity = UINT64_MAX;
/* For the runs in another layout: how long they may take, and the chance that they mislead. */
static const int64_t layout_budget_ns = 60 * RK_NS_PER_S;
static const double layout_risk = 0.02;

typedef struct {
    RkResult *const *results;
    double old_ns;
    double extra_ns; /* How much longer the slower side takes. */
    RkSideId slower;
    bool is_interleaved;
} Slowdown;

/* A digest of all programs and files that the run read, in any order. */
static uint64_t digest_of_inputs(const RkResult *result)
{
    uint64_t sum = 0;
    for (guint i = 0; i < result->observation.files->len; i++) {
        const RkObservedFile *file = &g_array_index(result->observation.files, RkObservedFile, i);
        if (file->role != RK_ROLE_OUTPUT && file->role != RK_ROLE_FOLDER)
            sum += (file->digest + 1) * (2 * (uint64_t)g_str_hash(file->path) + 1);
    }
    return sum;
}

/* Between results of different days, the environment or an installed library may have changed
 * unseen. Equal counts rule that out. Without counts, the sources must be the same. */
static bool have_same_count(RkResult *const results[2])
{
    double totals[2] = {0};
    for (RkSideId side = RK_OLD; side <= RK_NEW; side++) {
        const RkProfile *profile = rk_first_profile(results[side], RK_MEASURE_COUNT);
        if (!profile)
            return g_strcmp0(results[RK_OLD]->origin.sources, results[RK_NEW]->origin.sources) ==
                       0 &&
                   results[RK_OLD]->origin.sources;
        rk_select_total(profile, "Ir", &totals[side]);
    }
    return fabs(rk_stats_change(totals[RK_OLD], totals[RK_NEW])) < same_count_share;
}

bool rk_results_are_identical(RkResult *const results[2])
{
    const RkResult *old = results[RK_OLD];
    const RkResult *new = results[RK_NEW];
    if (!old->observation.output || !new->observation.output)
        return false;
    return g_strcmp0(old->command, new->command) == 0 &&
           digest_of_inputs(old) == digest_of_inputs(new) &&
           (rk_results_are_interleaved(results) || have_same_count(results));
}

double *rk_series_times(const RkSeries *series, bool is_cpu)
{
    double *times = g_new(double, series->runs->len);
    for (guint i = 0; i < series->runs->len; i++)
        times[i] =
            (double)(is_cpu ? rk_series_run(series, i)->cpu_ns : rk_series_run(series, i)->wall_ns);
    return times;
}

typedef struct {
    double extra_ns;
    RkEstimate estimate;
} CpuTime;

static CpuTime cpu_time_of(const Slowdown *slowdown, RkMeasure measure)
{
    const RkSeries *faster = &slowdown->results[!slowdown->slower]->series[measure];
    const RkSeries *slower = &slowdown->results[slowdown->slower]->series[measure];
    g_autofree double *first = rk_series_times(faster, true);
    g_autofree double *second = rk_series_times(slower, true);
    RkEstimate estimate =
        slowdown->is_interleaved
            ? rk_estimate_paired(first, second, MIN(faster->runs->len, slower->runs->len))
            : rk_estimate_unpaired(first, faster->runs->len, second, slower->runs->len);
    return (CpuTime){.extra_ns = estimate.centres[RK_NEW] - estimate.centres[RK_OLD],
                     .estimate = estimate};
}

/* A number that is the same for the same machine code on both sides, whatever its name. Functions
 * without a digest are in an installed or stripped file, and share that file's number. */
static uint64_t identity_of(const RkResult *result, const RkProfile *profile,
                            const RkFunction *function)
{
    if (g_str_equal(rk_profile_string(profile, function->name), RK_NAME_KERNEL))
        return kernel_identity;
    g_autofree char *key = rk_function_key(profile, function);
    uint64_t digest = GPOINTER_TO_SIZE(g_hash_table_lookup(result->code, key));
    return digest ? digest
                  : g_str_hash(basename(rk_profile_module_path(profile, function->module)));
}

/* From each function's identity to its own cost, with what is inlined into it. */
static GHashTable *costs_of(const RkResult *result, const RkProfile *profile, const char *metric)
{
    GHashTable *costs = g_hash_table_new(NULL, NULL);
    g_autofree int64_t *sums = g_new0(int64_t, profile->functions.count);
    int id = rk_profile_metric_named(profile, metric);
    for (uint32_t row = 0; id >= 0 && row < profile->rows.count; row++) {
        uint32_t frame = rk_profile_called_frame(profile, rk_profile_row(profile, row)->stack);
        sums[rk_profile_frame(profile, frame)->function] += rk_profile_values(profile, row)[id];
    }
    for (uint32_t function = 0; function < profile->functions.count; function++) {
        if (sums[function] <= 0)
            continue;
        void *key =
            GSIZE_TO_POINTER(identity_of(result, profile, rk_profile_function(profile, function)));
        size_t before = GPOINTER_TO_SIZE(g_hash_table_lookup(costs, key));
        g_hash_table_insert(costs, key, GSIZE_TO_POINTER(before + (size_t)sums[function]));
    }
    return costs;
}

static double cost_in(GHashTable *costs, void *identity)
{
    return (double)GPOINTER_TO_SIZE(g_hash_table_lookup(costs, identity));
}

/* The share of `costs` that lies in changed code: functions that only one side has, functions that
 * the slower side ran more instructions of, and the kernel, whose work is not counted. `counts` has
 * each side's instructions by function. */
static double changed_share(const Slowdown *slowdown, RkSideId side, GHashTable *costs,
                            GHashTable *const counts[2])
{
    double total = 0;
    double changed = 0;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, costs);
    for (void *identity; g_hash_table_iter_next(&iterator, &identity, NULL);) {
        double slower = cost_in(counts[slowdown->slower], identity);
        double faster = cost_in(counts[!slowdown->slower], identity);
        bool is_counted = cost_in(counts[side], identity) > 0;
        total += cost_in(costs, identity);
        if (GPOINTER_TO_SIZE(identity) == kernel_identity ||
            (is_counted &&
             (faster == 0 || slower == 0 || slower > faster * (1 + same_count_share))))
            changed += cost_in(costs, identity);
    }
    return total > 0 ? changed / total : 0;
}

static double faster_ns_of(const Slowdown *slowdown)
{
    return slowdown->slower == RK_NEW ? slowdown->old_ns : slowdown->old_ns - slowdown->extra_ns;
}

/* How much of the difference lies in code that has these shares of each side's time. */
static double explained_share(const Slowdown *slowdown, const double shares[2])
{
    double faster_ns = faster_ns_of(slowdown);
    return (shares[slowdown->slower] * (faster_ns + slowdown->extra_ns) -
            shares[!slowdown->slower] * faster_ns) /
           slowdown->extra_ns;
}

static bool both_are_sampled(const Slowdown *slowdown)
{
    return slowdown->results[RK_OLD]->series[RK_MEASURE_TIME].detail.profile &&
           slowdown->results[RK_NEW]->series[RK_MEASURE_TIME].detail.profile;
}

/* Whether changed code explains the difference in time. The detail runs are compared by shares,
 * since the machine's speed may have differed between them. Without detail runs, it does if changed
 * code has any notable share of the instructions. */
static bool lies_in_changed_code(const Slowdown *slowdown, RkMeasure counted)
{
    GHashTable *counts[2];
    double shares[2];
    bool is_sampled = both_are_sampled(slowdown);
    for (RkSideId side = RK_OLD; side <= RK_NEW; side++)
        counts[side] = costs_of(slowdown->results[side],
                                rk_first_profile(slowdown->results[side], counted), "Ir");
    for (RkSideId side = RK_OLD; side <= RK_NEW; side++) {
        const RkResult *result = slowdown->results[side];
        g_autoptr(GHashTable) costs =
            is_sampled ? costs_of(result, result->series[RK_MEASURE_TIME].detail.profile, "cpu_ns")
                       : g_hash_table_ref(counts[side]);
        shares[side] = changed_share(slowdown, side, costs, counts);
    }
    g_hash_table_unref(counts[RK_OLD]);
    g_hash_table_unref(counts[RK_NEW]);
    if (!is_sampled)
        return MAX(shares[RK_OLD], shares[RK_NEW]) > same_count_share;
    return explained_share(slowdown, shares) > min_explained_share;
}

/* Whether more cache misses or mispredicted branches explain the difference. Their costs are set
 * high, so that a real slow-down is not dismissed. Small growth is ignored, since placement moves
 * the simulated figures a little too. */
static bool is_explained_by_simulation(const Slowdown *slowdown)
{
    static const struct {
        RkEvent event;
        double cost_ns;
    } event_costs[] = {
        {.event = RK_CACHE_MISSES, .cost_ns = 3},
        {.event = RK_CYCLES_OF_CACHES, .cost_ns = 0.5},
        {.event = RK_MISPREDICTIONS, .cost_ns = 5},
    };
    static const double min_growth = 1.2;
    double extra_ns = 0;
    for (size_t kind = 0; kind < G_N_ELEMENTS(event_costs); kind++) {
        double sums[2] = {0};
        for (RkSideId side = RK_OLD; side <= RK_NEW; side++)
            rk_select_total(rk_first_profile(slowdown->results[side], RK_MEASURE_SIMULATED),
                            rk_events[event_costs[kind].event].name, &sums[side]);
        if (sums[slowdown->slower] > min_growth * sums[!slowdown->slower])
            extra_ns +=
                (sums[slowdown->slower] - sums[!slowdown->slower]) * event_costs[kind].cost_ns;
    }
    return extra_ns > min_explained_share * slowdown->extra_ns;
}

/* Sets `*stays` to whether the difference in time remains under the translator, and returns whether
 * more runs are needed to be sure. The translator adds to both sides' time, so the difference is
 * compared and not the ratio. */
static bool needs_more_translated_runs(const Slowdown *slowdown, RkMeasure measure, bool *stays)
{
    const RkSeries *series = &slowdown->results[RK_NEW]->series[measure];
    guint runs = MIN(series->runs->len, slowdown->results[RK_OLD]->series[measure].runs->len);
    *stays = true;
    if (runs < MIN_TRANSLATED_RUNS)
        return true;
    CpuTime time = cpu_time_of(slowdown, measure);
    double margin_ns =
        rk_estimate_margin(&time.estimate, layout_risk) * time.estimate.centres[RK_OLD];
    double min_explained_ns = min_explained_share * slowdown->extra_ns;
    *stays = time.extra_ns > min_explained_ns && time.extra_ns > margin_ns;
    return fabs(time.extra_ns - min_explained_ns) < margin_ns && runs < MAX_TRANSLATED_RUNS &&
           rk_series_run(series, 0)->cpu_ns * 2 * runs < layout_budget_ns;
}

/* Whether it is known that no function or variable has moved. */
static bool has_same_layout(const Slowdown *slowdown)
{
    const RkProfile *profile = rk_first_profile(slowdown->results[RK_NEW], RK_MEASURE_COUNT);
    if (!profile)
        profile = slowdown->results[RK_NEW]->series[RK_MEASURE_TIME].detail.profile;
    bool is_known = false;
    for (uint32_t id = 1; profile && id < profile->modules.count; id++) {
        const char *name = basename(rk_profile_module_path(profile, id));
        const void *layout = g_hash_table_lookup(slowdown->results[RK_NEW]->code, name);
        if (layout != g_hash_table_lookup(slowdown->results[RK_OLD]->code, name))
            return false;
        is_known |= layout != NULL;
    }
    return is_known;
}

/* Whether placement cannot be the cause, since nothing has moved. A small difference is not
 * covered: even two files with one layout get different physical pages. */
static bool has_stayed_in_place(const Slowdown *slowdown)
{
    static const double max_share_of_pages = 0.1;
    return has_same_layout(slowdown) && slowdown->extra_ns > max_share_of_pages * slowdown->old_ns;
}

static bool both_have(const Slowdown *slowdown, RkMeasure measure)
{
    return rk_first_profile(slowdown->results[RK_OLD], measure) &&
           rk_first_profile(slowdown->results[RK_NEW], measure);
}

/* Whether both sides have the count of one round of a harness's benchmark, which does not enter the
 * kernel. The count then covers all of its work. */
static bool is_round_in_user_space(const Slowdown *slowdown)
{
    if (!rk_result_is_per_round(slowdown->results[RK_NEW]) ||
        !both_have(slowdown, RK_MEASURE_COUNT))
        return false;
    double calls = 0;
    rk_select_total(rk_first_profile(slowdown->results[slowdown->slower], RK_MEASURE_COUNT),
                    "syscalls", &calls);
    return calls == 0;
}

/* Saved results have no diagnostic runs, so their counted runs serve as the translated ones. */
static bool is_placement_of_saved_results(const Slowdown *slowdown)
{
    bool stays = true;
    if (both_have(slowdown, RK_MEASURE_COUNT) && !has_stayed_in_place(slowdown) &&
        !lies_in_changed_code(slowdown, RK_MEASURE_COUNT)) {
        if (rk_result_is_per_round(slowdown->results[RK_NEW]))
            return is_round_in_user_space(slowdown);
        needs_more_translated_runs(slowdown, RK_MEASURE_COUNT, &stays);
    }
    return !stays;
}

/* Makes the tests from the cheapest to the dearest. If one lacks its runs, sets `*wanted`. */
static bool is_placement(const Slowdown *slowdown, RkMeasure *wanted)
{
    /* So short a loop depends on its layout under the translator too, and a suite has too many to
     * sample each. It is enough that all its code is the same, and simulates alike. */
    if (is_round_in_user_space(slowdown)) {
        *wanted = RK_MEASURE_SIMULATED;
        if (!both_have(slowdown, RK_MEASURE_SIMULATED))
            return false;
        *wanted = RK_NO_MEASURE;
        if (!has_stayed_in_place(slowdown) && !lies_in_changed_code(slowdown, RK_MEASURE_SIMULATED))
            return !is_explained_by_simulation(slowdown);
    }
    *wanted = RK_MEASURE_TIME;
    if (!both_are_sampled(slowdown))
        return false;
    *wanted = RK_NO_MEASURE;
    if (has_stayed_in_place(slowdown))
        return false;
    /* The simulated run is preferred, since the count may cover only a part of the program. */
    bool is_simulated = both_have(slowdown, RK_MEASURE_SIMULATED);
    if ((is_simulated || both_have(slowdown, RK_MEASURE_COUNT)) &&
        lies_in_changed_code(slowdown, is_simulated ? RK_MEASURE_SIMULATED : RK_MEASURE_COUNT))
        return false;
    if (!is_simulated) {
        *wanted = RK_MEASURE_SIMULATED;
        return false;
    }
    if (is_explained_by_simulation(slowdown))
        return false;
    bool stays;
    if (needs_more_translated_runs(slowdown, RK_MEASURE_TRANSLATED, &stays))
        *wanted = RK_MEASURE_TRANSLATED;
    return !stays;
}

static bool lies_in_same_code(const Slowdown *slowdown, RkSameCode extent)
{
    const double shares[] = {rk_same_code_share(slowdown->results, RK_OLD, extent),
                             rk_same_code_share(slowdown->results, RK_NEW, extent)};
    return explained_share(slowdown, shares) > 1 - min_explained_share;
}

/* What the runs of the aligned builds say of a slow-down; RK_CAUSE_UNKNOWN while they leave a
 * doubt. No count would catch a real slow-down that hides in a larger one from placement, so it is
 * not enough that most of the difference is gone: the rest must be within the threshold. */
static RkTimeCause cause_by_aligned_runs(const Slowdown *slowdown, double threshold,
                                         RkMeasure *wanted)
{
    const RkSeries *series = &slowdown->results[RK_NEW]->series[RK_MEASURE_ALIGNED];
    guint runs =
        MIN(series->runs->len, slowdown->results[RK_OLD]->series[RK_MEASURE_ALIGNED].runs->len);
    if (runs >= MIN_ALIGNED_RUNS) {
        RkEstimate estimate = cpu_time_of(slowdown, RK_MEASURE_ALIGNED).estimate;
        double change = rk_stats_change_percent(estimate.change) / 100;
        double margin = rk_estimate_margin(&estimate, layout_risk);
        double explained = min_explained_share * slowdown->extra_ns / slowdown->old_ns;
        bool remains = change > MIN(threshold, explained);
        if (remains && change > margin + MIN(threshold, explained) / 2)
            return RK_CAUSE_CHANGE;
        if (!remains && change + margin < MAX(threshold, explained))
            return RK_CAUSE_PLACEMENT;
    }
    if (runs < MIN_ALIGNED_RUNS ||
        (runs < MAX_ALIGNED_RUNS && rk_series_run(series, 0)->cpu_ns * 2 * runs < layout_budget_ns))
        *wanted = RK_MEASURE_ALIGNED;
    return RK_CAUSE_UNKNOWN;
}

static RkTimeCause cause_without_count(const Slowdown *slowdown, double threshold,
                                       RkMeasure *wanted)
{
    /* As factors of the time. A tight loop takes twice as long if it comes to cross a boundary,
     * which is worth two builds to rule out. A whole program seldom loses more than a third. */
    static const double max_possible = 2.5;
    static const double max_likely = 1.5;
    if (!both_are_sampled(slowdown)) {
        *wanted = slowdown->is_interleaved ? RK_MEASURE_TIME : RK_NO_MEASURE;
        return RK_CAUSE_CHANGE;
    }
    double factor = 1 + slowdown->extra_ns / faster_ns_of(slowdown);
    if (factor > max_possible || has_stayed_in_place(slowdown) ||
        !lies_in_same_code(slowdown, RK_SAME_FUNCTION))
        return RK_CAUSE_CHANGE;
    /* An improvement passes in any case, and is not worth the builds. */
    RkTimeCause cause = slowdown->is_interleaved && slowdown->slower == RK_NEW
                            ? cause_by_aligned_runs(slowdown, threshold, wanted)
                            : RK_CAUSE_UNKNOWN;
    if (cause == RK_CAUSE_UNKNOWN && (factor > max_likely || has_same_layout(slowdown) ||
                                      !lies_in_same_code(slowdown, RK_SAME_STACK)))
        return RK_CAUSE_CHANGE;
    return cause;
}

static Slowdown slowdown_of(RkResult *const results[2], const double times_ns[2])
{
    return (Slowdown){.results = results,
                      .old_ns = times_ns[RK_OLD],
                      .extra_ns = fabs(times_ns[RK_NEW] - times_ns[RK_OLD]),
                      .slower = times_ns[RK_NEW] > times_ns[RK_OLD] ? RK_NEW : RK_OLD,
                      .is_interleaved = rk_results_are_interleaved(results)};
}

bool rk_placement_is_cpu_time(RkResult *const results[2], const double times_ns[2])
{
    Slowdown slowdown = slowdown_of(results, times_ns);
    return cpu_time_of(&slowdown, RK_MEASURE_TIME).extra_ns >=
           min_explained_share * slowdown.extra_ns;
}

void rk_placement_find_cpu_times(RkResult *const results[2], double cpu_ns[2])
{
    Slowdown slowdown = {.results = results,
                         .slower = RK_NEW,
                         .is_interleaved = rk_results_are_interleaved(results)};
    RkEstimate estimate = cpu_time_of(&slowdown, RK_MEASURE_TIME).estimate;
    memcpy(cpu_ns, estimate.centres, sizeof estimate.centres);
}

static RkTimeCause find_cause(RkResult *const results[2], const RkFinding *clock, RkMeasure *wanted)
{
    *wanted = RK_NO_MEASURE;
    if (rk_results_are_identical(results))
        return RK_CAUSE_MACHINE;
    if (!rk_placement_is_cpu_time(results, clock->estimate.centres))
        return RK_CAUSE_CHANGE;
    Slowdown slowdown = slowdown_of(results, clock->estimate.centres);
    if (results[RK_NEW]->origin.cannot_count)
        return cause_without_count(&slowdown, rk_finding_effective_threshold(clock) / 100, wanted);
    bool is_from_placement = slowdown.is_interleaved ? is_placement(&slowdown, wanted)
                                                     : is_placement_of_saved_results(&slowdown);
    return is_from_placement ? RK_CAUSE_PLACEMENT : RK_CAUSE_CHANGE;
}

void rk_placement_find_cause(RkResult *const results[2], RkFinding *clock)
{
    clock->time_cause = find_cause(results, clock, &clock->wanted);
}
