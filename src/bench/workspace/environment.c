#include "bench/workspace/environment.h"

#include "bench/git/git.h"

#include <string.h>

/* $NAME, ${NAME} or $$, in the key `environment`. */
#define VARIABLE "\\$(?|(\\w+|\\$)|\\{(\\w+)\\})"

static gboolean put_variable(const GMatchInfo *match, GString *result, void *environment)
{
    g_autofree char *name = g_match_info_fetch(match, 1);
    const char *value = *name == '$' ? name : g_environ_getenv(environment, name);
    g_string_append(result, value ? value : "");
    return FALSE;
}

/* If `path` is a file in the working tree that git ignores, its name in the checkout; or NULL. */
static char *name_of_ignored(const RkWorkspace *workspace, const char *path)
{
    g_autofree char *own = rk_path_map_redirect(&workspace->path_map, path);
    g_autofree char *plain = g_canonicalize_filename(own, "/");
    const char *name = *path == '/' ? rk_workspace_name(workspace, plain) : NULL;
    return name && rk_path_exists(path) && !rk_checkout_has(workspace->checkout, name)
               ? g_strdup(name)
               : NULL;
}

/* An ignored folder may hold programs that the user has built, which neither side should run, or
 * tools, which the checkout lacks. So the checkout's folder comes first, and then the user's. */
static char *redirect_search_path(const RkWorkspace *workspace, const char *value)
{
    g_auto(GStrv) paths = g_strsplit(value, ":", -1);
    for (char **path = paths; *path; path++) {
        g_autofree char *original = *path;
        g_autofree char *own = rk_path_map_redirect(&workspace->path_map, original);
        g_autofree char *ignored = name_of_ignored(workspace, original);
        *path = ignored && g_file_test(original, G_FILE_TEST_IS_DIR)
                    ? g_strconcat(own, ":", original, NULL)
                    : g_strdup(own);
    }
    return g_strjoinv(":", paths);
}

/* Not every variable that ends in PATH is one: OUTPUT_PATH is not. */
static bool is_search_path(const char *name, const char *value)
{
    return strchr(value, ':') ||
           g_regex_match_simple("(^[A-Z]*|(LIBRARY|INCLUDE|PREFIX|PKG_CONFIG|^NODE|^GEM)_)PATH$",
                                name, G_REGEX_RAW, 0);
}

static char *redirect_variable(const RkWorkspace *workspace, const char *name, const char *value)
{
    if (g_hash_table_contains(workspace->tool_variables, name))
        return g_strdup(value);
    if (g_str_has_suffix(name, "PATH") && is_search_path(name, value))
        return redirect_search_path(workspace, value);
    g_autofree char *own = rk_path_map_redirect(&workspace->path_map, value);
    /* With one target folder, Cargo would take one side's products for the other's. */
    if (g_str_equal(name, "CARGO_TARGET_DIR") && *value == '/' && g_str_equal(own, value))
        return g_build_filename(workspace->path_map.tree, "target", NULL);
    /* A compiler's cache is kept beside the checkout, where it survives a build from nothing. */
    const char *redirected = rk_workspace_name(workspace, own);
    if (redirected && strstr(name, "CACHE") && !rk_checkout_has(workspace->checkout, redirected))
        return g_build_filename(workspace->checkout->home->path, "caches", name, NULL);
    /* Programs expect these folders to exist. */
    g_autofree char *ignored = name_of_ignored(workspace, value);
    if (ignored && (g_str_equal(name, "HOME") || g_str_equal(name, "TMPDIR")))
        rk_folder_make(workspace->checkout->files, ignored, NULL);
    return g_steal_pointer(&own);
}

static GStrv environment_of_checkout(const RkWorkspace *workspace, bool is_for_build)
{
    GStrv environment = rk_git_neutral_environment();
    for (char **setting = environment; *setting; setting++) {
        g_auto(GStrv) parts = g_strsplit(*setting, "=", 2);
        if (!parts[0] || !parts[1] || !strchr(parts[1], '/'))
            continue;
        g_autofree char *value = redirect_variable(workspace, parts[0], parts[1]);
        g_free(*setting);
        *setting = g_strconcat(parts[0], "=", value, NULL);
    }
    if (workspace->wrappers) {
        g_autofree char *path =
            g_strjoin(":", workspace->wrappers, g_environ_getenv(environment, "PATH"), NULL);
        environment = g_environ_setenv(environment, "PATH", path, TRUE);
        /* ccache can be set not to tell compilers apart, and would give these objects to others. */
        environment = g_environ_setenv(environment, "CCACHE_DISABLE", "1", TRUE);
    }
    /* The build gets its own TMPDIR, so that it leaves nothing elsewhere if it is killed, and can
     * run what it puts there even if /tmp is mounted noexec. */
    g_autofree char *temporary = rk_folder_path(workspace->checkout->home, RK_BUILD_TMPDIR);
    return is_for_build ? g_environ_setenv(environment, "TMPDIR", temporary, TRUE) : environment;
}

GStrv rk_workspace_environment(const RkWorkspace *workspace, const RkBenchmark *benchmark)
{
    GStrv environment =
        workspace->checkout ? environment_of_checkout(workspace, !benchmark) : g_get_environ();
    g_autofree char *folder = rk_workspace_path(workspace, benchmark, ".");
    environment = g_environ_setenv(environment, "PWD", folder, TRUE);
    for (guint i = 0; benchmark && i < benchmark->environment->len; i++) {
        g_autoptr(GRegex) variable = g_regex_new(VARIABLE, G_REGEX_RAW, 0, NULL);
        g_auto(GStrv) parts = g_strsplit(benchmark->environment->pdata[i], "=", 2);
        g_autofree char *setting = rk_path_map_redirect(&workspace->path_map, parts[1]);
        g_autofree char *value =
            g_regex_replace_eval(variable, setting, -1, 0, 0, put_variable, environment, NULL);
        environment = g_environ_setenv(environment, parts[0], value, TRUE);
    }
    return environment;
}

/* Writes a variable so that the shell replaces it, between two texts in single quotes. */
static gboolean leave_variable(const GMatchInfo *match, GString *result, G_GNUC_UNUSED void *data)
{
    g_autofree char *name = g_match_info_fetch(match, 1);
    if (*name == '$')
        g_string_append_c(result, '$');
    else
        g_string_append_printf(result, "'\"${%s}\"'", name);
    return FALSE;
}

char *rk_benchmark_exports(const RkBenchmark *benchmark)
{
    g_autoptr(GRegex) variable = g_regex_new(VARIABLE, G_REGEX_RAW, 0, NULL);
    GString *script = g_string_new(NULL);
    for (guint i = 0; i < benchmark->environment->len; i++) {
        g_autofree char *quoted = g_shell_quote(benchmark->environment->pdata[i]);
        g_autofree char *setting =
            g_regex_replace_eval(variable, quoted, -1, 0, 0, leave_variable, NULL, NULL);
        g_string_append_printf(script, "export %s; ", setting);
    }
    return g_string_free(script, FALSE);
}

bool rk_workspace_keep_tools(const RkWorkspace *workspace, const GPtrArray *missed)
{
    g_auto(GStrv) variables = g_listenv();
    bool has_any = false;
    for (char **variable = variables; *variable; variable++) {
        g_autofree char *name = name_of_ignored(workspace, g_getenv(*variable));
        for (guint i = 0; name && i < missed->len; i++)
            if (rk_path_below(name, missed->pdata[i]))
                has_any |= g_hash_table_add(workspace->tool_variables, g_strdup(*variable));
    }
    return has_any;
}
