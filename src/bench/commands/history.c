#include "bench/commands/history.h"

#include "analysis/gate/verdict/conclude.h"
#include "analysis/history/bisection.h"
#include "bench/commands/benchmarks.h"
#include "bench/commands/sides.h"
#include "bench/history/commits.h"
#include "bench/history/store_reader.h"
#include "bench/results/comparison.h"
#include "bench/results/observation_json.h"
#include "bench/system/processor.h"
#include "bench/workspace/shared_sources.h"

enum {
    /* Of a range without a start, older commits are only shown. */
    DEFAULT_COMMITS = 50,
    /* Enough to see that a figure varies. A change is confirmed by a check anyway. */
    RUNS = 2,
};

typedef struct {
    RkRunPlan plan;
    const RkHistoryRequest *request;
    RkRepository repository;
    RkStoreQuery query;
    RkTrends *trends;
    guint first; /* The oldest commit that may be measured. */
    GError **error;
} History;

/* Times from different hours say little, so they are taken only where the user asks for them, or
 * nothing else shows speed. */
static void drop_noisy_measures(const RkRunPlan *plan)
{
    for (guint i = 0; !plan->has_own_measures && i < plan->suite->benchmarks->len; i++) {
        RkBenchmark *entry = plan->suite->benchmarks->pdata[i];
        bool has_exact = false;
        for (RkMeasure measure = 0; measure < RK_MEASURES; measure++)
            has_exact |= entry->measures[measure] && !rk_measures[measure].is_noisy;
        for (RkMeasure measure = 0; has_exact && measure < RK_MEASURES; measure++)
            entry->measures[measure] &= !rk_measures[measure].is_noisy ||
                                        (measure == RK_MEASURE_TIME && entry->is_timed_for_count);
    }
}

/* Runs the plan on one commit, or on two as a check, with only `measures` and with `runs` where the
 * suite sets none. */
typedef struct {
    const RkTrendCommit *commits[2];
    unsigned count;
    char *const *patterns;
    uint32_t measures;
    bool has_few_runs;
    const char *folder;
    RkGate *gate;
    RkCommitFigures *figures;
} Errand;

static bool run_sides(const History *history, const RkRunPlan *plan, const Errand *errand)
{
    const RkRepository *repository = &history->repository;
    g_autofree char *store = rk_path_resolve(history->query.store, true);
    const char *excluded =
        rk_path_below(store, plan->suite->folder) ? repository->git_folder : store;
    g_autoptr(RkSources) current =
        rk_sources_of_working_tree(repository, errand->commits[0]->id, excluded, history->error);
    g_autoptr(GPtrArray) owned = g_ptr_array_new_with_free_func((GDestroyNotify)rk_sources_free);
    RkSidesRequest request = {.repository = repository,
                              .current = current,
                              .folder = errand->folder,
                              .gate = errand->gate};
    char labels[2][sizeof "0123456789ab"];
    g_auto(RkSuiteRun) run = rk_suite_run(plan, errand->count, history->error);
    for (unsigned id = 0; current && id < errand->count; id++) {
        RkSources *own =
            rk_sources_of_commit(repository, errand->commits[id]->id, current, history->error);
        if (!own)
            return false;
        g_ptr_array_add(owned, request.sources[id] = own);
        if (!rk_shared_sources_add(plan->suite, repository->root, own, current, history->error))
            return false;
        g_strlcpy(labels[id], errand->commits[id]->id, sizeof labels[id]);
        run.sides[id].label = labels[id];
    }
    run.results_folder = excluded;
    run.sides->figures = errand->figures;
    return current && rk_sides_run(&run, &request);
}

static bool run_errand(const History *history, const Errand *errand)
{
    RkRunPlan plan = history->plan;
    plan.patterns = errand->patterns;
    plan.has_own_measures = true;
    plan.may_lack_names = true;
    plan.is_whole_suite = false;
    const GPtrArray *entries = plan.suite->benchmarks;
    g_autofree RkBenchmark *originals = g_new(RkBenchmark, entries->len);
    for (guint i = 0; i < entries->len; i++) {
        RkBenchmark *entry = entries->pdata[i];
        originals[i] = *entry;
        for (RkMeasure measure = 0; measure < RK_MEASURES; measure++)
            entry->measures[measure] &= errand->measures >> measure & 1;
        if (errand->has_few_runs && !entry->runs && !rk_benchmark_count_noisy_measures(entry))
            entry->runs = RUNS;
    }
    bool is_done = run_sides(history, &plan, errand);
    for (guint i = 0; i < entries->len; i++)
        *(RkBenchmark *)entries->pdata[i] = originals[i];
    return is_done;
}

static bool measure(const History *history, guint index, unsigned done, unsigned total)
{
    const RkTrendCommit *commit = rk_trends_commit(history->trends, index);
    history->request->begin(history->request->data, "measuring", commit, done, total);
    g_autoptr(RkCommitFigures) figures = rk_commit_figures_new(history->query.scope);
    g_autofree char *folder = rk_sides_default_folder(&history->repository);
    return run_errand(history, &(Errand){.commits = {commit},
                                         .count = 1,
                                         .patterns = history->plan.patterns,
                                         .measures = UINT32_MAX,
                                         .has_few_runs = true,
                                         .folder = folder,
                                         .figures = figures}) &&
           rk_store_add_figures(history->query.store, commit->id, history->query.scope, figures,
                                history->error);
}

static bool read_store(const History *history)
{
    return rk_store_read(&history->query, history->trends, history->error);
}

static unsigned count_uncovered(const History *history)
{
    unsigned count = 0;
    for (guint i = history->first; i < history->trends->commits->len; i++)
        count += !rk_trends_commit(history->trends, i)->is_covered;
    return count;
}

/* The newest first, so that a run that is interrupted has the part that matters most. */
static bool measure_all(const History *history)
{
    unsigned total = count_uncovered(history);
    unsigned done = 0;
    for (guint i = history->trends->commits->len; i-- > history->first;)
        if (!rk_trends_commit(history->trends, i)->is_covered &&
            !measure(history, i, done++, total))
            return false;
    return !total || read_store(history);
}

static bool measure_by_bisection(const History *history)
{
    unsigned done = 0;
    for (int next; (next = rk_bisection_next(history->trends, history->first)) >= 0;) {
        if (!measure(history, (guint)next, done++, 0) || !read_store(history))
            return false;
        if (!rk_trends_commit(history->trends, (guint)next)->is_covered)
            return rk_fail(history->error, RK_ERROR_SYSTEM,
                           "%s does not keep what was just stored in it", history->query.store);
    }
    return true;
}

const RkFinding *rk_history_find_finding(const RkGate *gate, const RkTrend *trend)
{
    const RkFinding *failure = NULL;
    for (guint i = 0; i < gate->findings->len; i++) {
        const RkFinding *own = rk_gate_finding(gate, i);
        if (own->scope != RK_OF_BENCHMARK || !g_str_equal(own->benchmark, trend->kind.benchmark))
            continue;
        if (g_strcmp0(own->metric, trend->kind.metric) == 0 && own->has_value[RK_OLD])
            return own;
        failure = own->metric ? failure : own;
    }
    return failure;
}

static json_t *row_of(const History *history, const RkGate *gate, const RkTrendChange *change)
{
    const RkTrend *trend = change->trend;
    const RkFinding *finding = rk_history_find_finding(gate, trend);
    json_t *row = finding ? history->request->describe(finding) : json_object();
    json_object_set_new(row, "benchmark", rk_result_json_text(trend->kind.benchmark));
    json_object_set_new(row, "metric", json_string(trend->kind.metric));
    json_object_set_new(row, "definition",
                        json_string(change->figure_kind->conditions[RK_CONDITION_BENCHMARK]));
    if (finding && finding->has_estimate && !finding->is_unjudged)
        json_object_update_new(
            row, json_pack("{sI sI sb}", "old", (json_int_t)finding->values[RK_OLD], "new",
                           (json_int_t)finding->values[RK_NEW], "changed",
                           finding->is_significant && (finding->time_cause == RK_CAUSE_CHANGE ||
                                                       finding->time_cause == RK_CAUSE_UNKNOWN)));
    return row;
}

/* All of `changes` are between the same two commits. Only a check gives both the same data and the
 * same surroundings, and finds the lines. */
static bool check(const History *history, const GPtrArray *changes, unsigned done, unsigned total)
{
    const RkTrendChange *first = changes->pdata[0];
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_autofree char *name = g_uuid_string_random();
    g_autofree char *folder = g_build_filename(history->query.store, RK_STORE_RESULTS, name, NULL);
    g_autoptr(RkGate) gate =
        rk_gate_new(&(RkGateOptions){.threshold_rules = history->query.threshold_rules});
    Errand errand = {.commits = {rk_trends_commit(history->trends, first->commits[RK_OLD]),
                                 rk_trends_commit(history->trends, first->commits[RK_NEW])},
                     .count = 2,
                     .has_few_runs = true,
                     .folder = folder,
                     .gate = gate};
    for (guint i = 0; i < changes->len; i++) {
        const RkTrendChange *change = changes->pdata[i];
        const RkFigureKind *kind = &change->trend->kind;
        g_ptr_array_add(names, (char *)kind->benchmark);
        errand.measures |= 1U << rk_measures[kind->measure].selected_by;
        errand.measures |= kind->measure == RK_MEASURE_COUNT ? 1U << RK_MEASURE_CYCLES : 0;
        errand.has_few_runs &= change->is_exact;
    }
    g_ptr_array_add(names, NULL);
    errand.patterns = (char *const *)names->pdata;
    history->request->begin(history->request->data, "checking", errand.commits[RK_NEW], done,
                            total);
    if (!run_errand(history, &errand))
        return false;
    rk_gate_conclude(gate);
    json_t *rows = json_array();
    for (guint i = 0; i < changes->len; i++)
        json_array_append_new(rows, row_of(history, gate, changes->pdata[i]));
    return rk_store_add_check(
        history->query.store,
        (const char *[]){errand.commits[RK_OLD]->id, errand.commits[RK_NEW]->id},
        history->query.scope, name, rows, history->error);
}

/* An array of changes for each pair of commits. Drifts wait until the steps are settled, since
 * those are their ends. */
static GPtrArray *list_unchecked(const History *history, RkTrendChangeKind kind)
{
    GPtrArray *groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    const RkTrendChange *last = NULL;
    for (guint i = 0; i < history->trends->changes->len; i++) {
        const RkTrendChange *change = rk_trends_change(history->trends, i);
        /* Other data may hide what the code has done. */
        RkTrendChangeKind own =
            change->condition == RK_CONDITION_DATA ? RK_TREND_STEP : change->kind;
        if (own != kind || change->check || !change->figure_kind->is_current ||
            change->commits[RK_NEW] < history->first)
            continue;
        if (!last || memcmp(last->commits, change->commits, sizeof last->commits) != 0)
            g_ptr_array_add(groups, g_ptr_array_new());
        g_ptr_array_add(groups->pdata[groups->len - 1], (void *)change);
        last = change;
    }
    return groups;
}

static bool check_all(const History *history, RkTrendChangeKind kind)
{
    g_autoptr(GPtrArray) groups = list_unchecked(history, kind);
    for (guint i = 0; i < groups->len; i++)
        if (!check(history, groups->pdata[i], i, groups->len))
            return false;
    return !groups->len || read_store(history);
}

static bool bring_up_to_date(const History *history)
{
    return (!count_uncovered(history) || rk_store_check(history->query.store, history->error)) &&
           (history->request->is_quick ? measure_by_bisection(history) : measure_all(history)) &&
           check_all(history, RK_TREND_STEP) && check_all(history, RK_TREND_DRIFT);
}

/* A range without a start begins where there is something to show. */
static bool drop_empty_start(History *history)
{
    guint start = 0;
    guint end =
        history->request->builds_nothing ? history->trends->commits->len - 1 : history->first;
    while (start < end && !rk_trends_commit(history->trends, start)->has_figures)
        start++;
    g_array_remove_range(history->trends->commits, 0, start);
    history->first -= MIN(start, history->first);
    return !start || read_store(history);
}

static bool run(History *history)
{
    const RkHistoryRequest *request = history->request;
    char *const *operands = request->operands;
    bool has_range = *operands && !rk_suite_benchmark(history->plan.suite, *operands) &&
                     rk_commits_is_range(&history->repository, *operands);
    history->plan.patterns = operands + has_range;
    bool is_open;
    if (!rk_commits_list(&history->repository, has_range ? *operands : NULL, history->trends,
                         &is_open, history->error))
        return false;
    guint count = history->trends->commits->len;
    history->first = is_open && count > DEFAULT_COMMITS ? count - DEFAULT_COMMITS : 0;
    drop_noisy_measures(&history->plan);
    g_autofree char *store = rk_store_path(&history->repository, history->plan.store);
    g_autofree char *now = rk_store_now();
    g_auto(RkStoreScope) scope = rk_run_plan_scope(&history->plan, history->repository.root);
    history->query = (RkStoreQuery){.store = store,
                                    .scope = &scope,
                                    .threshold_rules = history->plan.suite->threshold_rules,
                                    .since = request->again == RK_AGAIN_ALL ? now : NULL,
                                    .failures_since = request->again == RK_AGAIN_NONE ? NULL : now};
    if (!read_store(history) || (is_open && !drop_empty_start(history)) ||
        (!request->builds_nothing && !bring_up_to_date(history)))
        return false;
    if (!rk_processor_can_count() && history->trends->trends->len &&
        scope.measures >> RK_MEASURE_TIME & 1)
        rk_add_note(
            history->trends->notes,
            RK_NOTE_UNCOUNTED
            ", so only steps of about 15%% or more in time show; `reckon check` sees smaller ones",
            scope.architecture);
    return true;
}

RkTrends *rk_history_run(const RkRunPlan *plan, const RkHistoryRequest *request, GError **error)
{
    g_autoptr(RkTrends) trends = rk_trends_new();
    History history = {.plan = *plan, .request = request, .trends = trends, .error = error};
    bool is_done = rk_benchmarks_check(plan->suite, error) &&
                   rk_sides_find_repository(&history.repository, plan->suite, "history", error) &&
                   run(&history);
    rk_repository_clear(&history.repository);
    return is_done ? g_steal_pointer(&trends) : NULL;
}

RkGate *rk_history_read_check(const RkTrendChange *change)
{
    if (!change->check || change->kind == RK_TREND_BREAK)
        return NULL;
    g_autofree char *old = g_build_filename(change->check->results, "old", NULL);
    g_autofree char *new = g_build_filename(change->check->results, "new", NULL);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_ptr_array_add(names, (char *)change->trend->kind.benchmark);
    g_autoptr(RkGate) gate = rk_gate_new(&(RkGateOptions){0});
    g_autoptr(GError) error = NULL;
    if (!rk_gate_read(gate, &(RkGateInput){.paths = {old, new}, .names = names}, &error))
        return NULL;
    rk_gate_conclude(gate);
    return g_steal_pointer(&gate);
}
