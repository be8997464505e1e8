#include "bench/workspace/aligned_build.h"

#include "bench/workspace/build.h"

#include <string.h>

#define WRAPPERS "compilers"

/* To 128 bytes, which is another layout even for a project that aligns to 64. */
static const struct {
    const char *names;
    const char *options;
} compilers[] = {
    {"^(.+-)?(cc|c\\+\\+|gcc|g\\+\\+|clang|clang\\+\\+|gfortran)(-[\\d.]+)?$",
     "-falign-functions=128"},
    {"^rustc$", "-Cllvm-args=-align-all-functions=7"},
};

/* It takes its own folder off PATH, so that neither it nor ccache finds it again. */
static const char wrapper[] =
    "#!/bin/sh\n"
    "own=${0%/*}:\n"
    "case $PATH in *\"$own\"*) PATH=${PATH%%\"$own\"*}${PATH#*\"$own\"} ;; esac\n"
    "exec \"${0##*/}\" \"$@\" ";

/* One that is there stays as it is, or all that it has compiled would be out of date. */
static bool add_wrapper(const RkFolder *home, const char *compiler, const char *options,
                        GError **error)
{
    g_autofree char *name = g_build_filename(WRAPPERS, compiler, NULL);
    g_autofree char *path = rk_folder_path(home, name);
    g_autofree char *wanted = g_strconcat(wrapper, options, "\n", NULL);
    g_autofree char *text = NULL;
    if (g_file_test(path, G_FILE_TEST_IS_EXECUTABLE) &&
        g_file_get_contents(path, &text, NULL, NULL) && g_str_equal(text, wanted))
        return true;
    return rk_folder_write_script(home, name, wanted, error);
}

static bool wrap_compilers(const RkFolder *home, GError **error)
{
    const char *search_path = g_getenv("PATH");
    g_auto(GStrv) folders = g_strsplit(search_path ? search_path : "", ":", -1);
    for (size_t kind = 0; kind < G_N_ELEMENTS(compilers); kind++) {
        g_autoptr(GRegex) regex = g_regex_new(compilers[kind].names, G_REGEX_RAW, 0, NULL);
        for (char **folder = folders; *folder; folder++) {
            g_autoptr(GPtrArray) names = rk_folder_list(*folder);
            for (guint i = 0; i < names->len; i++)
                if (g_regex_match(regex, names->pdata[i], 0, NULL) &&
                    !add_wrapper(home, names->pdata[i], compilers[kind].options, error))
                    return false;
        }
    }
    return true;
}

bool rk_aligned_build(const RkWorkspace *side, const char *command, bool is_fresh,
                      RkWorkspace **aligned, GError **error)
{
    const RkCheckout *own = side->checkout;
    /* As long as the side's name, or a program that holds its path would move for that alone. */
    g_autofree char *name = g_path_get_basename(own->home->path);
    name[strlen(name) - 1] = '2';
    RkCheckout *checkout =
        rk_checkout_open(own->slot, name, side->repository->root, own->sources, error);
    if (!checkout)
        return false;
    *aligned = rk_workspace_new(side->suite, side->repository, side->current, checkout);
    (*aligned)->wrappers = rk_folder_path(checkout->home, WRAPPERS);
    RkBuildReport report = {0};
    bool is_built = wrap_compilers(checkout->home, error) && rk_checkout_update(checkout, error) &&
                    rk_build_checkout(*aligned, command, is_fresh, &report, error) &&
                    !report.outcome.failure;
    rk_build_report_clear(&report);
    return is_built;
}
