#include "bench/history/scope.h"

#include "base/paths.h"
#include "bench/system/digest.h"
#include "bench/system/file_kinds.h"
#include "bench/system/folder.h"
#include "bench/system/processor.h"

#include <glob.h>

GHashTable *rk_store_requests_new(void)
{
    return g_hash_table_new(NULL, NULL);
}

static uint32_t measures_in(GHashTable *requests, const char *name)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(requests, name));
}

void rk_store_requests_add(GHashTable *requests, const char *key, uint32_t measures)
{
    key = g_intern_string(key);
    g_hash_table_insert(requests, (char *)key,
                        GUINT_TO_POINTER(measures | measures_in(requests, key)));
}

/* The same in any clone. */
static const char *from_root(const char *root, const char *path)
{
    const char *inner = path && g_path_is_absolute(path) ? rk_path_below(root, path) : NULL;
    return inner ? inner : path;
}

/* In a folder only code counts, since a build may leave its products there. */
static uint64_t digest_code(const char *path, bool is_named)
{
    if (!g_file_test(path, G_FILE_TEST_IS_DIR))
        return is_named || rk_file_is_source_code(path) ? rk_digest_file(path) : 0;
    if (!is_named && (g_file_test(path, G_FILE_TEST_IS_SYMLINK) || rk_file_is_build_folder(path)))
        return 0;
    uint64_t sum = 0;
    g_autoptr(GPtrArray) entries = rk_folder_list(path);
    for (guint i = 0; i < entries->len; i++) {
        g_autofree char *inner = g_build_filename(path, entries->pdata[i], NULL);
        sum += digest_code(inner, false);
    }
    return sum;
}

static uint64_t digest_harness(const RkSuite *suite)
{
    uint64_t sum = 0;
    const GPtrArray *patterns = suite->patterns[RK_PATTERN_HARNESS];
    for (guint i = 0; i < patterns->len; i++) {
        glob_t found = {0};
        glob(patterns->pdata[i], GLOB_NOSORT, NULL, &found);
        for (size_t j = 0; j < found.gl_pathc; j++)
            sum += digest_code(found.gl_pathv[j], !rk_file_is_compiled(found.gl_pathv[j]));
        globfree(&found);
    }
    return sum;
}

static uint64_t digest_entry(const RkBenchmark *entry, const char *root)
{
    const char *const texts[] = {entry->command, from_root(root, entry->folder),
                                 from_root(root, entry->input), entry->program, entry->runner};
    uint64_t digest = rk_digest_join(entry->is_steady, (uint64_t)entry->exit_status);
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        digest = rk_digest_add_text(digest, texts[i]);
    for (guint i = 0; i < entry->environment->len; i++)
        digest = rk_digest_add_text(digest, entry->environment->pdata[i]);
    for (RkMeasure measure = 0; measure < RK_MEASURES; measure++)
        for (char **option = entry->options[measure]; option && *option; option++)
            digest = rk_digest_add_text(digest, *option);
    return digest;
}

const char *rk_store_scope_definition(const RkStoreScope *scope, const char *entry)
{
    return g_hash_table_lookup(scope->definitions, g_intern_string(entry));
}

static const char *key_of(const RkStoreScope *scope, const char *name)
{
    const char *own = rk_store_scope_definition(scope, name);
    g_autofree char *key = g_strconcat(own ? own : scope->definition, " ", name, NULL);
    return g_intern_string(key);
}

void rk_store_scope_request(RkStoreScope *scope, const char *name)
{
    uint32_t own = measures_in(scope->entries, key_of(scope, name));
    rk_store_requests_add(scope->requests, key_of(scope, name), own ? own : scope->measures);
}

static const char *name_suite(const RkSuite *suite, const char *root, const char *path)
{
    const RkBenchmark *only = suite->benchmarks->pdata[0];
    g_autofree char *file = path ? g_path_get_basename(path) : NULL;
    g_autofree char *name =
        path ? g_build_filename(from_root(root, suite->folder), file, NULL)
             : g_strconcat(from_root(root, only->folder), ": ", only->command, NULL);
    return g_intern_string(name);
}

RkStoreScope rk_store_scope(const RkSuite *suite, const char *root, const char *path,
                            char *const *patterns, bool has_own_build)
{
    RkStoreScope scope = {.requests = rk_store_requests_new(),
                          .entries = rk_store_requests_new(),
                          .definitions = g_hash_table_new(NULL, NULL),
                          .patterns = patterns,
                          .suite = name_suite(suite, root, path),
                          .architecture = rk_processor_architecture(),
                          .build = g_intern_string(suite->build),
                          .has_own_build = has_own_build};
    uint64_t of_harness = digest_harness(suite);
    uint64_t of_all = 0;
    for (guint i = 0; i < suite->benchmarks->len; i++) {
        const RkBenchmark *entry = suite->benchmarks->pdata[i];
        uint64_t digest = rk_digest_join(digest_entry(entry, root), of_harness);
        of_all += digest;
        g_hash_table_insert(scope.definitions, (char *)g_intern_string(entry->name),
                            (char *)rk_digest_intern(digest));
        uint32_t measures = 0;
        for (RkMeasure measure = 0; measure < RK_MEASURES; measure++)
            measures |= (uint32_t)entry->measures[measure] << measure;
        scope.measures |= measures;
        rk_store_requests_add(scope.entries, key_of(&scope, entry->name), measures);
        if (!*patterns)
            rk_store_scope_request(&scope, entry->name);
    }
    scope.definition = rk_digest_intern(of_all);
    for (; *patterns; patterns++)
        rk_store_scope_request(&scope, *patterns);
    return scope;
}

void rk_store_scope_clear(RkStoreScope *scope)
{
    g_clear_pointer(&scope->requests, g_hash_table_unref);
    g_clear_pointer(&scope->definitions, g_hash_table_unref);
    g_clear_pointer(&scope->entries, g_hash_table_unref);
}

/* The suite's own way to build changes with the commits, and is a part of the history. */
bool rk_store_scope_matches(const RkStoreScope *scope, const RkStoreScope *other)
{
    return scope->suite == other->suite &&
           (scope->build == other->build || !scope->build || !other->build ||
            (!scope->has_own_build && !other->has_own_build));
}

static bool has_all(GHashTable *tried, GHashTable *wanted)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, wanted);
    for (void *name, *measures; g_hash_table_iter_next(&iterator, &name, &measures);)
        if (GPOINTER_TO_UINT(measures) & ~measures_in(tried, name))
            return false;
    return true;
}

bool rk_store_scope_is_covered(const RkStoreScope *scope, GHashTable *tried)
{
    return has_all(tried, scope->requests) || has_all(tried, scope->entries);
}

bool rk_store_scope_overlaps(const RkStoreScope *scope, GHashTable *tried)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, tried);
    for (void *key; g_hash_table_iter_next(&iterator, &key, NULL);)
        if (measures_in(scope->requests, key) || measures_in(scope->entries, key))
            return true;
    return false;
}

bool rk_store_scope_shows(const RkStoreScope *scope, const char *name)
{
    for (char *const *pattern = scope->patterns; *pattern; pattern++)
        if (rk_benchmark_name_matches(*pattern, name))
            return true;
    return !*scope->patterns;
}
