#include "profile/result.h"

#include <string.h>

const RkMeasureKind rk_measures[RK_MEASURES] = {
    [RK_MEASURE_COUNT] = {"count", .is_default = true, .runs_command = true, .has_profiles = true,
                          .options_key = "count_options", .detail_recorder = RK_MEASURE_COUNT,
                          .detail_options = (const char *const[]){"--stacks", NULL}},
    [RK_MEASURE_HEAP] = {"heap", .is_default = true, .runs_command = true, .has_profiles = true,
                         .options_key = "heap_options"},
    /* A benchmark may last only milliseconds, and its time is not judged by the sampled run. */
    [RK_MEASURE_TIME] = {"time", .runs_command = true, .is_noisy = true,
                         .detail_recorder = RK_MEASURE_CPU,
                         .detail_options = (const char *const[]){"--wall", "--rate", "4999", NULL}},
    [RK_MEASURE_CPU] = {"cpu", .runs_command = true, .has_profiles = true, .is_noisy = true,
                        .options_key = "cpu_options"},
    [RK_MEASURE_SIZE] = {"size", .has_profiles = true},
};

static void run_clear(void *data)
{
    RkRun *run = data;
    g_clear_pointer(&run->profile, rk_profile_free);
    g_free(run->path);
}

RkResult *rk_result_new(const char *name)
{
    RkResult *result = g_rc_box_new0(RkResult);
    result->name = g_strdup(name);
    result->thresholds = rk_thresholds_new();
    result->observation = rk_observation();
    result->notes = g_ptr_array_new_with_free_func(g_free);
    for (RkMeasure measure = 0; measure < RK_MEASURES; measure++) {
        result->series[measure] = (RkSeries){g_array_new(FALSE, FALSE, sizeof(RkRun)), .looks = 1};
        g_array_set_clear_func(result->series[measure].runs, run_clear);
    }
    return result;
}

RkResult *rk_result_ref(RkResult *result)
{
    return g_rc_box_acquire(result);
}

static void result_clear(void *data)
{
    RkResult *result = data;
    for (RkMeasure measure = 0; measure < RK_MEASURES; measure++) {
        g_array_unref(result->series[measure].runs);
        run_clear(&result->series[measure].detail);
    }
    g_free(result->name);
    g_free(result->command);
    g_free(result->owner);
    g_free(result->pairing);
    g_free(result->cause);
    g_free(result->output);
    g_free(result->source_folder);
    if (result->source_store)
        result->source_store->free(result->source_store);
    g_hash_table_unref(result->thresholds);
    g_ptr_array_unref(result->notes);
    rk_origin_clear(&result->origin);
    rk_observation_clear(&result->observation);
}

void rk_result_unref(RkResult *result)
{
    g_rc_box_release_full(result, result_clear);
}

void rk_result_fail(RkResult *result, const char *output, const char *format, ...)
{
    if (result->status != RK_RESULT_MEASURED)
        return;
    va_list arguments;
    va_start(arguments, format);
    result->cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    result->output = output && *output ? g_strdup(output) : NULL;
    result->status = RK_RESULT_FAILED;
}

char *rk_explain_partial_profile(const RkProfile *profile)
{
    int signal_number = (int)rk_profile_number_fact(profile, "exit_signal");
    if (signal_number)
        return g_strdup_printf("killed by signal %d (%s)", signal_number, strsignal(signal_number));
    const char *reason = rk_profile_fact(profile, RK_FACT_INCOMPLETE);
    if (!reason || g_str_equal(reason, RK_STACKS_CUT))
        return NULL;
    GString *text = g_string_new(NULL);
    g_string_printf(text, "the profile is incomplete (%s)", reason);
    for (guint i = 0; i < profile->notes->len; i++)
        g_string_append_printf(text, "; %s", rk_profile_note(profile, i));
    return g_string_free(text, FALSE);
}

void rk_add_note(GPtrArray *notes, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (!g_ptr_array_find_with_equal_func(notes, text, g_str_equal, NULL))
        g_ptr_array_add(notes, g_steal_pointer(&text));
}

GHashTable *rk_thresholds_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

void rk_thresholds_set(GHashTable *thresholds, const char *name, double percent)
{
    g_hash_table_insert(thresholds, g_strdup(name), g_memdup2(&percent, sizeof percent));
}

void rk_thresholds_add_all(GHashTable *thresholds, GHashTable *others)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, others);
    for (void *name, *percent; g_hash_table_iter_next(&iterator, &name, &percent);)
        rk_thresholds_set(thresholds, name, *(const double *)percent);
}
