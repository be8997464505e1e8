#include "base/lines.h"

#include <string.h>

enum {
    PIECE_SIZE = 1 << 16
};

static size_t byte_order_mark_size(const char *text, size_t size)
{
    return size >= 3 && memcmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
}

RkLines rk_lines(RkInput *input)
{
    return (RkLines){.input = input, .buffer = g_byte_array_sized_new(PIECE_SIZE)};
}

void rk_lines_clear(RkLines *lines)
{
    g_clear_pointer(&lines->buffer, g_byte_array_unref);
}

/* Reads until the buffer holds a whole line or too much of one, and gives its size without LF. */
static bool fill(RkLines *lines, size_t *size, GError **error)
{
    GByteArray *buffer = lines->buffer;
    for (*size = 0;;) {
        const uint8_t *start = buffer->data + lines->consumed;
        size_t held = buffer->len - lines->consumed;
        const uint8_t *end = memchr(start + *size, '\n', held - *size);
        *size = end ? (size_t)(end - start) : held;
        if (end || *size > RK_MAX_LINE_SIZE + strlen("\r"))
            return true;
        g_byte_array_remove_range(buffer, 0, (guint)lines->consumed);
        lines->consumed = 0;
        if (!rk_input_read(lines->input, buffer, PIECE_SIZE, error))
            return false;
        if (buffer->len == held) {
            if (held) {
                lines->is_unterminated = true;
                g_byte_array_append(buffer, (const uint8_t *)"\n", 1);
            }
            return true;
        }
    }
}

bool rk_lines_next(RkLines *lines, char **line, GError **error)
{
    *line = NULL;
    size_t size;
    if (!fill(lines, &size, error))
        return false;
    lines->is_at_end = !lines->buffer->len;
    if (lines->is_at_end)
        return true;
    char *text = (char *)lines->buffer->data + lines->consumed;
    lines->number++;
    lines->consumed += size + 1;
    size -= size && text[size - 1] == '\r';
    if (memchr(text, '\0', size))
        return rk_fail_at_line(error, lines->number,
                               "it holds a NUL byte, so the file is damaged or is not text");
    if (size > RK_MAX_LINE_SIZE)
        return rk_fail_at_line(error, lines->number, "it is longer than the limit of 16 MiB");
    text[size] = '\0';
    *line = text + (lines->number == 1 ? byte_order_mark_size(text, size) : 0);
    return true;
}

const char *rk_find_line(const char *text, size_t size, const char *key)
{
    const char *end = text + size;
    for (const char *at = text + byte_order_mark_size(text, size); at;
         at = memchr(at, '\n', (size_t)(end - at))) {
        while (at < end && g_ascii_isspace(*at))
            at++;
        if ((size_t)(end - at) >= strlen(key) && g_ascii_strncasecmp(at, key, strlen(key)) == 0)
            return at;
    }
    return NULL;
}

char **rk_head_lines(const uint8_t *head, size_t size)
{
    if (memchr(head, '\0', size) || (memchr(head, '\r', size) && !memchr(head, '\n', size)))
        return g_new0(char *, 1);
    size_t start = byte_order_mark_size((const char *)head, size);
    g_autofree char *text = g_strndup((const char *)head + start, size - start);
    char **lines = g_strsplit_set(text, "\n", -1);
    for (char **line = lines; *line; line++)
        g_strchomp(*line);
    return lines;
}

/* Blank, a comment, or "key: value". */
static bool fits_header(const char *line, const char *end)
{
    while (line < end && g_ascii_isspace(*line))
        line++;
    if (line == end || *line == '#')
        return true;
    while (line < end && (g_ascii_isalpha(*line) || *line == '_'))
        line++;
    return line < end && *line == ':';
}

const char *rk_find_header_line(const char *text, size_t size, const char *key)
{
    enum {
        LONGEST_TITLE = 4
    };
    const char *found = rk_find_line(text, size, key);
    if (!found)
        return NULL;

    unsigned title_length = 0;
    for (const char *end; (end = memchr(text, '\n', (size_t)(found - text))); text = end + 1)
        title_length += !fits_header(text, end);
    return title_length <= LONGEST_TITLE ? found : NULL;
}

bool rk_check_text_encoding(const RkInput *input, GError **error)
{
    size_t size;
    const uint8_t *head = rk_input_peek(input, &size);
    if (size >= 2 && (memcmp(head, "\xFF\xFE", 2) == 0 || memcmp(head, "\xFE\xFF", 2) == 0))
        return rk_fail(error, RK_ERROR_FORMAT,
                       "the text is in UTF-16; convert it with `iconv -f UTF-16 -t UTF-8`");
    if (size && memchr(head, '\r', size) && !memchr(head, '\n', size) && !memchr(head, '\0', size))
        return rk_fail(error, RK_ERROR_FORMAT,
                       "its lines end in CR alone; convert it with `tr '\\r' '\\n'`");
    return true;
}
