/* Where a view goes, and what it may look like there. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

typedef enum {
    RK_FORMAT_TEXT,
    RK_FORMAT_JSON,
    RK_FORMAT_CSV,
    RK_FORMAT_MARKDOWN,
    RK_FORMAT_JUNIT, /* Only for verdicts. */
} RkViewFormat;

typedef struct {
    FILE *out;
    RkViewFormat format;
    size_t width;    /* In terminal cells. */
    bool is_elastic; /* A file or pipe: nothing is wrapped, and no column is left out. */
    bool has_colour;
    bool has_unicode;
} RkPage;

/** Looks at the terminal, the locale, COLUMNS and NO_COLOR. */
RkPage rk_page(FILE *out, RkViewFormat format);

typedef enum {
    RK_INK_PLAIN,
    RK_INK_STRONG,
    RK_INK_FAINT,
    RK_INK_BAR,
    RK_INK_WARNING,
} RkInk;

/** Writes text that is safe already. */
void rk_page_put(const RkPage *page, RkInk ink, const char *text);

/** Writes any text as one paragraph after a label, escaped, and wrapped on a terminal. */
void rk_page_paragraph(const RkPage *page, RkInk ink, const char *label, const char *text);

/** A blank line in text. A paragraph in Markdown brings its own. */
void rk_page_gap(const RkPage *page);

const char *rk_page_ellipsis(const RkPage *page);

/** A bar that fills this share of `width` cells. The caller frees it. */
char *rk_page_bar(const RkPage *page, double fraction, int width);

/** The cells that valid UTF-8 takes. */
size_t rk_text_width(const char *text);
