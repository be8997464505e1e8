#include "bench/history/store.h"

#include "base/io/output_file.h"
#include "bench/results/observation_json.h"
#include "bench/system/digest.h"
#include "bench/system/folder.h"

#include <inttypes.h>

const char *const rk_store_condition_names[RK_CONDITIONS] = {"compiler", "libc", "model",
                                                             "benchmark", "data"};

char *rk_store_path(const RkRepository *repository, const char *chosen)
{
    return chosen ? g_canonicalize_filename(chosen, NULL)
                  : g_build_filename(repository->common_folder, "reckon", "history", NULL);
}

static RkFolder *open_part(const char *store, const char *part, GError **error)
{
    g_autofree char *path = g_build_filename(store, part, NULL);
    return rk_folder_open(path, false, error);
}

bool rk_store_check(const char *store, GError **error)
{
    g_autoptr(RkFolder) folder = open_part(store, RK_STORE_COMMITS, error);
    g_autofree char *path = folder ? rk_folder_path(folder, "trial") : NULL;
    return path && rk_output_file_check(path, error);
}

/* Takes `head` over. `rest` is the file's last line. Returns its name. */
static char *add_file(const char *store, const char *part, const char *prefix, json_t *head,
                      const char *rest, GError **error)
{
    g_autofree char *line = json_dumps(head, JSON_COMPACT);
    json_decref(head);
    char *text = g_strdup_printf(RK_STORE_FORMAT " %d\n%s\n%s\n", RK_STORE_VERSION, line, rest);
    g_autoptr(GBytes) content = g_bytes_new_take(text, strlen(text));
    g_autofree char *name = g_strdup_printf("%s%016" PRIx64, prefix, rk_digest_text(text));
    g_autoptr(RkFolder) folder = open_part(store, part, error);
    g_autofree char *path = folder ? rk_folder_path(folder, name) : NULL;
    return path && rk_output_file_replace(path, content, error) ? g_steal_pointer(&name) : NULL;
}

static json_t *json_requests(GHashTable *requests)
{
    json_t *array = json_array();
    g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(requests), (GCompareFunc)strcmp);
    for (const GList *item = names; item; item = item->next) {
        json_t *measures = json_array();
        for (RkMeasure measure = 0; measure < RK_MEASURES; measure++)
            if (GPOINTER_TO_UINT(g_hash_table_lookup(requests, item->data)) >> measure & 1)
                json_array_append_new(measures, json_string(rk_measures[measure].name));
        json_array_append_new(array, json_pack("{so so}", "name", rk_result_json_text(item->data),
                                               "measures", measures));
    }
    return array;
}

static json_t *json_kind(const RkFigureKind *kind)
{
    json_t *groups = json_array();
    for (unsigned id = 1; id < RK_FIGURE_NAMES && kind->names[id]; id++)
        json_array_append_new(groups, rk_result_json_text(kind->names[id]));
    json_t *conditions = json_object();
    for (RkFigureCondition id = 0; id < RK_CONDITIONS; id++)
        if (kind->conditions[id])
            json_object_set_new(conditions, rk_store_condition_names[id],
                                rk_result_json_text(kind->conditions[id]));
    return json_pack("{so so ss ss ss si sf sf so}", "benchmark",
                     rk_result_json_text(kind->benchmark), "groups", groups, "measure",
                     rk_measures[kind->measure].name, "metric", kind->metric, "unit", kind->unit,
                     "scale", (int)kind->scale, "threshold_percent", kind->threshold.percent,
                     "threshold", kind->threshold.absolute, "conditions", conditions);
}

static json_t *with_scope(const RkStoreScope *scope, json_t *head)
{
    json_object_update_new(
        head, json_pack("{so* ss so* sb}", "suite", rk_result_json_text(scope->suite),
                        "architecture", scope->architecture, "build",
                        rk_result_json_text(scope->build), "own_build", scope->has_own_build));
    return head;
}

char *rk_store_now(void)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    return g_date_time_format(now, "%FT%T.%fZ");
}

static json_t *json_now(void)
{
    g_autofree char *date = rk_store_now();
    return json_string(date);
}

/* All that most commits have in common is in the layout, which they share. */
bool rk_store_add_figures(const char *store, const char *commit, const RkStoreScope *scope,
                          const RkCommitFigures *figures, GError **error)
{
    json_t *kinds = json_array();
    g_autoptr(GString) values = g_string_new(NULL);
    for (guint i = 0; i < figures->list->len; i++) {
        const RkStoredFigure *figure = &g_array_index(figures->list, RkStoredFigure, i);
        json_array_append_new(kinds, json_kind(&figure->kind));
        g_string_append_printf(values, "%s%" PRId64, i ? " " : "", figure->point.value);
        if (figure->point.noise)
            g_string_append_printf(values, "~%u", (unsigned)figure->point.noise);
    }
    g_autofree char *layout =
        add_file(store, RK_STORE_LAYOUTS, "",
                 with_scope(scope, json_pack("{so so}", "requests", json_requests(scope->requests),
                                             "figures", kinds)),
                 "", error);
    if (!layout)
        return false;
    g_autofree char *prefix = g_strconcat(commit, "-", NULL);
    g_autofree char *name = add_file(
        store, RK_STORE_COMMITS, prefix,
        json_pack("{ss so sI sI so*}", "layout", layout, "date", json_now(), "variables",
                  (json_int_t)figures->variables, "launch_bytes", (json_int_t)figures->launch_bytes,
                  "failure", rk_result_json_text(figures->failure)),
        values->str, error);
    return name != NULL;
}

bool rk_store_add_check(const char *store, const char *const commits[2], const RkStoreScope *scope,
                        const char *results, json_t *rows, GError **error)
{
    g_autofree char *prefix = g_strconcat(commits[RK_NEW], "-", NULL);
    g_autofree char *name =
        add_file(store, RK_STORE_CHECKS, prefix,
                 with_scope(scope, json_pack("{ss so ss so}", "from", commits[RK_OLD], "date",
                                             json_now(), "results", results, "rows", rows)),
                 "", error);
    return name != NULL;
}
