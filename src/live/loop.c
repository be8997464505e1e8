#include "live/loop.h"

#include "base/units.h"
#include "live/keys.h"

#include <curses.h>
#include <poll.h>

static const int64_t first_update_ns = 250 * RK_NS_PER_MS;
static const int64_t update_interval_ns = RK_NS_PER_S;
static const char waiting_message[] = "Waiting for debug information (DEBUGINFOD_URLS)";

static bool has_ended(const RkBoard *board)
{
    return reckon_profiler_has_ended(board->watch->profiler, NULL);
}

static int update(RkBoard *board)
{
    if (has_ended(board))
        return 0;
    int status = rk_watch_update(board->watch);
    /* The last seconds of a run are seldom what one wants to look at. */
    board->is_recent &= !has_ended(board) || rk_watch_is_frozen(board->watch);
    return status;
}

/* Returns false to quit. */
static bool take_keys(RkBoard *board, const RkLiveOptions *options)
{
    for (int key; (key = rk_screen_key()) != ERR;) {
        RkAction action = key == KEY_RESIZE ? RK_ACTION_NONE : rk_press(board, key);
        if (action == RK_ACTION_QUIT)
            return false;
        if (action == RK_ACTION_SAVE)
            board->message = options->save(options->data, board->watch->all);
        rk_board_refresh(board);
    }
    return true;
}

int rk_run_live(const RkScreen *screen, RkWatch *watch, const RkLiveOptions *options)
{
    g_auto(RkBoard) board = rk_board(watch, options->levels);
    int64_t end_ns = options->duration_ns ? rk_now_ns() + options->duration_ns : INT64_MAX;
    int64_t next_ns = rk_now_ns() + first_update_ns;
    int status = 0;
    /* The first update has most of the names to look up. */
    const char *servers = g_getenv("DEBUGINFOD_URLS");
    if (servers && *servers)
        board.message = g_strdup(waiting_message);
    rk_board_refresh(&board);
    while (!status && rk_now_ns() < end_ns && !(options->duration_ns && has_ended(&board))) {
        rk_screen_draw(screen, &board);
        struct pollfd fds[] = {{rk_screen_key_fd(screen), POLLIN}, {options->quit_fd, POLLIN}};
        struct timespec left = rk_ns_timespec(MAX(MIN(next_ns, end_ns) - rk_now_ns(), 0));
        ppoll(fds, G_N_ELEMENTS(fds), &left, NULL);
        if (fds[1].revents || fds[0].revents & (POLLHUP | POLLERR) || !take_keys(&board, options))
            break;
        if (rk_now_ns() < next_ns)
            continue;
        int64_t start_ns = rk_now_ns();
        status = update(&board);
        if (g_strcmp0(board.message, waiting_message) == 0)
            g_clear_pointer(&board.message, g_free);
        rk_board_refresh(&board);
        options->tick(options->data);
        /* However slow an update is, the keys get as long. */
        next_ns = MAX(start_ns + update_interval_ns, 2 * rk_now_ns() - start_ns);
    }
    return status;
}
