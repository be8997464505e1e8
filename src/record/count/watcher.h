/* The thread that follows the translators' records while the program runs. It opens each file of
 * code before that can be deleted, and collects and frees the counters of threads that have ended.
 */
#pragma once

#include "record/count/count_file.h"
#include "record/count/run.h"

typedef struct RkCountWatcher RkCountWatcher;

/** `run` is the watcher's until it is finished. */
RkCountWatcher *rk_count_watcher_start(RkCountRun *run, const RkCountFile *file);

/** Collects what is left, and frees the watcher. */
void rk_count_watcher_finish(RkCountWatcher *watcher);
