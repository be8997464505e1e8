#include "bench/site.h"

#include "bench/checkout.h"
#include "bench/files.h"

#include <string.h>

char *rk_site_text(const RkSite *site, const char *text)
{
    return site->checkout ? rk_replace_folder(text, site->origin, site->checkout) : g_strdup(text);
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

/* A folder in the working tree may hold what it has built, which both sides would then run; or its
 * tools, such as a Python environment. So the checkout's own comes first, and that stays. */
static char *search_path(const RkSite *site, const char *value)
{
    g_auto(GStrv) folders = g_strsplit(value, ":", -1);
    for (char **folder = folders; *folder; folder++) {
        g_autofree char *original = *folder;
        g_autofree char *own = rk_site_text(site, original);
        *folder =
            g_str_equal(own, original) ? g_strdup(own) : g_strconcat(own, ":", original, NULL);
    }
    return g_strjoinv(":", folders);
}

GStrv rk_site_environment(const RkSite *site, const RkSuite *suite, const RkBenchmark *benchmark)
{
    GStrv environment = site->checkout ? rk_environment_without_repository() : g_get_environ();
    g_autofree char *folder = rk_site_folder(site, suite, benchmark);
    environment = g_environ_setenv(environment, "PWD", folder, TRUE);
    for (const char *const *name = (const char *[]){"PATH", "LD_LIBRARY_PATH", NULL}; *name;
         name++) {
        const char *value = g_environ_getenv(environment, *name);
        g_autofree char *own = value ? search_path(site, value) : NULL;
        if (own)
            environment = g_environ_setenv(environment, *name, own, TRUE);
    }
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
    g_auto(GStrv) environment = rk_site_environment(site, suite, NULL);
    RkJob job = {(char *[]){(char *)"/bin/sh", (char *)"-c", own, NULL}, .environment = environment,
                 .folder = folder, .time_limit_s = suite->build_time_limit_s};
    return rk_job_run(&job, &site->build, error);
}

static bool supply(const RkSite *site, const char *folder, const char *word, GError **error)
{
    g_autofree char *original = g_canonicalize_filename(word, folder);
    g_autofree char *copy = rk_site_text(site, original);
    return rk_path_exists(copy) || rk_copy_sources(original, copy, error);
}

bool rk_site_supply(const RkSite *site, const RkSuite *suite, const RkBenchmark *benchmark,
                    GError **error)
{
    const char *command = benchmark->command ? benchmark->command : "";
    g_autofree char *folder = users_folder(suite, benchmark);
    g_auto(GStrv) words = NULL;
    g_shell_parse_argv(command, NULL, &words, NULL);
    /* For --input=FILE, <FILE and what stands inside `sh -c '...'`. */
    g_auto(GStrv) pieces = g_strsplit_set(command, " \t'\"=<>|;&()", -1);
    const char *const *lists[] = {(const char *[]){".", benchmark->input, NULL},
                                  (const char **)words, (const char **)pieces};
    for (size_t i = 0; site->checkout && i < G_N_ELEMENTS(lists); i++)
        for (const char *const *word = lists[i]; word && *word; word++)
            if (!supply(site, folder, *word, error))
                return false;
    return true;
}
