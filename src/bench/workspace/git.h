/* Running git, and finding the user's repository. Interrupts must be held. */
#pragma once

#include "base/error.h"

#define RK_WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

/** Runs git in `folder`, or with NULL here, and returns its output less the last newline. `index`
 * stands in for the repository's own, and may be NULL. No hook runs. */
char *rk_git(const char *folder, const char *index, const char *const *words, GError **error);
GStrv rk_git_lines(const char *folder, const char *index, const char *const *words, GError **error);

/** The id of the commit that `revision` names, or NULL. */
char *rk_git_commit_id(const char *root, const char *revision);

/** This process's environment, less what ties git to one repository, as it does in a hook. */
GStrv rk_environment_without_repository(void);

typedef struct {
    char *root;  /* Of the working tree. */
    char *alias; /* The same by the links through which the user came, or NULL. */
    char *git_folder;
} RkRepository;

/** The one that the current folder is in. */
bool rk_repository_find(RkRepository *repository, GError **error);
void rk_repository_clear(RkRepository *repository);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RkRepository, rk_repository_clear)

/** As rk_git_commit_id(), with a message for the user. */
char *rk_repository_resolve(const RkRepository *repository, const char *revision, GError **error);
