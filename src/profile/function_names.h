/* Functions as users name them in options. */
#pragma once

#include <stdbool.h>

/** `wanted` may leave out parameters and template arguments, and may hold the wildcards * and ?. */
bool rk_is_name_of(const char *wanted, const char *function);
