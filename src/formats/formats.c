#include "formats/formats.h"

#include "base/units.h"
#include "formats/reckon.h"

#include <sys/stat.h>

typedef struct {
    bool (*probe)(const uint8_t *head, size_t size);
    RkProfile *(*read)(RkInput *input, GError **error);
} RkFormat;

/* Probed in order, so the loosest syntax goes last. */
static const RkFormat formats[] = {
    {.probe = rk_reckon_probe, .read = rk_reckon_read},
};

static const RkFormat *detect(const RkInput *input, GError **error)
{
    size_t size;
    const uint8_t *head = rk_input_peek(input, &size);
    for (size_t i = 0; size && i < G_N_ELEMENTS(formats); i++)
        if (formats[i].probe(head, size))
            return &formats[i];
    g_set_error(
        error, RK_ERROR, RK_ERROR_FORMAT, "%s; record a profile with `reckon cpu -- COMMAND`",
        size ? "not a known profile format, or damaged in its first bytes" : "the file is empty");
    return NULL;
}

RkProfile *rk_profile_load(const char *path, GError **error)
{
    g_autoptr(RkInput) input = rk_input_open(path, error);
    const RkFormat *format = input ? detect(input, error) : NULL;
    g_autoptr(RkProfile) profile = format ? format->read(input, error) : NULL;
    if (!profile || !rk_profile_validate(profile, error)) {
        g_prefix_error(error, "%s: ", g_str_equal(path, "-") ? "standard input" : path);
        return NULL;
    }
    return g_steal_pointer(&profile);
}

static bool is_profile(const char *path)
{
    /* A damaged newest profile must give its error, not make way for an older one. */
    if (g_str_has_suffix(path, ".reckon"))
        return true;
    g_autoptr(RkInput) input = rk_input_open(path, NULL);
    return input && detect(input, NULL);
}

char *rk_profile_find_newest(GError **error)
{
    g_autoptr(GDir) folder = g_dir_open(".", 0, error);
    if (!folder)
        return NULL;
    char *newest = NULL;
    int64_t newest_ns = INT64_MIN;
    for (const char *name; (name = g_dir_read_name(folder));) {
        struct stat status;
        if (name[0] == '.' || g_str_equal(name, "-") || stat(name, &status) != 0 ||
            !S_ISREG(status.st_mode) || rk_timespec_ns(status.st_mtim) < newest_ns ||
            !is_profile(name))
            continue;
        g_free(newest);
        newest = g_strdup(name);
        newest_ns = rk_timespec_ns(status.st_mtim);
    }
    if (!newest)
        g_set_error(error, RK_ERROR, RK_ERROR_USAGE,
                    "no profile in this folder; name one, or record one with "
                    "`reckon cpu -- COMMAND`");
    return newest;
}
