#include "bench/workspace/git.h"

#include "bench/interrupts.h"

#include <stdlib.h>
#include <string.h>

GStrv rk_environment_without_repository(void)
{
    GStrv environment = g_get_environ();
    for (const char *const *name = RK_WORDS("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE",
                                            "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX");
         *name; name++)
        environment = g_environ_unsetenv(environment, *name);
    return environment;
}

static void prepare_child(G_GNUC_UNUSED void *data)
{
    rk_interrupts_release();
}

char *rk_git(const char *folder, const char *index, const char *const *words, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "git", "--no-optional-locks", "-c", "core.splitIndex=false",
                            "-c", "core.fsmonitor=false", "-c", "core.sparseCheckout=false", "-c",
                            "core.hooksPath=/dev/null", "-c", "core.quotePath=true", NULL);
    g_strv_builder_addv(builder, (const char **)words);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    g_auto(GStrv) environment = rk_environment_without_repository();
    if (index)
        environment = g_environ_setenv(environment, "GIT_INDEX_FILE", index, TRUE);
    g_autofree char *output = NULL;
    g_autofree char *complaint = NULL;
    int status;
    if (!g_spawn_sync(folder, argv, environment, G_SPAWN_SEARCH_PATH, prepare_child, NULL, &output,
                      &complaint, &status, error) ||
        !rk_check_interrupts(error))
        return NULL;
    if (status != 0) {
        g_set_error(error, RK_ERROR, RK_ERROR_SYSTEM, "git %s failed: %s", words[0],
                    g_strdelimit(g_strstrip(complaint), "\n", ' '));
        return NULL;
    }
    if (g_str_has_suffix(output, "\n"))
        output[strlen(output) - 1] = '\0';
    return g_steal_pointer(&output);
}

GStrv rk_git_lines(const char *folder, const char *index, const char *const *words, GError **error)
{
    g_autofree char *output = rk_git(folder, index, words, error);
    return output ? g_strsplit(output, "\n", -1) : NULL;
}

static char *alias_of(const char *root)
{
    g_autofree char *folder = g_get_current_dir();
    for (char *slash; (slash = strrchr(folder, '/')); *slash = '\0') {
        g_autofree char *real = realpath(folder, NULL);
        if (g_strcmp0(real, root) == 0)
            return g_str_equal(folder, root) ? NULL : g_steal_pointer(&folder);
    }
    return NULL;
}

bool rk_repository_find(RkRepository *repository, GError **error)
{
    if ((repository->root = rk_git(NULL, NULL, RK_WORDS("rev-parse", "--show-toplevel"), error)) &&
        (repository->git_folder = rk_git(NULL, NULL, RK_WORDS("rev-parse", "--git-dir"), error))) {
        repository->alias = alias_of(repository->root);
        return true;
    }
    g_prefix_error(error, "`reckon check` works in a git repository; elsewhere, use `reckon bench` "
                          "and `reckon gate`. ");
    return false;
}

void rk_repository_clear(RkRepository *repository)
{
    g_free(repository->root);
    g_free(repository->alias);
    g_free(repository->git_folder);
}

char *rk_git_commit_id(const char *root, const char *revision)
{
    g_autofree char *object =
        rk_git(root, NULL, RK_WORDS("rev-parse", "--verify", "--end-of-options", revision), NULL);
    g_autofree char *commit = object ? g_strconcat(object, "^{commit}", NULL) : NULL;
    return commit && *commit != '^'
               ? rk_git(root, NULL, RK_WORDS("rev-parse", "--verify", commit), NULL)
               : NULL;
}

char *rk_repository_resolve(const RkRepository *repository, const char *revision, GError **error)
{
    char *commit = rk_git_commit_id(repository->root, revision);
    if (!commit)
        g_set_error(error, RK_ERROR, RK_ERROR_USAGE,
                    "there is no baseline: '%s' names no commit in %s; a shallow clone may need "
                    "`git fetch` first",
                    revision, repository->root);
    return commit;
}
