/* Reading back the names that a writer passed through base/escape.h. */
#pragma once

/** Turns each \xNN back into its byte, in place, and returns `text`. */
char *rk_unescape_name(char *text);
