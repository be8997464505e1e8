#include "agents/heap/hooks/hook.h"

#include "agents/heap/hooks/extensions.h"
#include "agents/heap/hooks/pidfd_spawn.h"
#include "agents/heap/hooks/real_allocator.h"
#include "agents/heap/hooks/real_process.h"
#include "agents/heap/hooks/rebind.h"
#include "agents/heap/runtime/connection.h"

static void start(void *unused)
{
    (void)unused;
    rk_rebind_agent_to_libc();
    rk_real_allocator_find();
    rk_extensions_hook();
    rk_real_process_find();
    rk_pidfd_spawn_hook();
    rk_connection_open();
}

void rk_hook_start_once(void)
{
    /* No second thread can exist yet, since creating one allocates. */
    static bool has_started;
    if (has_started)
        return;
    has_started = true;
    rk_agent_stack_run(start, NULL);
}

static void count_missed_call(void)
{
    if (!rk_session)
        return;
    uint64_t *missed = &rk_session->missed_in_handlers;
    if (rk_agent_is_attached())
        missed = &rk_agent_state()->missed_in_handlers;
    __atomic_fetch_add(missed, 1, __ATOMIC_RELAXED);
}

bool rk_hook_enter_slow(uint64_t position)
{
    RkThreadMode mode = rk_thread.mode;
    /* The real allocator's own calls come from deeper in the stack. A call from no deeper than the
     * last hook shows that a signal handler has jumped out of that one. */
    bool has_jumped_out = mode == RK_THREAD_IN_ALLOCATOR && position >= rk_thread.hook_position;
    if (has_jumped_out || mode == RK_THREAD_IN_AGENT)
        count_missed_call();
    if (mode != RK_THREAD_NEW && !has_jumped_out)
        return false;
    rk_thread.hook_position = position;
    rk_thread_set_mode(RK_THREAD_IN_ALLOCATOR);
    rk_hook_start_once();
    return true;
}

void rk_hook_add_new_block(const void *block, size_t size, const void *newest_before,
                           RkHookFrame frame)
{
    /* The block is known already if the real function has called another hook. */
    bool is_known = block != newest_before && block == rk_thread.newest_block;
    if (!is_known && rk_hook_enter()) {
        rk_tracker_add_block(block, size, frame);
        rk_hook_leave();
    }
}
