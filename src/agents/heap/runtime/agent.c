#include "agents/heap/runtime/agent.h"

#include "base/units.h"

RkWipedOnFork rk_wiped;
RkAgent rk_agent;
RkSharedSession *rk_session;

/* A forked child inherits this, so its generations differ from those of its ancestors. */
static uint64_t last_generation;

void rk_agent_end_phase(RkProcessPhase phase)
{
    __atomic_store_n(&rk_agent_state()->end_ns, rk_now_ns(), __ATOMIC_RELAXED);
    __atomic_store_n(&rk_agent_state()->phase, phase, __ATOMIC_RELAXED);
}

void rk_agent_begin_generation(void)
{
    /* The release publishes `rk_agent` to the threads that ask rk_agent_is_attached(). */
    __atomic_store_n(&rk_wiped.generation,
                     __atomic_add_fetch(&last_generation, 1, __ATOMIC_RELAXED), __ATOMIC_RELEASE);
}

bool rk_agent_owns_record(void)
{
    return rk_agent_is_attached() && rk_agent_state()->pid == rk_syscall(SYS_getpid);
}
