#include "bench/workspace/repository.h"

#include "base/paths.h"
#include "bench/workspace/git.h"

#include <string.h>

static char *ask_path(const char *folder, const char *option, GError **error)
{
    g_autofree char *answer = rk_git(&(RkGit){folder}, RK_WORDS("rev-parse", option), error);
    if (!answer)
        return NULL;
    g_autofree char *start = g_canonicalize_filename(folder ? folder : ".", NULL);
    g_autofree char *path = g_build_filename(*answer == '/' ? "/" : start, answer, NULL);
    return rk_path_resolve(path, true);
}

bool rk_repository_find(RkRepository *repository, const char *folder, GError **error)
{
    repository->root = ask_path(folder, "--show-toplevel", error);
    if (repository->root)
        repository->git_folder = ask_path(repository->root, "--git-dir", error);
    if (repository->git_folder)
        repository->common_folder = ask_path(repository->root, "--git-common-dir", error);
    return repository->common_folder != NULL;
}

void rk_repository_clear(RkRepository *repository)
{
    g_free(repository->root);
    g_free(repository->git_folder);
    g_free(repository->common_folder);
}

char *rk_repository_baseline(const RkRepository *repository, const char *revision, GError **error)
{
    char *commit = rk_git_commit_id(&(RkGit){repository->root}, revision);
    if (!commit)
        g_set_error(error, RK_ERROR, RK_ERROR_USAGE,
                    "there is no baseline: '%s' names no commit in %s; a shallow clone may need "
                    "`git fetch` first",
                    revision, repository->root);
    return commit;
}
