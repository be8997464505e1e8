#include "agents/heap/lifecycle.h"

#include "agents/heap/allocator.h"
#include "agents/heap/bindings.h"
#include "agents/heap/blocks.h"
#include "agents/heap/environment.h"
#include "agents/heap/exec.h"
#include "agents/heap/held.h"
#include "base/units.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

static void (*real_exit)(int status);

void rk_start_once(void)
{
    /* No second thread can exist yet, since creating one allocates. */
    static bool has_started;
    if (has_started)
        return;
    has_started = true;
    int saved_errno = errno;
    rk_bind_agent_to_libc();
    rk_find_allocator();
    rk_find_operators();
    rk_hook_allocator_extensions();
    rk_find_exec_functions();
    real_exit = dlsym(RTLD_NEXT, "_exit");
    rk_agent_connect();
    errno = saved_errno;
}

/* Other exit handlers and threads may go on, and are recorded as long as they do. */
static void finish(void)
{
    if (!rk_agent_owns_record())
        return;
    RkProcessState *state = rk_state();
    /* A signal handler may exit while this thread holds one of our locks. */
    if (rk_enter()) {
        rk_set_mode(RK_THREAD_IN_AGENT);
        RkLane *lane = rk_last_id(RK_CELLS) ? rk_lane_for_change(0) : NULL;
        if (lane)
            rk_lane_look_at_clock(lane);
        rk_find_held_blocks();
        state->end_ns = rk_now_ns();
        state->ending = RK_EXITED;
        rk_agent_ask(0);
        rk_leave();
    }
    state->ending = RK_EXITED;
}

static void finish_at_exit(int status, void *unused)
{
    (void)status, (void)unused;
    finish();
}

/* Registered only now, it runs after all destructors and takes no slot from the program. */
__attribute__((destructor)) static void end(void)
{
    on_exit(finish_at_exit, NULL);
}

RK_EXPORT void _exit(int status)
{
    finish();
    if (real_exit)
        real_exit(status);
    for (;;)
        rk_syscall(SYS_exit_group, status);
}

RK_EXPORT void _Exit(int status)
{
    _exit(status);
}

static void begin_forked_child(void)
{
    if (rk_agent.record)
        memset(&rk_agent, 0, sizeof rk_agent);
    rk_lane_forget();
}

static void describe_command(RkSharedCommand *command, char *const *argv)
{
    for (; argv && *argv && command->size < sizeof command->arguments; argv++) {
        size_t length = strnlen(*argv, sizeof command->arguments - 1 - command->size);
        memcpy(command->arguments + command->size, *argv, length);
        command->size += (uint32_t)length + 1;
    }
    const char *path = (const char *)getauxval(AT_EXECFN);
    const char *slash = strrchr(path, '/');
    strncpy(command->program, slash ? slash + 1 : path, sizeof command->program - 1);
}

/* The loader passes a constructor main's arguments. */
__attribute__((constructor)) static void begin(int argc, char **argv)
{
    (void)argc;
    if (!rk_enter())
        return;
    int saved_errno = errno;
    rk_hide_agent(environ, rk_agent_path());
    if (rk_agent_attach()) {
        describe_command(&rk_agent.record->command, argv);
        rk_state()->has_own_malloc = rk_allocator.is_bypassed;

        at_quick_exit(finish);
        pthread_atfork(NULL, NULL, begin_forked_child);
        rk_locate_runtime_tls();
        /* Once now, for a process that will be killed. */
        rk_find_held_blocks();
    }
    errno = saved_errno;
    rk_leave();
}

/* AddressSanitizer refuses to run behind a preloaded library, though we pass each call on to it. */
RK_EXPORT const char *asan_default_options(void) __asm__("__asan_default_options");

const char *asan_default_options(void)
{
    return "verify_asan_link_order=0";
}
