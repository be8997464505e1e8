/* A table for people, as text that fits the page or as Markdown. Cells hold raw names: the grid
 * shortens them, and then escapes them. */
#pragma once

#include "views/page.h"

#include <glib.h>

typedef enum {
    RK_CELL_NUMBER,
    RK_CELL_BAR,
    RK_CELL_FUNCTION,
    RK_CELL_PATH,
    RK_CELL_TEXT,
} RkCellKind;

typedef struct {
    const char *title;
    RkCellKind kind;
    /* On a narrow page, columns go in order of this, the highest first. 0 always stays. */
    unsigned drop_rank;
} RkGridColumn;

typedef struct RkGrid RkGrid;

/** `columns` must outlive the grid. A column whose cells are all empty is left out. */
RkGrid *rk_grid_new(const RkPage *page, const RkGridColumn *columns, size_t column_count);
void rk_grid_free(RkGrid *grid);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RkGrid, rk_grid_free)

/** Adds the next cell, row by row, and takes `text` over. NULL is empty. */
void rk_grid_add(RkGrid *grid, char *text);

/** The same between two decorations of our own, which are neither shortened nor escaped. */
void rk_grid_add_decorated(RkGrid *grid, const char *before, char *text, const char *after);

void rk_grid_add_percent(RkGrid *grid, double percent);
void rk_grid_add_bar(RkGrid *grid, double fraction);

void rk_grid_print(const RkGrid *grid);
