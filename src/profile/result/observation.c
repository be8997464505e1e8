#include "profile/result/observation.h"

#include <signal.h>
#include <string.h>
#include <sys/wait.h>

enum {
    SIGNAL_BASE = 128,
    LONGEST_PROCESS_NAME = 15,
};

static void file_clear(void *data)
{
    g_free(((RkObservedFile *)data)->path);
}

static void ending_clear(void *data)
{
    g_free(((RkProcessExit *)data)->program);
}

RkObservation rk_observation(void)
{
    RkObservation observation = {.files = g_array_new(FALSE, FALSE, sizeof(RkObservedFile)),
                                 .exits = g_array_new(FALSE, FALSE, sizeof(RkProcessExit))};
    g_array_set_clear_func(observation.files, file_clear);
    g_array_set_clear_func(observation.exits, ending_clear);
    return observation;
}

void rk_observation_clear(RkObservation *observation)
{
    g_array_unref(observation->files);
    g_array_unref(observation->exits);
    g_free(observation->newer_source);
}

void rk_observation_copy_exits(RkObservation *to, const RkObservation *from)
{
    for (guint i = 0; i < from->exits->len; i++) {
        RkProcessExit process_exit = g_array_index(from->exits, RkProcessExit, i);
        process_exit.program = g_strdup(process_exit.program);
        g_array_append_val(to->exits, process_exit);
    }
}

void rk_observation_copy(RkObservation *to, const RkObservation *from)
{
    for (guint i = 0; i < from->files->len; i++) {
        RkObservedFile file = g_array_index(from->files, RkObservedFile, i);
        file.path = g_strdup(file.path);
        g_array_append_val(to->files, file);
    }
    rk_observation_copy_exits(to, from);
    to->output = from->output;
    to->newer_source = g_strdup(from->newer_source);
    to->is_output_stable = from->is_output_stable;
}

unsigned rk_observation_count_exits(const RkObservation *observation, const RkProcessExit *like)
{
    for (guint i = 0; i < observation->exits->len; i++) {
        const RkProcessExit *process_exit = &g_array_index(observation->exits, RkProcessExit, i);
        if (process_exit->wait_status == like->wait_status &&
            g_str_equal(process_exit->program, like->program))
            return process_exit->count;
    }
    return 0;
}

bool rk_observation_has_process(const RkObservation *observation, const char *name)
{
    for (guint i = 0; i < observation->files->len; i++) {
        const RkObservedFile *file = &g_array_index(observation->files, RkObservedFile, i);
        if (file->role == RK_ROLE_PROGRAM &&
            strncmp(basename(file->path), name, LONGEST_PROCESS_NAME) == 0)
            return true;
    }
    return false;
}

char *rk_describe_exit(int wait_status)
{
    if (WIFSIGNALED(wait_status))
        return g_strdup_printf("was killed by signal %d (%s)", WTERMSIG(wait_status),
                               strsignal(WTERMSIG(wait_status)));
    /* Recorders and shells pass a signal on in this way. */
    int status = WEXITSTATUS(wait_status);
    int number = status - SIGNAL_BASE;
    if (number > 0 && number < SIGRTMIN)
        return g_strdup_printf("ended with status %d, as after signal %d (%s)", status, number,
                               strsignal(number));
    return g_strdup_printf("ended with status %d", status);
}

RkResultOrigin rk_origin_copy(const RkResultOrigin *origin)
{
    return (RkResultOrigin){.root = g_strdup(origin->root),
                            .changed_files =
                                origin->changed_files ? g_array_ref(origin->changed_files) : NULL,
                            .commit = g_strdup(origin->commit),
                            .sources = g_strdup(origin->sources),
                            .reason = g_strdup(origin->reason),
                            .date = g_strdup(origin->date),
                            .build = g_strdup(origin->build),
                            .compiler = g_strdup(origin->compiler),
                            .machine = g_strdup(origin->machine),
                            .architecture = g_strdup(origin->architecture),
                            .cannot_count = origin->cannot_count,
                            .is_shard = origin->is_shard,
                            .trailers = origin->trailers ? g_array_ref(origin->trailers) : NULL,
                            .is_range_cut = origin->is_range_cut};
}

void rk_origin_clear(RkResultOrigin *origin)
{
    g_free(origin->root);
    g_clear_pointer(&origin->changed_files, g_array_unref);
    g_free(origin->commit);
    g_free(origin->sources);
    g_free(origin->reason);
    g_free(origin->date);
    g_free(origin->build);
    g_free(origin->compiler);
    g_free(origin->machine);
    g_free(origin->architecture);
    g_clear_pointer(&origin->trailers, g_array_unref);
}

static void trailer_clear(void *data)
{
    RkTrailer *trailer = data;
    g_free(trailer->commit);
    g_free(trailer->values);
}

void rk_origin_add_trailer(RkResultOrigin *origin, const char *commit, const char *values)
{
    if (!origin->trailers) {
        origin->trailers = g_array_new(FALSE, FALSE, sizeof(RkTrailer));
        g_array_set_clear_func(origin->trailers, trailer_clear);
    }
    RkTrailer trailer = {.commit = g_strdup(commit), .values = g_strdup(values)};
    g_array_append_val(origin->trailers, trailer);
}

static void changed_file_clear(void *data)
{
    g_free(((RkChangedFile *)data)->name);
}

void rk_origin_add_changed_file(RkResultOrigin *origin, const char *name, uint64_t digest)
{
    if (!origin->changed_files) {
        origin->changed_files = g_array_new(FALSE, FALSE, sizeof(RkChangedFile));
        g_array_set_clear_func(origin->changed_files, changed_file_clear);
    }
    g_array_append_vals(origin->changed_files,
                        (&(RkChangedFile){.name = g_strdup(name), .digest = digest}), 1);
}

const RkChangedFile *rk_origin_changed_file(const RkResultOrigin *origin, const char *name)
{
    for (guint i = 0; origin->changed_files && i < origin->changed_files->len; i++)
        if (g_str_equal(g_array_index(origin->changed_files, RkChangedFile, i).name, name))
            return &g_array_index(origin->changed_files, RkChangedFile, i);
    return NULL;
}
