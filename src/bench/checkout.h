/* Copies of a git repository's files, made without writing to it. Interrupts must be held. */
#pragma once

#include "base/error.h"

typedef struct {
    char *root;  /* Of the working tree. */
    char *alias; /* The same by the links through which the user came, or NULL. */
    char *git_folder;
} RkRepository;

/** The one that the current folder is in. */
bool rk_repository_find(RkRepository *repository, GError **error);
void rk_repository_clear(RkRepository *repository);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RkRepository, rk_repository_clear)

/** The id of the commit that `revision` names. */
char *rk_repository_resolve(const RkRepository *repository, const char *revision, GError **error);

/** Makes `folder` a checkout of the commit, with those submodules that the working tree has. */
bool rk_check_out_commit(const char *root, const char *commit, const char *folder, GError **error);

/** Makes `folder` a copy of the working tree, less what git ignores and what a build has made.
 * Files that differ from the commit `baseline`, which may be NULL, are newer than the rest. */
bool rk_check_out_working_tree(const char *root, const char *baseline, const char *folder,
                               GError **error);

/** This process's environment, less what ties git to one repository, as it does in a hook. */
GStrv rk_environment_without_repository(void);
