/* A workspace is where one side is built and run: the user's own folder, or a checkout. */
#pragma once

#include "base/paths.h"
#include "bench/suite/suite.h"
#include "bench/system/job.h"
#include "bench/workspace/build_graph.h"

typedef struct {
    const RkSuite *suite;
    RkPathMap path_map;
    /* The rest is NULL for the user's own folder. */
    RkCheckout *checkout;
    const RkRepository *repository;
    const RkSources *current;  /* The sources of the working tree. */
    RkBuildGraph *graph;       /* Set by a traced build. */
    GHashTable *sibling_links; /* The names beside the copy that are links to the user's folders. */
    GHashTable *tool_variables; /* The variables that are not redirected to the copy. */
    char *wrappers;             /* A folder that comes first in the PATH of its build, or NULL. */
} RkWorkspace;

/** `root` is the repository's, or any folder that holds the project. */
RkWorkspace *rk_workspace_in_place(const RkSuite *suite, const char *root);

/** Takes `checkout` over. */
RkWorkspace *rk_workspace_new(const RkSuite *suite, const RkRepository *repository,
                              const RkSources *current, RkCheckout *checkout);
void rk_workspace_free(RkWorkspace *workspace);

/** The absolute path, in this workspace, of a file that the benchmark names, or the suite if
 * `benchmark` is NULL. */
char *rk_workspace_path(const RkWorkspace *workspace, const RkBenchmark *benchmark,
                        const char *path);

/** The name of a path within this side, or NULL. For the user's own folder, every path has one. */
static inline const char *rk_workspace_name(const RkWorkspace *workspace, const char *path)
{
    return rk_path_below(workspace->path_map.top, path);
}

/** Whether a pattern of the suite's `key` matches a path, which may lie outside this side. */
bool rk_workspace_matches(const RkWorkspace *workspace, RkPatternKey key, const char *path);
