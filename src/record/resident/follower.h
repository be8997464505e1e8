/* Keeping a census up to date from the stops of a traced command.
 *
 * A peak can only come just before memory is released, so the command stops at the calls that can
 * release it. In between, its size is polled, and a thread that makes it grow is interrupted for
 * its stack. */
#pragma once

#include "record/resident/census.h"
#include "record/trace/tracer.h"

typedef struct RkFollower RkFollower;

/** Installs the filter. Safe between fork and exec. Sets errno on a failure. */
bool rk_follow_self(void);

RkFollower *rk_follower_new(RkCensus *census);
void rk_follower_free(RkFollower *follower);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RkFollower, rk_follower_free)

RkTraceObserver rk_follower_observer(RkFollower *follower);

/** On the tracer's thread. */
void rk_follower_poll(RkFollower *follower);
