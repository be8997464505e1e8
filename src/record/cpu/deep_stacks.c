#include "record/cpu/deep_stacks.h"

/* Three cut stacks within about 400 samples start the stopping. A try with copies cuts a few more
 * if the thread is still deep, so it comes only once in thousands of samples. */
enum {
    OUTGROWN_POINTS = 400,
    POINTS_TO_STOP = 2 * OUTGROWN_POINTS + 1,
    STOPS_BEFORE_RETRY = 5000,
    NEVER = -1,
};

void rk_deep_stacks_note_copy(RkTrackedThread *thread, bool was_outgrown)
{
    int *score = &thread->perf.outgrown_score;
    if (*score == NEVER || *score >= POINTS_TO_STOP)
        return;
    *score = was_outgrown ? *score + OUTGROWN_POINTS : MAX(*score - 1, 0);
    if (*score >= POINTS_TO_STOP)
        *score = STOPS_BEFORE_RETRY;
}

bool rk_deep_stacks_want_stops(const RkTrackedThread *thread)
{
    return thread->perf.outgrown_score >= POINTS_TO_STOP && !thread->stop.is_enabled;
}

void rk_deep_stacks_note_stop(const RkTasks *tasks, RkTrackedThread *thread)
{
    if (tasks->report.engine == RK_ENGINE_PERF && --thread->perf.outgrown_score <= 0)
        thread->stop.is_enabled = false;
}

void rk_deep_stacks_give_up(const RkTasks *tasks, RkTrackedThread *thread)
{
    if (tasks->report.engine != RK_ENGINE_PERF)
        return;
    thread->stop.is_enabled = false;
    thread->perf.outgrown_score = NEVER;
}
