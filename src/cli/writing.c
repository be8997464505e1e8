#include "cli/writing.h"

#include "base/output.h"

#include <stdio.h>
#include <unistd.h>

bool rk_check_output(const char *path, const RkFormat *format, GError **error)
{
    if (!path)
        return rk_fail(error, RK_ERROR_USAGE, "-o FILE is needed; - is standard output");
    if (!g_str_equal(path, "-"))
        return rk_output_check(path, error);
    return !format->is_binary || !isatty(STDOUT_FILENO) ||
           rk_fail(error, RK_ERROR_USAGE,
                   "the %s format is not for a terminal; name a file after -o", format->name);
}

bool rk_write_profile(const char *path, const RkFormat *format, const RkProfile *profile,
                      const RkWriteOptions *options, GError **error)
{
    g_autoptr(GBytes) content = format->write(profile, options, error);
    if (!content)
        return false;
    if (!g_str_equal(path, "-"))
        return rk_output_replace(path, content, error);
    if (g_bytes_get_size(content))
        fwrite(g_bytes_get_data(content, NULL), 1, g_bytes_get_size(content), stdout);
    return true;
}
