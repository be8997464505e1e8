/* Functions as users name them in options. */
#pragma once

#include <stdbool.h>

/** `wanted` may leave out parameters, template arguments and anonymous namespaces, and may hold the
 * wildcards * and ?. */
bool rk_is_name_of(const char *wanted, const char *function);
