/* What the live view shows, and what the user has chosen. It knows nothing of terminals. */
#pragma once

#include "live/watch.h"

typedef struct {
    /* The same from one update to the next, so that the selection follows its row. */
    char *key;
    char *name;
    char *detail;
    uint32_t tid;
    int64_t samples;
} RkBoardRow;

typedef enum {
    RK_ROWS_FUNCTIONS,
    RK_ROWS_LINES,
    RK_ROWS_THREADS,
} RkRowKind;

typedef struct {
    char *title;
    RkRowKind kind;
    GArray *rows; /* RkBoardRow */
    guint cursor;
    bool follows_key; /* Until the user has moved, the cursor stays on the top row. */
    guint first_shown;
    guint height; /* As last drawn. */
} RkPanel;

typedef enum {
    RK_PAGE_RANKINGS,
    RK_PAGE_FUNCTION,
    RK_PAGE_THREADS,
    RK_PAGE_HELP,
} RkBoardPage;

typedef struct {
    RkWatch *watch;
    RkBoardPage page;
    RkPanel pages[RK_PAGE_HELP + 1][2]; /* A panel without a title is not there. */
    unsigned focus;
    bool is_recent;

    bool is_typing;
    uint32_t levels;
    uint32_t most_levels; /* The step before all. */
    uint32_t tid;         /* 0 for all. */
    GString *search;
    char *function_key;
    char *function_name;
    char *message; /* Until the next key. */
    /* Of what is shown. */
    int64_t samples;
    int64_t cpu_ns;
} RkBoard;

RkBoard rk_board(RkWatch *watch, uint32_t levels);
void rk_board_clear(RkBoard *board);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RkBoard, rk_board_clear)

/** Fills the panels of the page anew. */
void rk_board_refresh(RkBoard *board);

/** NULL for an empty panel. */
const RkBoardRow *rk_panel_selection(const RkPanel *panel);
