/* The user's repository, and the commit that a check compares with. Interrupts must be held. */
#pragma once

#include "base/error.h"

/** The paths are absolute and without links. */
typedef struct {
    char *root;          /* Of the working tree. */
    char *git_folder;    /* This working tree's own. */
    char *common_folder; /* With the objects and refs of all its working trees. */
} RkRepository;

/** The one that `folder` is in; with NULL, the current folder. */
bool rk_repository_find(RkRepository *repository, const char *folder, GError **error);
void rk_repository_clear(RkRepository *repository);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RkRepository, rk_repository_clear)

/** The id of the commit that `revision` names. */
char *rk_repository_baseline(const RkRepository *repository, const char *revision, GError **error);
