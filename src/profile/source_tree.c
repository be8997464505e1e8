#include "profile/source_tree.h"

#include <errno.h>
#include <fts.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_ENTRIES = 500000
};

struct RkSourceTree {
    char *root; /* Without links, and with a slash at the end. */
    bool is_searched;
    GHashTable *by_name; /* From a file's name to all its paths. NULL until it is needed. */
};

RkSourceTree *rk_source_tree_new(const char *folder, bool is_searched, GError **error)
{
    g_autofree char *real = realpath(folder, NULL);
    if (!real || !g_file_test(real, G_FILE_TEST_IS_DIR)) {
        g_set_error(error, RK_ERROR, RK_ERROR_USAGE, "%s is no folder of sources: %s", folder,
                    g_strerror(real ? ENOTDIR : errno));
        return NULL;
    }
    RkSourceTree *tree = g_new(RkSourceTree, 1);
    *tree = (RkSourceTree){g_build_filename(real, "/", NULL), is_searched};
    return tree;
}

void rk_source_tree_free(RkSourceTree *tree)
{
    g_clear_pointer(&tree->by_name, g_hash_table_unref);
    g_free(tree->root);
    g_free(tree);
}

bool rk_source_tree_holds(const RkSourceTree *tree, const char *path)
{
    g_autofree char *real = realpath(path, NULL);
    return real && g_str_has_prefix(real, tree->root) && g_file_test(real, G_FILE_TEST_IS_REGULAR);
}

static void list_files(RkSourceTree *tree)
{
    tree->by_name =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    FTS *walk = fts_open((char *[]){tree->root, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    FTSENT *entry;
    for (unsigned count = 0; walk && count < MOST_ENTRIES && (entry = fts_read(walk)); count++) {
        if (entry->fts_info == FTS_D && entry->fts_level && entry->fts_name[0] == '.')
            fts_set(walk, entry, FTS_SKIP);
        if (entry->fts_info != FTS_F)
            continue;
        GPtrArray *paths = g_hash_table_lookup(tree->by_name, entry->fts_name);
        if (!paths)
            g_hash_table_insert(tree->by_name, g_strdup(entry->fts_name),
                                paths = g_ptr_array_new_with_free_func(g_free));
        g_ptr_array_add(paths, g_strdup(entry->fts_path));
    }
    if (walk)
        fts_close(walk);
}

/* The one file that ends in all of a relative path. */
static char *search(RkSourceTree *tree, const char *path)
{
    if (!tree->by_name)
        list_files(tree);
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *end = g_canonicalize_filename(path, "/");
    const GPtrArray *paths = g_hash_table_lookup(tree->by_name, name);
    const char *found = NULL;
    for (guint i = 0; paths && i < paths->len; i++) {
        if (!g_str_has_suffix(paths->pdata[i], end))
            continue;
        if (found)
            return NULL;
        found = paths->pdata[i];
    }
    return g_strdup(found);
}

char *rk_source_tree_find(RkSourceTree *tree, const char *path, unsigned *shared)
{
    g_autofree char *plain = g_canonicalize_filename(path, "/");
    *shared = 0;
    for (const char *at = plain; *at; at++)
        *shared += *at == '/';
    for (const char *end = plain; end; end = strchr(end + 1, '/'), --*shared) {
        g_autofree char *candidate = g_strconcat(tree->root, end + 1, NULL);
        if (rk_source_tree_holds(tree, candidate))
            return g_steal_pointer(&candidate);
        char *deeper =
            end == plain && path[0] != '/' && tree->is_searched ? search(tree, path) : NULL;
        if (deeper)
            return deeper;
    }
    return NULL;
}
