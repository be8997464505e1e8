/* How a benchmark's command line is started. */
#pragma once

#include <glib.h>

/** The words of a command line; or, where it needs a shell, the words that have one run it. */
GStrv rk_command_words(const char *command);
