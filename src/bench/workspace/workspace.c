#include "bench/workspace/workspace.h"

#include "bench/workspace/files.h"
#include "bench/workspace/git.h"

#include <string.h>

char *rk_site_text(const RkSite *site, const char *text)
{
    char *result = g_strdup(text);
    const char *paths[] = {site->origin, site->alias};
    for (size_t i = 0; site->checkout && i < G_N_ELEMENTS(paths) && paths[i]; i++) {
        /* As it stands between single quotes. */
        g_autoptr(GString) quoted = g_string_new(paths[i]);
        bool has_quote = g_string_replace(quoted, "'", "'\\''", 0);
        g_autofree char *before = result;
        result = rk_replace_folder(
            before, has_quote && strstr(before, quoted->str) ? quoted->str : paths[i],
            site->checkout);
    }
    return result;
}

char *rk_site_text_for_user(const RkSite *site, const char *text)
{
    return site->checkout && text ? rk_replace_folder(text, site->checkout, site->origin)
                                  : g_strdup(text);
}

static char *users_folder(const RkSuite *suite, const RkBenchmark *benchmark)
{
    return g_canonicalize_filename(benchmark && benchmark->folder ? benchmark->folder : ".",
                                   suite->folder);
}

char *rk_site_path(const RkSite *site, const RkSuite *suite, const RkBenchmark *benchmark,
                   const char *path)
{
    g_autofree char *folder = users_folder(suite, benchmark);
    g_autofree char *absolute = g_canonicalize_filename(path, folder);
    return rk_site_text(site, absolute);
}

char *rk_site_folder(const RkSite *site, const RkSuite *suite, const RkBenchmark *benchmark)
{
    return rk_site_path(site, suite, benchmark, ".");
}

static gboolean put_variable(const GMatchInfo *match, GString *result, void *environment)
{
    g_autofree char *name = g_match_info_fetch(match, 1);
    const char *value = *name == '$' ? name : g_environ_getenv(environment, name);
    g_string_append(result, value ? value : "");
    return FALSE;
}

/* A path into the working tree may lead to what it has built, which both sides would then run; or
 * to its tools and caches, which the checkout lacks. In a search path there is room for both. */
static char *own_value(const RkSite *site, const char *name, const char *value)
{
    g_auto(GStrv) paths = g_strsplit(value, ":", -1);
    for (char **path = paths; *path; path++) {
        g_autofree char *original = *path;
        g_autofree char *own = rk_site_text(site, original);
        if (!g_str_equal(own, original) && g_str_has_suffix(name, "PATH") &&
            g_file_test(original, G_FILE_TEST_IS_DIR))
            *path = g_strconcat(own, ":", original, NULL);
        else
            *path = g_strdup(rk_path_exists(original) && !rk_path_exists(own) ? original : own);
    }
    return g_strjoinv(":", paths);
}

static GStrv environment_of_checkout(const RkSite *site)
{
    GStrv environment = rk_environment_without_repository();
    for (char **setting = environment; *setting; setting++) {
        g_auto(GStrv) parts = g_strsplit(*setting, "=", 2);
        if (!parts[0] || !parts[1] ||
            g_strv_contains((const char *[]){"HOME", "TMPDIR", NULL}, parts[0]))
            continue;
        g_autofree char *value = g_str_equal(parts[0], "CARGO_TARGET_DIR")
                                     ? g_build_filename(site->checkout, "target", NULL)
                                     : own_value(site, parts[0], parts[1]);
        g_free(*setting);
        *setting = g_strconcat(parts[0], "=", value, NULL);
    }
    return environment;
}

GStrv rk_site_environment(const RkSite *site, const RkSuite *suite, const RkBenchmark *benchmark)
{
    GStrv environment = site->checkout ? environment_of_checkout(site) : g_get_environ();
    g_autofree char *folder = rk_site_folder(site, suite, benchmark);
    environment = g_environ_setenv(environment, "PWD", folder, TRUE);
    g_autoptr(GRegex) variable =
        g_regex_new("\\$(?|(\\w+|\\$)|\\{(\\w+)\\})", G_REGEX_RAW, 0, NULL);
    for (guint i = 0; benchmark && i < benchmark->environment->len; i++) {
        g_autofree char *setting = rk_site_text(site, benchmark->environment->pdata[i]);
        g_auto(GStrv) parts = g_strsplit(setting, "=", 2);
        g_autofree char *value =
            g_regex_replace_eval(variable, parts[1], -1, 0, 0, put_variable, environment, NULL);
        environment = g_environ_setenv(environment, parts[0], value, TRUE);
    }
    return environment;
}

bool rk_site_build(RkSite *site, const RkSuite *suite, const char *command, GError **error)
{
    g_autofree char *own = rk_site_text(site, command);
    g_autofree char *folder = rk_site_folder(site, suite, NULL);
    /* The suite's folder may be newer than the revision. */
    if (!rk_path_exists(folder) && !rk_copy_sources(suite->folder, folder, error))
        return false;
    g_auto(GStrv) environment = rk_site_environment(site, suite, NULL);
    RkJob job = {(char *[]){(char *)"/bin/sh", (char *)"-c", own, NULL}, .environment = environment,
                 .folder = folder, .time_limit_s = suite->build_time_limit_s};
    return rk_job_run(&job, &site->build, error);
}
