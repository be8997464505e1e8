#include "profile/source.h"

#include "base/fd.h"

#include <stdio.h>
#include <stdlib.h>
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

static void hash_source(RkProfile *profile, RkString path)
{
    rk_autofd int fd = rk_open_regular(rk_profile_string(profile, path));
    struct stat status;
    /* Files under /proc claim to be empty, and some never end. */
    if (fd < 0 || fstat(fd, &status) != 0 || !status.st_size || status.st_size > max_source_size)
        return;
    FILE *file = fdopen(rk_steal_fd(&fd), "r");
    if (!file)
        return;
    RkSource source = {.path = path};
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
        RkString file = rk_profile_frame(profile, id)->file;
        if (file && !is_hashed[file])
            hash_source(profile, file);
        is_hashed[file] = true;
    }
}
