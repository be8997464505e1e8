/* Replaying perf records: tasks come and go, mappings change, and samples meet them as they were.
 */
#pragma once

#include "record/cpu/perf_events.h"
#include "record/cpu/tasks.h"

void rk_perf_replay(RkTasks *tasks, const RkPerfEvents *events,
                    const struct perf_event_header *record, unsigned processor);
