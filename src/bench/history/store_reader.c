#include "bench/history/store_reader.h"

#include "analysis/history/changes.h"
#include "bench/results/observation_json.h"
#include "bench/system/digest.h"
#include "bench/system/folder.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct {
    RkStoreScope scope;
    GArray *kinds;     /* RkFigureKind */
    GPtrArray *trends; /* For each kind, or NULL if it is not wanted. Empty until first used. */
    GArray *ids;       /* uint32_t: for each kind, its index among the trends' kinds. */
} Layout;

typedef struct {
    const RkStoreQuery *query;
    RkTrends *trends;
    GHashTable *layouts; /* From a name to a Layout, or to NULL if that is damaged. */
    GError **error;
} Reader;

typedef struct {
    char *path;
    char *text;
    json_t *head;
    const char *date;
    const char *rest;
} File;

static void file_free(void *data)
{
    File *file = data;
    g_free(file->path);
    g_free(file->text);
    json_decref(file->head);
    g_free(file);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(File, file_free)

static void layout_free(void *data)
{
    Layout *layout = data;
    if (!layout)
        return;
    rk_store_scope_clear(&layout->scope);
    g_array_unref(layout->kinds);
    g_ptr_array_unref(layout->trends);
    g_array_unref(layout->ids);
    g_free(layout);
}

static void *note_damage(const Reader *reader, const char *path, const char *cause)
{
    rk_add_note(reader->trends->notes, "%s is left out, and may be removed: %s", path, cause);
    return NULL;
}

/* git may have changed the ends of its lines, if the store is kept in a branch. */
static void drop_carriage_returns(char *text)
{
    char *to = strchr(text, '\r');
    for (const char *from = to; from; from = *from ? from + 1 : NULL)
        if (*from != '\r')
            *to++ = *from;
}

static File *read_file(const Reader *reader, const char *part, const char *name)
{
    g_autoptr(File) file = g_new0(File, 1);
    file->path = g_build_filename(reader->query->store, part, name, NULL);
    if (!g_file_get_contents(file->path, &file->text, NULL, NULL))
        return note_damage(reader, file->path, "it cannot be read");
    drop_carriage_returns(file->text);
    if (!g_str_has_prefix(file->text, RK_STORE_FORMAT " "))
        return note_damage(reader, file->path, "it is no file of a history");
    char *head;
    long version = strtol(file->text + strlen(RK_STORE_FORMAT), &head, 10);
    if (version > RK_STORE_VERSION) {
        if (!*reader->error)
            g_set_error(
                reader->error, RK_ERROR, RK_ERROR_FORMAT,
                "%s has version %ld of the format, and this reckon reads up to %d; use a newer one",
                file->path, version, RK_STORE_VERSION);
        return NULL;
    }
    char digest[sizeof "0123456789abcdef"];
    snprintf(digest, sizeof digest, "%016" PRIx64, rk_digest_text(file->text));
    const char *end = *head ? strchr(head + 1, '\n') : NULL;
    file->head = end ? json_loadb(head, (size_t)(end - head), 0, NULL) : NULL;
    if (!g_str_has_suffix(name, digest) || !json_is_object(file->head))
        return note_damage(reader, file->path, "it has been changed or cut short");
    file->date = json_string_value(json_object_get(file->head, "date"));
    file->rest = end + 1;
    return g_steal_pointer(&file);
}

static const char *interned(const json_t *object, const char *key)
{
    g_autofree char *text = rk_result_text_of(json_object_get(object, key));
    return g_intern_string(text);
}

static const char *kept(const Reader *reader, const json_t *object, const char *key)
{
    g_autofree char *text = rk_result_text_of(json_object_get(object, key));
    return rk_trends_keep(reader->trends, text);
}

static RkMeasure measure_named(const json_t *name)
{
    RkMeasure measure = 0;
    while (measure < RK_MEASURES &&
           g_strcmp0(rk_measures[measure].name, json_string_value(name)) != 0)
        measure++;
    return measure;
}

static RkFigureKind kind_of(const json_t *object)
{
    RkFigureKind kind = {
        .benchmark = interned(object, "benchmark"),
        .metric = interned(object, "metric"),
        .unit = interned(object, "unit"),
        .scale = json_integer_value(json_object_get(object, "scale")) ? RK_ROUND_SCALE : 0,
        .measure = measure_named(json_object_get(object, "measure")),
        .threshold = {.percent = json_number_value(json_object_get(object, "threshold_percent")),
                      .absolute = json_number_value(json_object_get(object, "threshold"))}};
    kind.names[0] = kind.benchmark;
    for (unsigned id = 1; id < RK_FIGURE_NAMES; id++) {
        g_autofree char *name =
            rk_result_text_of(json_array_get(json_object_get(object, "groups"), id - 1));
        kind.names[id] = g_intern_string(name);
    }
    for (RkFigureCondition id = 0; id < RK_CONDITIONS; id++)
        kind.conditions[id] =
            interned(json_object_get(object, "conditions"), rk_store_condition_names[id]);
    return kind;
}

/* Without its requests. */
static RkStoreScope scope_of(const File *file)
{
    const char *architecture = interned(file->head, "architecture");
    return (RkStoreScope){.suite = interned(file->head, "suite"),
                          .architecture =
                              architecture ? architecture : g_intern_string(RK_FIRST_ARCHITECTURE),
                          .build = interned(file->head, "build"),
                          .has_own_build = json_is_true(json_object_get(file->head, "own_build"))};
}

static Layout *read_layout(const Reader *reader, const char *name)
{
    g_autoptr(File) file = strchr(name, '/') ? NULL : read_file(reader, RK_STORE_LAYOUTS, name);
    if (!file)
        return NULL;
    Layout *layout = g_new(Layout, 1);
    *layout = (Layout){.scope = scope_of(file),
                       .kinds = g_array_new(FALSE, FALSE, sizeof(RkFigureKind)),
                       .trends = g_ptr_array_new(),
                       .ids = g_array_new(FALSE, FALSE, sizeof(uint32_t))};
    layout->scope.requests = rk_store_requests_new();
    size_t i, j;
    const json_t *item, *measure;
    json_array_foreach(json_object_get(file->head, "requests"), i, item)
        json_array_foreach(json_object_get(item, "measures"), j, measure) rk_store_requests_add(
            layout->scope.requests, interned(item, "name"), 1U << measure_named(measure));
    json_array_foreach(json_object_get(file->head, "figures"), i, item)
    {
        RkFigureKind kind = kind_of(item);
        g_array_append_val(layout->kinds, kind);
    }
    return layout;
}

/* Times are shown only if they are asked for. */
static bool is_wanted(const Reader *reader, const RkFigureKind *kind)
{
    const RkStoreScope *scope = reader->query->scope;
    bool is_shown = false;
    for (unsigned id = 0; id < RK_FIGURE_NAMES && kind->names[id]; id++)
        is_shown |= rk_store_scope_shows(scope, kind->names[id]);
    return is_shown && kind->metric && kind->unit && kind->measure < RK_MEASURES &&
           reader->trends->kinds->len < RK_MAX_FIGURE_KINDS &&
           scope->measures >> rk_measures[kind->measure].selected_by & 1;
}

static void add_points(const Reader *reader, Layout *layout, const File *file, uint32_t commit)
{
    RkTrends *trends = reader->trends;
    const char *at = file->rest;
    for (guint i = 0; i < layout->kinds->len; i++) {
        if (i == layout->trends->len) {
            RkFigureKind *kind = &g_array_index(layout->kinds, RkFigureKind, i);
            for (unsigned id = 0; id < RK_FIGURE_NAMES && kind->names[id]; id++)
                kind->is_current |=
                    kind->conditions[RK_CONDITION_BENCHMARK] ==
                    rk_store_scope_definition(reader->query->scope, kind->names[id]);
            g_array_append_val(layout->ids, trends->kinds->len);
            g_ptr_array_add(layout->trends,
                            is_wanted(reader, kind) ? rk_trends_add_kind(trends, kind) : NULL);
        }
        char *end;
        RkTrendPoint point = {.value = strtoll(at, &end, 10),
                              .commit = commit,
                              .kind = g_array_index(layout->ids, uint32_t, i)};
        unsigned long noise = *end == '~' ? strtoul(end + 1, &end, 10) : 0;
        point.noise = (uint32_t)MIN(noise, RK_MAX_NOISE);
        at = end;
        if (layout->trends->pdata[i]) {
            rk_trends_add_point(trends, layout->trends->pdata[i], point);
            rk_trends_commit(trends, commit)->has_figures = true;
        }
    }
}

static int compare_dates(const void *a, const void *b)
{
    return g_strcmp0((*(File *const *)a)->date, (*(File *const *)b)->date);
}

/* The files of one commit, the oldest first. `names` is sorted. */
static GPtrArray *read_files(const Reader *reader, const char *part, const GPtrArray *names,
                             GHashTable *starts, const char *commit)
{
    GPtrArray *files = g_ptr_array_new_with_free_func(file_free);
    for (guint i = GPOINTER_TO_UINT(g_hash_table_lookup(starts, commit)) - 1;
         i < names->len && g_str_has_prefix(names->pdata[i], commit); i++) {
        g_autoptr(File) file = read_file(reader, part, names->pdata[i]);
        if (file && g_strcmp0(file->date, reader->query->since) >= 0)
            g_ptr_array_add(files, g_steal_pointer(&file));
    }
    g_ptr_array_sort(files, compare_dates);
    return files;
}

static bool is_in_scope(const Reader *reader, const RkStoreScope *stored)
{
    if (!rk_store_scope_matches(reader->query->scope, stored))
        return false;
    if (stored->architecture == reader->query->scope->architecture)
        return true;
    rk_add_note(reader->trends->notes, "the store also has figures from %s, which show only there",
                stored->architecture);
    return false;
}

static Layout *layout_of(const Reader *reader, const File *file)
{
    const char *name = json_string_value(json_object_get(file->head, "layout"));
    if (name && !g_hash_table_contains(reader->layouts, name))
        g_hash_table_insert(reader->layouts, g_strdup(name), read_layout(reader, name));
    Layout *layout = name ? g_hash_table_lookup(reader->layouts, name) : NULL;
    return layout && is_in_scope(reader, &layout->scope) ? layout : NULL;
}

static void add_request(void *name, void *measures, void *requests)
{
    rk_store_requests_add(requests, name, GPOINTER_TO_UINT(measures));
}

static void add_figures(const Reader *reader, const GPtrArray *files, uint32_t index)
{
    const RkStoreQuery *query = reader->query;
    RkTrendCommit *commit = rk_trends_commit(reader->trends, index);
    g_autoptr(GHashTable) tried = NULL;
    for (guint i = 0; i < files->len; i++) {
        const File *file = files->pdata[i];
        Layout *layout = layout_of(reader, file);
        if (!layout)
            continue;
        add_points(reader, layout, file, index);
        commit->variables = json_integer_value(json_object_get(file->head, "variables"));
        commit->launch_bytes = json_integer_value(json_object_get(file->head, "launch_bytes"));
        if (!rk_store_scope_overlaps(query->scope, layout->scope.requests))
            continue;
        commit->failure = kept(reader, file->head, "failure");
        /* Another way to build it may succeed. */
        if (commit->failure && (layout->scope.build != query->scope->build ||
                                g_strcmp0(file->date, query->failures_since) < 0))
            continue;
        if (!tried)
            tried = files->len == 1 ? g_hash_table_ref(layout->scope.requests)
                                    : rk_store_requests_new();
        if (files->len > 1)
            g_hash_table_foreach(layout->scope.requests, add_request, tried);
    }
    commit->is_covered = tried && rk_store_scope_is_covered(query->scope, tried);
}

static void add_check(const Reader *reader, const File *file, const json_t *row, const char *commit)
{
    const char *from = json_string_value(json_object_get(file->head, "from"));
    const char *results = json_string_value(json_object_get(file->head, "results"));
    const RkFigureKind kind = {.benchmark = interned(row, "benchmark"),
                               .metric = interned(row, "metric"),
                               .conditions[RK_CONDITION_BENCHMARK] = interned(row, "definition")};
    const json_t *old = json_object_get(row, "old");
    if (!from || !results || strchr(results, '/') || !kind.benchmark || !kind.metric ||
        (!old && g_strcmp0(file->date, reader->query->failures_since) < 0))
        return;
    g_autofree char *folder =
        g_build_filename(reader->query->store, RK_STORE_RESULTS, results, NULL);
    g_autofree char *lines = json_dumps(json_object_get(row, "lines"), 0);
    RkChangeCheck check = {
        .values = {json_integer_value(old), json_integer_value(json_object_get(row, "new"))},
        .has_values = old != NULL,
        .is_changed = json_is_true(json_object_get(row, "changed")),
        .headline = kept(reader, row, "headline"),
        .lines = rk_trends_keep(reader->trends, lines),
        .places = kept(reader, row, "places"),
        .results = rk_trends_keep(reader->trends, folder)};
    g_hash_table_insert(reader->trends->checks, rk_trends_check_key(from, commit, &kind),
                        g_memdup2(&check, sizeof check));
}

static void add_checks(const Reader *reader, const GPtrArray *files, uint32_t index)
{
    for (guint i = 0; i < files->len; i++) {
        const File *file = files->pdata[i];
        const json_t *rows = json_object_get(file->head, "rows");
        RkStoreScope scope = scope_of(file);
        if (!is_in_scope(reader, &scope))
            continue;
        for (size_t row = 0; row < json_array_size(rows); row++)
            add_check(reader, file, json_array_get(rows, row),
                      rk_trends_commit(reader->trends, index)->id);
    }
}

static void read_part(const Reader *reader, const char *part,
                      void (*add)(const Reader *, const GPtrArray *files, uint32_t commit))
{
    g_autofree char *path = g_build_filename(reader->query->store, part, NULL);
    g_autoptr(GPtrArray) names = rk_folder_list(path);
    g_autoptr(GHashTable) starts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = names->len; i--;)
        g_hash_table_insert(starts, g_strndup(names->pdata[i], strcspn(names->pdata[i], "-")),
                            GUINT_TO_POINTER(i + 1));
    for (uint32_t i = 0; i < reader->trends->commits->len && !*reader->error; i++) {
        g_autoptr(GPtrArray) files =
            read_files(reader, part, names, starts, rk_trends_commit(reader->trends, i)->id);
        add(reader, files, i);
    }
}

bool rk_store_read(const RkStoreQuery *query, RkTrends *trends, GError **error)
{
    g_autoptr(GHashTable) layouts =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, layout_free);
    Reader reader = {.query = query, .trends = trends, .layouts = layouts, .error = error};
    rk_trends_reset(trends);
    read_part(&reader, RK_STORE_COMMITS, add_figures);
    read_part(&reader, RK_STORE_CHECKS, add_checks);
    rk_trends_find_changes(trends, query->threshold_rules);
    return !*error;
}
