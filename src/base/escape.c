#include "base/escape.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

static bool is_control(gunichar character)
{
    GUnicodeType type = g_unichar_type(character);
    return type == G_UNICODE_CONTROL || type == G_UNICODE_FORMAT ||
           type == G_UNICODE_LINE_SEPARATOR || type == G_UNICODE_PARAGRAPH_SEPARATOR;
}

static char *escape(const char *name, bool allow_controls)
{
    GString *text = g_string_sized_new(strlen(name));
    while (*name) {
        gunichar character = g_utf8_get_char_validated(name, -1);
        if (g_unichar_validate(character) && (allow_controls || !is_control(character)) &&
            !(name[0] == '\\' && name[1] == 'x')) {
            g_string_append_unichar(text, character);
            name = g_utf8_next_char(name);
        } else {
            g_string_append_printf(text, "\\x%02X", (unsigned char)*name++);
        }
    }
    return g_string_free(text, FALSE);
}

char *rk_escape_utf8(const char *name)
{
    return escape(name, true);
}

char *rk_escape_terminal(const char *name)
{
    return escape(name, false);
}

char *rk_escape_cell(const char *name)
{
    g_autofree char *text = rk_escape_terminal(name);
    char first = text[strspn(text, " ")];
    return g_strconcat(first && strchr("=+-@'", first) ? "'" : "", text, NULL);
}

char *rk_escape_markdown(const char *name)
{
    g_autofree char *plain = rk_escape_terminal(name);
    GString *text = g_string_new(NULL);
    for (const char *at = plain; *at; at++) {
        bool is_inside_word = at > plain && g_ascii_isalnum(at[-1]) && g_ascii_isalnum(at[1]);
        if (*at == '<')
            g_string_append(text, "&lt;");
        else if (*at == '>')
            g_string_append(text, "&gt;");
        else if (*at == '&')
            g_string_append(text, "&amp;");
        else if (strchr("\\`*[]|~$#!@", *at) || (*at == '_' && !is_inside_word))
            g_string_append_printf(text, "\\%c", *at);
        else
            g_string_append_c(text, *at);
    }
    return g_string_free(text, FALSE);
}
