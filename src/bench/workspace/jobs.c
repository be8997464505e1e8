#include "bench/workspace/jobs.h"

#include "bench/workspace/environment.h"

#include <string.h>

typedef struct {
    const RkWorkspace *workspace;
    RkTraceObserver inner;
    char *refusal;
} Guard;

/* A tool in an ignored folder, such as a Python virtual environment, may fill its caches there as
 * it would without reckon. */
static bool is_cache_of_tool(const RkWorkspace *workspace, const char *path)
{
    g_autofree char *folder = g_strdup(path);
    if (!rk_suite_matches(workspace->suite, RK_PATTERN_CACHES, folder))
        return false;
    while (rk_suite_matches(workspace->suite, RK_PATTERN_CACHES, folder) && rk_path_go_up(folder))
        continue;
    g_autofree char *name = rk_path_map_name(&workspace->path_map, folder);
    return name && !rk_checkout_has(workspace->checkout, name);
}

/* If this side must not change `path`, says for a message where that lies. Otherwise NULL. */
static const char *protected_owner(const RkWorkspace *workspace, const char *path)
{
    const RkRepository *repository = workspace->repository;
    const char *home = workspace->checkout->home->path;
    if (!path || rk_path_below(home, path))
        return NULL;
    if (rk_path_below(repository->root, path))
        return is_cache_of_tool(workspace, path) ? NULL : "your working tree";
    if (rk_path_below(repository->git_folder, path) ||
        rk_path_below(repository->common_folder, path))
        return "your repository";
    g_autofree char *place = g_path_get_dirname(home);
    return rk_path_below(place, path) ? "the other side's copy" : NULL;
}

/* When git is asked to store an object that it can borrow, it only updates that object's time. */
static bool only_dates_object(const RkWorkspace *workspace, const RkTraceEvent *event)
{
    const char *inner = rk_path_below(workspace->repository->common_folder, event->path);
    return event->kind == RK_TRACE_UPDATE && inner && strstr(inner, "objects/") &&
           g_str_equal(basename(event->process->program), "git");
}

static bool guard_event(void *data, const RkTraceEvent *event)
{
    Guard *guard = data;
    const char *paths[] = {event->path, event->source};
    for (size_t i = 0; rk_trace_is_write(event->kind) && i < G_N_ELEMENTS(paths); i++) {
        const char *owner = protected_owner(guard->workspace, paths[i]);
        if (owner && !only_dates_object(guard->workspace, event)) {
            guard->refusal = g_strdup_printf(
                "was stopped before %s could change %s, which is in %s; each side works in a copy, "
                "so name the file by a relative path%s",
                basename(event->process->program), paths[i], owner,
                strstr(paths[i], "__pycache__")
                    ? " or, for a package that is installed in place, set PYTHONPATH to its folder"
                    : "");
            return false;
        }
    }
    return guard->inner.on_event(guard->inner.data, event);
}

static void rename_for_user(const RkWorkspace *workspace, char **text)
{
    g_autofree char *own = *text;
    *text = rk_path_map_text_for_user(&workspace->path_map, own);
}

/* `variables` has NAME=VALUE, and may be NULL. */
static GStrv with_variables(GStrv environment, const char *const *variables, bool overwrites)
{
    for (; variables && *variables; variables++) {
        g_auto(GStrv) parts = g_strsplit(*variables, "=", 2);
        if (parts[0] && parts[1])
            environment = g_environ_setenv(environment, parts[0], parts[1], overwrites);
    }
    return environment;
}

static RkJob job_in_workspace(RkJob job, const RkBenchmark *benchmark, Guard *guard)
{
    GStrv environment = rk_workspace_environment(guard->workspace, benchmark);
    environment = with_variables(environment, (const char *const *)job.environment, true);
    job.environment = with_variables(environment, job.variables, false);
    job.folder =
        job.folder ? g_strdup(job.folder) : rk_workspace_path(guard->workspace, benchmark, ".");
    job.ends_daemons = benchmark != NULL;
    if (!job.observer.on_event)
        return job;
    /* LeakSanitizer needs ptrace itself, and fails the program without it. */
    const char *options = g_environ_getenv(job.environment, "LSAN_OPTIONS");
    g_autofree char *value = g_strconcat(options ? options : "", ":detect_leaks=0", NULL);
    job.environment = g_environ_setenv(job.environment, "LSAN_OPTIONS", value, TRUE);
    if (guard->workspace->checkout && !job.observer.on_stop)
        job.observer = (RkTraceObserver){.on_event = guard_event, .data = guard};
    return job;
}

bool rk_workspace_run_jobs(const RkWorkspace *const *workspaces, const RkBenchmark *benchmark,
                           const RkJob *jobs, RkJobOutcome *outcomes, size_t count, GError **error)
{
    Guard guards[RK_MAX_JOBS];
    RkJob own[RK_MAX_JOBS] = {0};
    for (size_t i = 0; i < count; i++) {
        guards[i] = (Guard){.workspace = workspaces[i], .inner = jobs[i].observer};
        own[i] = job_in_workspace(jobs[i], benchmark, &guards[i]);
    }
    bool is_done = rk_jobs_run(own, outcomes, count, error);
    for (size_t i = 0; i < count; i++) {
        g_strfreev(own[i].environment);
        g_free((char *)own[i].folder);
        if (guards[i].refusal) {
            g_free(outcomes[i].failure);
            outcomes[i].failure = guards[i].refusal;
        }
        rename_for_user(workspaces[i], &outcomes[i].failure);
        rename_for_user(workspaces[i], &outcomes[i].output);
    }
    return is_done;
}
