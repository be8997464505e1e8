/* Text input, a line at a time. Memory follows the longest line, not the input. */
#pragma once

#include "base/input.h"

enum {
    RK_MAX_LINE_SIZE = 16 << 20
};

typedef struct {
    uint64_t number;      /* Of the line last returned, from 1. */
    bool is_unterminated; /* That line ends the input without a newline, as a cut one would. */
    bool is_at_end;       /* A call has found no further line. */
    RkInput *input;
    GByteArray *buffer;
    size_t consumed;
} RkLines;

/** `input` must outlive the result. */
RkLines rk_lines(RkInput *input);
void rk_lines_clear(RkLines *lines);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RkLines, rk_lines_clear)

/** Sets `*line` to the next line, or to NULL at the end. It has no LF or CRLF and no byte-order
 * mark, and is the caller's to change until the next call. A NUL byte or an overlong line is an
 * error. */
bool rk_lines_next(RkLines *lines, char **line, GError **error);

/** Fails for text that lines cannot be read from, and says how to convert it. */
bool rk_check_text_encoding(const RkInput *input, GError **error);

/** For probes: the first line in `text` that starts with `key` in any letter case, perhaps after
 * blanks; or NULL. */
const char *rk_find_line(const char *text, size_t size, const char *key);

/** For probes: the lines of `head` without trailing blanks, or none if it is not text or its
 * lines end in CR alone. The last one may be cut short. */
char **rk_head_lines(const uint8_t *head, size_t size);

/** The same for a line of a header, which has at most a short title above it . Scripts
 * have such lines too. */
const char *rk_find_header_line(const char *text, size_t size, const char *key);

/** Like rk_fail(), for malformed text. */
#define rk_fail_at_line(error, number, format, ...)                                              \
    rk_fail(error, RK_ERROR_MALFORMED, "line %" G_GUINT64_FORMAT ": " format, (guint64)(number), \
            ##__VA_ARGS__)
