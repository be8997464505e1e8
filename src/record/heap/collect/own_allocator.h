/* Finding out from a program's file that preloading would miss its allocator. */
#pragma once

#include <stdbool.h>

/** Whether a command has an allocator that only the translator can see. */
bool rk_command_has_own_allocator(const char *command);
