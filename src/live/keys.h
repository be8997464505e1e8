/* What each key does to the board. */
#pragma once

#include "live/board.h"

typedef enum {
    RK_ACTION_NONE,
    RK_ACTION_SAVE,
    RK_ACTION_QUIT,
} RkAction;

/** `key` is a byte or one of ncurses's codes. The board needs a refresh afterwards. */
RkAction rk_press(RkBoard *board, int key);

/** Pairs of a key and its meaning, up to a NULL. */
extern const char *const rk_key_help[][2];
