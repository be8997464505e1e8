/* Names are arbitrary bytes. These make them harmless text in each place that they are shown.
 *
 * A byte that cannot stand for itself becomes \xNN, and so does a backslash in front of an x, which
 * keeps distinct names distinct. The caller frees each result, unless it is made in place. */
#pragma once

/** Valid UTF-8 that may hold control characters: for JSON, which escapes those itself. */
char *rk_escape_utf8(const char *name);

/** Valid UTF-8 on one line, with nothing that a terminal would act on. */
char *rk_escape_terminal(const char *name);

/** As for a terminal, and no spreadsheet takes it for a formula, nor a reader its outer spaces for
 * padding. CSV quoting comes on top. */
char *rk_escape_cell(const char *name);

/** As for a terminal, and neither Markdown, HTML nor a table finds syntax in it. */
char *rk_escape_markdown(const char *name);

/** Turns each \xNN back into its byte, in place, and returns `text`. */
char *rk_unescape_bytes(char *text);

typedef char *(*RkEscape)(const char *name);

/** The name that `escape_again` turns into `text`. Text that it cannot have written, such as
 * another tool's name with a \x41 in it, stays as it is. */
char *rk_unescape(const char *text, RkEscape escape_again);

/** Undoes rk_escape_cell() in the same way. */
char *rk_unescape_cell(const char *text);
