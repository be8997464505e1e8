#include "record/heap/preload/engine.h"

#include "agents/heap/protocol/environment.h"
#include "agents/heap/protocol/preload_check.h"
#include "record/heap/preload/watcher.h"

#include <sys/resource.h>
#include <unistd.h>

typedef struct {
    RkHeapSession *session;
    RkChild *child;
    bool is_preloaded; /* The command itself loads the agent. */
} State;

static RkChild *create_child(State *state, char *const *argv, GError **error)
{
    const RkHeapSession *session = state->session;
    RkPreloadStatus preload = rk_preload_check_command(argv[0]);
    state->is_preloaded = preload == RK_PRELOAD_WORKS;
    rk_unseen_programs_count(session->shared->unseen, argv[0], preload, 1);
    if (!rk_preload_is_harmless(preload))
        return rk_child_new(argv, environ, error);
    const char *agent = session->agent_path;
    g_autofree char **room = g_new(char *, rk_environment_size_with_agent(environ, agent));
    return rk_child_new(argv, rk_environment_add_agent(room, environ, agent), error);
}

static bool prepare(RkHeapRun *run, GError **error)
{
    State *state = g_new0(State, 1);
    run->engine_state = state;
    state->session = rk_heap_session_open(run->options, error);
    if (!state->session)
        return false;
    state->child = create_child(state, run->options->argv, error);
    if (!state->child)
        return false;
    run->pid = rk_child_pid(state->child);
    return true;
}

static bool follow(RkHeapRun *run, RkSignals *signals, GError **error)
{
    State *state = run->engine_state;
    if (!rk_child_release(state->child, error))
        return false;
    RkHeapWatcher *watcher = rk_heap_watcher_start(run, state->session);
    struct rusage usage = {0};
    rk_signals_wait_for_end(signals, &usage);
    rk_heap_watcher_finish(watcher);
    RkHeapProcess *first = run->processes->len ? run->processes->pdata[0] : NULL;
    if (first && run->misses_commands_allocator && state->is_preloaded)
        first->own_allocator = RK_OWN_MALLOC;
    run->highest_resident = usage.ru_maxrss * 1024;
    g_clear_pointer(&state->session, rk_heap_session_close);
    return true;
}

static bool record(RkHeapRun *run, GError **error)
{
    const State *state = run->engine_state;
    return rk_heap_engine_run_natively(run, state->child, follow, error);
}

static void clear(RkHeapRun *run)
{
    State *state = run->engine_state;
    g_clear_pointer(&state->child, rk_child_free);
    g_clear_pointer(&state->session, rk_heap_session_close);
    g_free(state);
}

const RkHeapEngine rk_heap_preload_engine = {
    .prepare = prepare,
    .record = record,
    .clear = clear,
    .measures_resident_size = true,
};
