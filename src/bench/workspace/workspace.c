#include "bench/workspace/workspace.h"

static RkWorkspace *workspace_new(const RkSuite *suite, const char *root, const char *top)
{
    RkWorkspace *workspace = g_new(RkWorkspace, 1);
    *workspace = (RkWorkspace){.suite = suite, .path_map = rk_path_map(root, top)};
    return workspace;
}

RkWorkspace *rk_workspace_in_place(const RkSuite *suite, const char *root)
{
    return workspace_new(suite, root, "/");
}

RkWorkspace *rk_workspace_new(const RkSuite *suite, const RkRepository *repository,
                              const RkSources *current, RkCheckout *checkout)
{
    RkWorkspace *workspace = workspace_new(suite, repository->root, checkout->files->path);
    workspace->checkout = checkout;
    workspace->repository = repository;
    workspace->current = current;
    workspace->sibling_links = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    workspace->tool_variables = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return workspace;
}

void rk_workspace_free(RkWorkspace *workspace)
{
    rk_path_map_clear(&workspace->path_map);
    g_clear_pointer(&workspace->graph, rk_build_graph_free);
    g_clear_pointer(&workspace->checkout, rk_checkout_free);
    g_clear_pointer(&workspace->tool_variables, g_hash_table_unref);
    g_clear_pointer(&workspace->sibling_links, g_hash_table_unref);
    g_free(workspace->wrappers);
    g_free(workspace);
}

char *rk_workspace_path(const RkWorkspace *workspace, const RkBenchmark *benchmark,
                        const char *path)
{
    g_autofree char *folder = g_canonicalize_filename(
        benchmark && benchmark->folder ? benchmark->folder : ".", workspace->suite->folder);
    g_autofree char *absolute = g_canonicalize_filename(path, folder);
    return rk_path_map_redirect(&workspace->path_map, absolute);
}

bool rk_workspace_matches(const RkWorkspace *workspace, RkPatternKey key, const char *path)
{
    const char *name = rk_workspace_name(workspace, path);
    g_autofree char *original = name ? rk_path_map_original(&workspace->path_map, name) : NULL;
    return rk_suite_matches(workspace->suite, key, original ? original : path);
}
