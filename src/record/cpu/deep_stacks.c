#include "record/cpu/deep_stacks.h"

/* A cut stack runs up a debt, and every sample repays one point of it. */
enum {
    DEBT_OF_A_CUT = 200,
    DEBT_TO_STOP = 2 * DEBT_OF_A_CUT + 1,
    MOST_DEBT = 10 * DEBT_OF_A_CUT,
    DEBT_TO_COPY_AGAIN = DEBT_OF_A_CUT,
    /* Copies get no new try until this many stacks in a row have been smaller than this. */
    SHALLOW_STOPS = 20,
    SHALLOW_BYTES = 60 * 1024,
};

void rk_deep_stacks_note_copy(RkTrackedThread *thread, bool was_outgrown)
{
    int debt = thread->perf.cut_debt + (was_outgrown ? DEBT_OF_A_CUT : -1);
    thread->perf.cut_debt = CLAMP(debt, 0, MOST_DEBT);
}

bool rk_deep_stacks_want_stops(const RkTrackedThread *thread)
{
    return thread->perf.cut_debt >= DEBT_TO_STOP && !thread->stop.is_enabled &&
           !thread->perf.may_not_be_stopped;
}

void rk_deep_stacks_note_stop(const RkTasks *tasks, RkTrackedThread *thread, uint64_t stack_size)
{
    if (tasks->report.engine != RK_ENGINE_PERF)
        return;
    int least_debt = stack_size >= SHALLOW_BYTES ? DEBT_TO_COPY_AGAIN + SHALLOW_STOPS : 0;
    thread->perf.cut_debt = MAX(thread->perf.cut_debt - 1, least_debt);
    thread->stop.is_enabled = thread->perf.cut_debt > DEBT_TO_COPY_AGAIN;
}

void rk_deep_stacks_give_up(const RkTasks *tasks, RkTrackedThread *thread)
{
    if (tasks->report.engine != RK_ENGINE_PERF)
        return;
    thread->stop.is_enabled = false;
    thread->perf.may_not_be_stopped = true;
}
