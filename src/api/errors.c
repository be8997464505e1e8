#include "api/errors.h"

#include "base/escape.h"

#include <errno.h>
#include <reckon/reckon.h>
#include <string.h>

/* Not allocated, so that nothing is left to free when a thread ends or the library is unloaded. */
static _Thread_local char last_error[1024];

const char *reckon_version(void)
{
    return RK_VERSION;
}

const char *reckon_last_error(void)
{
    return last_error;
}

int rk_api_fail(int code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *safe = rk_escape_terminal(text);
    const char *end;
    g_utf8_validate_len(safe, MIN(strlen(safe), sizeof last_error - 1), &end);
    g_strlcpy(last_error, safe, (size_t)(end - safe) + 1);
    return -code;
}

int rk_api_fail_with(const GError *error)
{
    static const int codes[] = {[RK_ERROR_USAGE] = EINVAL,     [RK_ERROR_SYSTEM] = EIO,
                                [RK_ERROR_FORMAT] = EBADMSG,   [RK_ERROR_MALFORMED] = EBADMSG,
                                [RK_ERROR_NOT_FOUND] = ENOENT, [RK_ERROR_NOT_RUNNABLE] = EACCES};
    return rk_api_fail(error->domain == RK_ERROR ? codes[error->code] : EINVAL, "%s",
                       error->message);
}

int rk_api_copy_sized(void *own, size_t size, const void *callers)
{
    memset(own, 0, size);
    size_t given = callers ? *(const size_t *)callers : 0;
    if (callers && given < sizeof given)
        return rk_api_fail(EINVAL, "the field `size` must be the sizeof its structure");
    if (callers)
        memcpy(own, callers, MIN(given, size));
    return 0;
}
