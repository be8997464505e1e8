#include "bench/results_folder.h"

#include "base/escape.h"
#include "base/output.h"
#include "bench/files.h"
#include "bench/suite.h"
#include "formats/formats.h"

#include <errno.h>
#include <jansson.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define RESULT_FILE "result.json"

enum {
    FORMAT_VERSION = 1
};

static const char *const statuses[] = {"measured", "failed", "absent", NULL};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

char *rk_result_profile_path(const char *folder, const char *name, RkMeasure measure, unsigned run)
{
    g_autofree char *file = run ? g_strdup_printf("%s.%u.reckon", rk_measure_names[measure], run)
                                : g_strdup_printf("%s.stacks.reckon", rk_measure_names[measure]);
    return g_build_filename(folder, name, file, NULL);
}

static json_t *json_text(const char *text)
{
    g_autofree char *valid = text ? rk_escape_utf8(text) : NULL;
    return valid ? json_string(valid) : NULL;
}

static json_t *json_texts(const GPtrArray *texts)
{
    json_t *array = json_array();
    for (guint i = 0; i < texts->len; i++)
        json_array_append_new(array, json_text(texts->pdata[i]));
    return array;
}

static json_t *json_series(const RkSeries *series)
{
    json_t *times = json_array();
    json_t *outcomes = json_array();
    for (guint i = 0; i < series->runs->len; i++) {
        json_array_append_new(times, json_integer(rk_series_run(series, i)->wall_ns));
        json_array_append_new(outcomes, json_string("ok"));
    }
    if (series->has_failed_run)
        json_array_append_new(outcomes, json_string("failed"));
    return json_pack("{so so si sb}", "runs", outcomes, "wall_ns", times, "looks", series->looks,
                     "has_stacks", series->detail.profile != NULL);
}

bool rk_result_save(const RkResult *result, const char *folder, const GPtrArray *suite,
                    GError **error)
{
    json_t *measures = json_object();
    for (RkMeasure measure = 0; measure < RK_MEASURES; measure++)
        if (result->series[measure].runs->len || result->series[measure].has_failed_run)
            json_object_set_new(measures, rk_measure_names[measure],
                                json_series(&result->series[measure]));
    json_t *thresholds = json_object();
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, result->thresholds);
    for (void *name, *percent; g_hash_table_iter_next(&iterator, &name, &percent);)
        json_object_set_new(thresholds, name, json_real(*(const double *)percent));
    g_autoptr(json_t) root =
        json_pack("{si ss so* so* so* so* so so so so}", "reckon_result", FORMAT_VERSION, "status",
                  statuses[result->status], "cause", json_text(result->cause), "output",
                  json_text(result->output), "command", json_text(result->command), "pairing",
                  json_text(result->pairing), "measures", measures, "thresholds", thresholds,
                  "notes", json_texts(result->notes), "suite", json_texts(suite));
    g_autofree char *text = json_dumps(root, JSON_INDENT(1) | JSON_REAL_PRECISION(15));
    g_autofree char *line = g_strconcat(text, "\n", NULL);
    g_autoptr(GBytes) content = g_bytes_new_static(line, strlen(line));
    g_autofree char *path = g_build_filename(folder, result->name, RESULT_FILE, NULL);
    return rk_output_replace(path, content, error);
}

static char *text_of(const json_t *value)
{
    return json_is_string(value) ? rk_unescape(json_string_value(value), rk_escape_utf8) : NULL;
}

static bool load_profile(RkRun *run, const char *folder, const char *name, RkMeasure measure,
                         unsigned number, GError **error)
{
    run->path = rk_result_profile_path(folder, name, measure, number);
    return (run->profile = rk_profile_load(run->path, error)) != NULL;
}

static bool load_series(RkResult *result, const char *folder, RkMeasure measure, json_t *object,
                        GError **error)
{
    RkSeries *series = &result->series[measure];
    json_t *times;
    int looks;
    int has_stacks;
    json_error_t fault;
    if (json_unpack_ex(object, &fault, 0, "{so si sb}", "wall_ns", &times, "looks", &looks,
                       "has_stacks", &has_stacks) != 0)
        return rk_fail(error, RK_ERROR_MALFORMED, "in %s: %s", rk_measure_names[measure],
                       fault.text);
    series->looks = (unsigned)MAX(looks, 1);
    for (guint i = 0; i < json_array_size(times); i++) {
        RkRun run = {.wall_ns = json_integer_value(json_array_get(times, i))};
        if (run.wall_ns < 0 || !json_is_integer(json_array_get(times, i)))
            return rk_fail(error, RK_ERROR_MALFORMED, "in %s: run %u has no whole wall_ns",
                           rk_measure_names[measure], i + 1);
        g_array_append_val(series->runs, run);
        if (measure != RK_MEASURE_TIME &&
            !load_profile(&g_array_index(series->runs, RkRun, i), folder, result->name, measure,
                          i + 1, error))
            return false;
    }
    return !has_stacks || load_profile(&series->detail, folder, result->name, measure, 0, error);
}

static bool load_facts(RkResult *result, json_t *root, GError **error)
{
    json_int_t version = json_integer_value(json_object_get(root, "reckon_result"));
    if (version != FORMAT_VERSION)
        return rk_fail(error, RK_ERROR_FORMAT, "%s",
                       version > FORMAT_VERSION ? "it was written by a later reckon"
                                                : "not a result of `reckon bench`");
    const char *status = json_string_value(json_object_get(root, "status"));
    while (statuses[result->status] && g_strcmp0(status, statuses[result->status]) != 0)
        result->status++;
    result->cause = text_of(json_object_get(root, "cause"));
    if (!statuses[result->status] || (result->status == RK_RESULT_FAILED && !result->cause))
        return rk_fail(error, RK_ERROR_MALFORMED,
                       "the status must be measured, absent, or failed with a cause");
    result->output = text_of(json_object_get(root, "output"));
    result->command = text_of(json_object_get(root, "command"));
    result->pairing = text_of(json_object_get(root, "pairing"));
    const char *name;
    size_t index;
    json_t *value;
    json_object_foreach(json_object_get(root, "thresholds"), name, value)
        rk_thresholds_set(result->thresholds, name, json_number_value(value));
    json_array_foreach(json_object_get(root, "notes"), index, value) if (json_is_string(value))
        g_ptr_array_add(result->notes, text_of(value));
    return true;
}

static bool load(RkResult *result, const char *folder, const char *path, GError **error)
{
    json_error_t fault;
    g_autoptr(json_t) root = json_load_file(path, 0, &fault);
    if (!root)
        return rk_fail(error, RK_ERROR_MALFORMED, "line %d: %s", MAX(fault.line, 1), fault.text);
    if (!load_facts(result, root, error))
        return false;
    for (RkMeasure measure = 0; measure < RK_MEASURES; measure++) {
        json_t *series =
            json_object_get(json_object_get(root, "measures"), rk_measure_names[measure]);
        if (series && !load_series(result, folder, measure, series, error))
            return false;
    }
    return true;
}

RkResult *rk_result_load(const char *folder, const char *name, GError **error)
{
    g_autoptr(RkResult) result = rk_result_new(name);
    g_autofree char *path = g_build_filename(folder, name, RESULT_FILE, NULL);
    if (load(result, folder, path, error))
        return g_steal_pointer(&result);
    g_prefix_error(error, "%s: ", path);
    return NULL;
}

static bool has_result_file(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, RESULT_FILE, NULL);
    return rk_is_benchmark_name(name) && g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

static json_t *peek_at(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, RESULT_FILE, NULL);
    return has_result_file(folder, name) ? json_load_file(path, 0, NULL) : NULL;
}

GPtrArray *rk_results_expected(const char *folder, const GPtrArray *names)
{
    GPtrArray *expected = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < names->len; i++) {
        g_autoptr(json_t) root = peek_at(folder, names->pdata[i]);
        const json_t *suite = json_object_get(root, "suite");
        for (size_t j = 0; j < json_array_size(suite); j++) {
            g_autofree char *name = text_of(json_array_get(suite, j));
            if (name && !g_hash_table_contains(known, name)) {
                g_hash_table_add(known, name);
                g_ptr_array_add(expected, g_steal_pointer(&name));
            }
        }
    }
    return expected;
}

/* Other programs write files of that name too, and theirs must never be replaced. */
static bool is_own_result(const char *folder, const char *name)
{
    g_autoptr(json_t) root = peek_at(folder, name);
    return json_object_get(root, "reckon_result") != NULL;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

GPtrArray *rk_results_list(const char *folder, GError **error)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, error);
    if (!entries)
        return NULL;
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    for (const char *name; (name = g_dir_read_name(entries));)
        if (has_result_file(folder, name))
            g_ptr_array_add(names, g_strdup(name));
    g_ptr_array_sort(names, compare_names);
    return names;
}

char *rk_results_stage(const char *folder, const GPtrArray *names, GError **error)
{
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *path = g_build_filename(folder, names->pdata[i], NULL);
        bool is_taken = has_result_file(folder, names->pdata[i])
                            ? !is_own_result(folder, names->pdata[i])
                            : rk_path_exists(path) && !g_file_test(path, G_FILE_TEST_IS_DIR);
        if (is_taken) {
            g_set_error(error, RK_ERROR, RK_ERROR_USAGE,
                        "%s exists and is not a result; choose another folder with -o", path);
            return NULL;
        }
    }
    g_autofree char *absolute = g_canonicalize_filename(folder, NULL);
    g_autofree char *staging = g_build_filename(absolute, ".unfinished-XXXXXX", NULL);
    if (g_mkdir_with_parents(folder, 0777) == 0 && g_mkdtemp(staging))
        return g_steal_pointer(&staging);
    g_set_error(error, RK_ERROR, RK_ERROR_SYSTEM,
                "cannot write to %s: %s; choose another folder with -o", folder, g_strerror(errno));
    return NULL;
}

/* Only our own files. With no `to`, they are removed. */
static bool move_result(const char *from, const char *to, GError **error)
{
    g_autoptr(GDir) entries = g_dir_open(from, 0, NULL);
    if (entries && to && !rk_make_folders(to, error))
        return false;
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *source = g_build_filename(from, name, NULL);
        g_autofree char *target = to ? g_build_filename(to, name, NULL) : NULL;
        if (g_regex_match_simple(
                "^(result\\.json|(count|heap|time|cpu|size)\\.(\\d+|stacks)\\.reckon)$", name,
                G_REGEX_RAW, 0) &&
            (to ? rename(source, target) : unlink(source)) != 0 && errno != ENOENT)
            return rk_fail(error, RK_ERROR_SYSTEM, "cannot replace %s: %s", to ? target : source,
                           g_strerror(errno));
    }
    rmdir(from);
    return true;
}

static bool has_failed(const char *folder, const char *name)
{
    g_autoptr(json_t) root = peek_at(folder, name);
    return g_strcmp0(json_string_value(json_object_get(root, "status")),
                     statuses[RK_RESULT_FAILED]) == 0;
}

static bool clear_place(const char *folder, const char *name, bool is_for_failure, GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *last_good = g_build_filename(path, "last-good", NULL);
    if (!is_own_result(folder, name))
        return true;
    if (is_for_failure && has_failed(folder, name))
        return move_result(path, NULL, error);
    return move_result(last_good, NULL, error) &&
           move_result(path, is_for_failure ? last_good : NULL, error);
}

bool rk_results_commit(const char *staging, const char *folder, const GPtrArray *suite,
                       GError **error)
{
    g_autoptr(GPtrArray) names = rk_results_list(staging, error);
    g_autoptr(GPtrArray) earlier = names ? rk_results_list(folder, error) : NULL;
    if (!earlier)
        return false;
    for (guint i = 0; suite && i < earlier->len; i++)
        if (!g_ptr_array_find_with_equal_func((GPtrArray *)suite, earlier->pdata[i], g_str_equal,
                                              NULL) &&
            !clear_place(folder, earlier->pdata[i], false, error))
            return false;
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *from = g_build_filename(staging, names->pdata[i], NULL);
        g_autofree char *to = g_build_filename(folder, names->pdata[i], NULL);
        if (!clear_place(folder, names->pdata[i], has_failed(staging, names->pdata[i]), error) ||
            !move_result(from, to, error))
            return false;
    }
    return true;
}
