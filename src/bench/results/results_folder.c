#include "bench/results/results_folder.h"

#include "bench/results/result_file.h"
#include "bench/workspace/files.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

GPtrArray *rk_results_expected(const char *folder, const GPtrArray *names)
{
    GPtrArray *expected = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < names->len; i++) {
        g_autoptr(GPtrArray) suite = rk_result_suite(folder, names->pdata[i]);
        for (guint j = 0; j < suite->len; j++) {
            if (!g_hash_table_contains(known, suite->pdata[j])) {
                char *name = g_strdup(suite->pdata[j]);
                g_hash_table_add(known, name);
                g_ptr_array_add(expected, name);
            }
        }
    }
    return expected;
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
        if (rk_result_exists(folder, name))
            g_ptr_array_add(names, g_strdup(name));
    g_ptr_array_sort(names, compare_names);
    return names;
}

char *rk_results_stage(const char *folder, const GPtrArray *names, GError **error)
{
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *path = g_build_filename(folder, names->pdata[i], NULL);
        bool is_taken = rk_result_exists(folder, names->pdata[i])
                            ? !rk_result_is_own(folder, names->pdata[i])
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

static bool clear_place(const char *folder, const char *name, bool is_for_failure, GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *last_good = g_build_filename(path, "last-good", NULL);
    if (!rk_result_is_own(folder, name))
        return true;
    if (is_for_failure && rk_result_has_failed(folder, name))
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
        if (!clear_place(folder, names->pdata[i], rk_result_has_failed(staging, names->pdata[i]),
                         error) ||
            !move_result(from, to, error))
            return false;
    }
    return true;
}
