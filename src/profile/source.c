#include "profile/source.h"

#include "base/fd.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

/* A #line directive can name any file; none of this size is source. */
static const off_t max_source_size = 64 << 20;

uint16_t rk_source_hash_line(const char *line, size_t length)
{
    while (length && g_ascii_isspace(line[length - 1]))
        length--;
    for (; length && g_ascii_isspace(*line); length--)
        line++;
    return (uint16_t)XXH3_64bits(line, length);
}

/* A reproducible build's paths are relative to its source tree, which usually holds the module. */
static int open_source(const char *path, const char *module)
{
    if (g_path_is_absolute(path))
        return rk_open_regular(path);
    /* The tree of an installed module is not here, and a file of the same name would be another. */
    if (g_str_has_prefix(module, "/usr/lib") || g_str_has_prefix(module, "/usr/bin/") ||
        g_str_has_prefix(module, "/lib"))
        return -1;
    g_autofree char *folder = g_strdup(module);
    for (char *slash; (slash = strrchr(folder, '/'));) {
        *slash = '\0';
        g_autofree char *candidate = g_strconcat(folder, "/", path, NULL);
        int fd = rk_open_regular(candidate);
        if (fd >= 0)
            return fd;
    }
    return rk_open_regular(path);
}

static void hash_source(RkProfile *profile, const RkFrame *frame)
{
    const RkModule *module =
        rk_profile_module(profile, rk_profile_function(profile, frame->function)->module);
    rk_autofd int fd = open_source(rk_profile_string(profile, frame->file),
                                   rk_profile_string(profile, module->path));
    struct stat status;
    /* Files under /proc claim to be empty, and some never end. */
    if (fd < 0 || fstat(fd, &status) != 0 || !status.st_size || status.st_size > max_source_size)
        return;
    FILE *file = fdopen(rk_steal_fd(&fd), "r");
    if (!file)
        return;
    RkSource source = {.path = frame->file};
    char *line = NULL;
    size_t capacity = 0;
    for (ssize_t length; (length = getline(&line, &capacity, file)) >= 0; source.line_count++) {
        uint16_t hash = rk_source_hash_line(line, (size_t)length);
        g_array_append_val(profile->line_hashes, hash);
    }
    g_array_append_val(profile->sources, source);
    free(line);
    fclose(file);
}

void rk_profile_hash_sources(RkProfile *profile)
{
    g_autofree bool *is_hashed = g_new0(bool, profile->strings.texts->len);
    for (uint32_t id = 1; id < profile->frames.count; id++) {
        const RkFrame *frame = rk_profile_frame(profile, id);
        if (frame->file && !is_hashed[frame->file])
            hash_source(profile, frame);
        is_hashed[frame->file] = true;
    }
}
