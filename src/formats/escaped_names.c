#include "formats/escaped_names.h"

#include <glib.h>

/* The byte that an escape at `text` stands for, or 0. */
static int escaped_byte(const char *text)
{
    if (text[0] != '\\' || text[1] != 'x' || !g_ascii_isxdigit(text[2]) ||
        !g_ascii_isxdigit(text[3]))
        return 0;
    return g_ascii_xdigit_value(text[2]) * 16 + g_ascii_xdigit_value(text[3]);
}

char *rk_unescape_name(char *text)
{
    char *end = text;
    for (const char *at = text; *at; end++) {
        int byte = escaped_byte(at);
        *end = byte ? (char)byte : *at;
        at += byte ? 4 : 1;
    }
    *end = '\0';
    return text;
}
