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

/* Readers of CSV take a space at the end for padding. */
static char *escape_last_space(const char *name)
{
    g_autofree char *text = rk_escape_terminal(name);
    if (!g_str_has_suffix(text, " "))
        return g_steal_pointer(&text);
    return g_strdup_printf("%.*s\\x20", (int)strlen(text) - 1, text);
}

char *rk_escape_cell(const char *name)
{
    g_autofree char *text = escape_last_space(name);
    return g_strconcat(*text && strchr(" =+-@'", *text) ? "'" : "", text, NULL);
}

char *rk_unescape(const char *text, RkEscape escape_again)
{
    g_autoptr(GString) name = g_string_new(NULL);
    for (const char *at = text; *at; at++) {
        if (at[0] == '\\' && at[1] == 'x' && g_ascii_isxdigit(at[2]) && g_ascii_isxdigit(at[3])) {
            g_string_append_c(
                name, (char)(g_ascii_xdigit_value(at[2]) * 16 + g_ascii_xdigit_value(at[3])));
            at += 3;
        } else {
            g_string_append_c(name, *at);
        }
    }
    g_autofree char *again = name->len < strlen(text) ? escape_again(name->str) : NULL;
    return g_strdup(g_strcmp0(again, text) == 0 ? name->str : text);
}

char *rk_unescape_cell(const char *text)
{
    bool is_guarded = text[0] == '\'' && text[1] && strchr(" =+-@'", text[1]);
    return rk_unescape(text + is_guarded, escape_last_space);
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
