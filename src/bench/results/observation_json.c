#include "bench/results/observation_json.h"

#include "base/escape.h"

#include <inttypes.h>
#include <sys/wait.h>

static const char *const roles[RK_ROLES] = {
    [RK_ROLE_PROGRAM] = "programs", [RK_ROLE_INSTALLED] = "installed", [RK_ROLE_CODE] = "code",
    [RK_ROLE_DATA] = "data",        [RK_ROLE_FOLDER] = "listed",       [RK_ROLE_OUTPUT] = "written",
};

json_t *rk_result_json_text(const char *text)
{
    g_autofree char *valid = text ? rk_escape_utf8(text) : NULL;
    return valid ? json_string(valid) : NULL;
}

char *rk_result_text_of(const json_t *value)
{
    return json_is_string(value) ? rk_unescape(json_string_value(value), rk_escape_utf8) : NULL;
}

static json_t *json_digest(uint64_t digest)
{
    return digest ? json_sprintf("%016" PRIx64, digest) : json_null();
}

static uint64_t digest_of(const json_t *value)
{
    return json_is_string(value) ? g_ascii_strtoull(json_string_value(value), NULL, 16) : 0;
}

json_t *rk_observation_to_json(const RkObservation *observation)
{
    if (!observation->output)
        return NULL;
    json_t *exits = json_array();
    for (guint i = 0; i < observation->exits->len; i++) {
        const RkProcessExit *process_exit = &g_array_index(observation->exits, RkProcessExit, i);
        bool is_signal = WIFSIGNALED(process_exit->wait_status);
        json_array_append_new(exits, json_pack("{so si si}", "program",
                                               rk_result_json_text(process_exit->program),
                                               is_signal ? "signal" : "status",
                                               is_signal ? WTERMSIG(process_exit->wait_status)
                                                         : WEXITSTATUS(process_exit->wait_status),
                                               "count", process_exit->count));
    }
    json_t *object = json_pack("{so sb so so*}", "output", json_digest(observation->output),
                               "output_repeats", observation->is_output_stable, "endings", exits,
                               "newer_source", rk_result_json_text(observation->newer_source));
    for (RkFileRole role = 0; role < RK_ROLES; role++)
        json_object_set_new(object, roles[role], json_object());
    for (guint i = 0; i < observation->files->len; i++) {
        const RkObservedFile *file = &g_array_index(observation->files, RkObservedFile, i);
        g_autofree char *path = rk_escape_utf8(file->path);
        json_object_set_new(json_object_get(object, roles[file->role]), path,
                            json_digest(file->digest));
    }
    return object;
}

void rk_observation_from_json(RkObservation *observation, const json_t *object)
{
    observation->output = digest_of(json_object_get(object, "output"));
    observation->is_output_stable = json_is_true(json_object_get(object, "output_repeats"));
    observation->newer_source = rk_result_text_of(json_object_get(object, "newer_source"));
    const json_t *exits = json_object_get(object, "endings");
    for (size_t i = 0; i < json_array_size(exits); i++) {
        const json_t *entry = json_array_get(exits, i);
        RkProcessExit process_exit = {
            .program = rk_result_text_of(json_object_get(entry, "program")),
            .wait_status =
                W_EXITCODE((int)(json_integer_value(json_object_get(entry, "status")) & 0xff),
                           (int)(json_integer_value(json_object_get(entry, "signal")) & 0x7f)),
            .count = (unsigned)json_integer_value(json_object_get(entry, "count"))};
        if (process_exit.program)
            g_array_append_val(observation->exits, process_exit);
    }
    for (RkFileRole role = 0; role < RK_ROLES; role++) {
        const char *path;
        json_t *digest;
        json_object_foreach(json_object_get(object, roles[role]), path, digest)
        {
            RkObservedFile file = {.path = rk_unescape(path, rk_escape_utf8),
                                   .role = role,
                                   .digest = digest_of(digest)};
            g_array_append_val(observation->files, file);
        }
    }
}

static json_t *json_changed_files(const GArray *files)
{
    json_t *object = json_object();
    for (guint i = 0; files && i < files->len; i++) {
        const RkChangedFile *file = &g_array_index(files, RkChangedFile, i);
        g_autofree char *name = rk_escape_utf8(file->name);
        json_object_set_new(object, name, json_digest(file->digest));
    }
    return object;
}

static void add_changed_files(RkResultOrigin *origin, json_t *object)
{
    const char *key;
    json_t *digest;
    json_object_foreach(object, key, digest)
    {
        g_autofree char *name = rk_unescape(key, rk_escape_utf8);
        rk_origin_add_changed_file(origin, name, digest_of(digest));
    }
}

static json_t *json_trailers(const GArray *trailers)
{
    json_t *array = trailers ? json_array() : NULL;
    for (guint i = 0; trailers && i < trailers->len; i++) {
        const RkTrailer *trailer = &g_array_index(trailers, RkTrailer, i);
        json_array_append_new(array,
                              json_pack("{so so}", "commit", rk_result_json_text(trailer->commit),
                                        "names", rk_result_json_text(trailer->values)));
    }
    return array;
}

static void add_trailers(RkResultOrigin *origin, const json_t *array)
{
    for (size_t i = 0; i < json_array_size(array); i++) {
        const json_t *entry = json_array_get(array, i);
        g_autofree char *commit = rk_result_text_of(json_object_get(entry, "commit"));
        g_autofree char *values = rk_result_text_of(json_object_get(entry, "names"));
        if (commit && values)
            rk_origin_add_trailer(origin, commit, values);
    }
}

json_t *rk_origin_to_json(const RkResultOrigin *origin)
{
    return json_pack(
        "{so* so* so* so* so* so* so* sb so* so so* so* so* so*}", "commit",
        rk_result_json_text(origin->commit), "sources", rk_result_json_text(origin->sources),
        "reason", rk_result_json_text(origin->reason), "date", rk_result_json_text(origin->date),
        "build", rk_result_json_text(origin->build), "compiler",
        rk_result_json_text(origin->compiler), "machine", rk_result_json_text(origin->machine),
        "shard", origin->is_shard, "root", rk_result_json_text(origin->root), "changed_files",
        json_changed_files(origin->changed_files), "accepted", json_trailers(origin->trailers),
        "shallow", origin->is_range_cut ? json_true() : NULL, "architecture",
        rk_result_json_text(origin->architecture), "cannot_count",
        origin->cannot_count ? json_true() : NULL);
}

RkResultOrigin rk_origin_from_json(const json_t *object)
{
    RkResultOrigin origin = {.root = rk_result_text_of(json_object_get(object, "root")),
                             .commit = rk_result_text_of(json_object_get(object, "commit")),
                             .sources = rk_result_text_of(json_object_get(object, "sources")),
                             .reason = rk_result_text_of(json_object_get(object, "reason")),
                             .date = rk_result_text_of(json_object_get(object, "date")),
                             .build = rk_result_text_of(json_object_get(object, "build")),
                             .compiler = rk_result_text_of(json_object_get(object, "compiler")),
                             .machine = rk_result_text_of(json_object_get(object, "machine")),
                             .architecture =
                                 rk_result_text_of(json_object_get(object, "architecture")),
                             .cannot_count = json_is_true(json_object_get(object, "cannot_count")),
                             .is_shard = json_is_true(json_object_get(object, "shard")),
                             .is_range_cut = json_is_true(json_object_get(object, "shallow"))};
    if (!origin.architecture)
        origin.architecture = g_strdup(RK_FIRST_ARCHITECTURE);
    add_trailers(&origin, json_object_get(object, "accepted"));
    add_changed_files(&origin, json_object_get(object, "changed_files"));
    return origin;
}
