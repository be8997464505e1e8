#include "profile/function_names.h"

#include <glib.h>
#include <string.h>

bool rk_is_name_of(const char *wanted, const char *function)
{
    /* What may follow: parameters, template arguments, an ABI tag or the suffix of a clone. */
    size_t length = strlen(wanted);
    return (strncmp(function, wanted, length) == 0 && strchr("(<[. ", function[length])) ||
           g_pattern_match_simple(wanted, function);
}
