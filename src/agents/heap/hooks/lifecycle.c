/* What the agent does when the process starts, forks and exits. */
#include "agents/heap/hooks/hook.h"
#include "agents/heap/hooks/real_allocator.h"
#include "agents/heap/hooks/real_process.h"
#include "agents/heap/protocol/environment.h"
#include "agents/heap/runtime/connection.h"
#include "agents/heap/runtime/dynamic_symbols.h"
#include "agents/heap/runtime/process_record.h"
#include "agents/heap/runtime/shared_memory.h"
#include "agents/heap/runtime/shared_table.h"
#include "agents/heap/tracking/integrity.h"
#include "agents/heap/tracking/runtime_blocks.h"
#include "base/units.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

static void finish_measuring(void)
{
    rk_integrity_check();
    RkThreadState *state =
        rk_shared_table_last_id(RK_TABLE_SITES) ? rk_thread_state_before_change(0, false) : NULL;
    if (state)
        rk_snapshot_timer_check(&state->timer);
    rk_runtime_blocks_find();
    rk_connection_request(RK_REQUEST_POLL, 0);
}

/* `*data` tells whether the thread has entered a hook, and is cleared if that must not be left. */
static void close_record(void *data)
{
    bool *is_entered = data;
    if (!rk_agent_owns_record())
        return;
    rk_agent_end_phase(RK_PHASE_EXITED);
    if (*is_entered) {
        rk_thread_set_mode(RK_THREAD_IN_AGENT);
        *is_entered = rk_lock_run_with_timeout(finish_measuring);
    }
}

/* Marks the process as exited. Other exit handlers and threads may run on, and are still
 * recorded. */
static void finish(void)
{
    if (!rk_agent_owns_record())
        return;
    /* A signal handler may exit while this thread holds one of our locks. */
    bool is_entered = rk_hook_enter();
    rk_agent_stack_run(close_record, &is_entered);
    if (is_entered)
        rk_hook_leave();
}

static void finish_at_exit(int status, void *unused)
{
    (void)status, (void)unused;
    finish();
}

/* An exit handler that is registered this late runs after all destructors, and takes none of the
 * program's preallocated slots. */
__attribute__((destructor)) static void end(void)
{
    on_exit(finish_at_exit, NULL);
}

RK_EXPORT void _exit(int status)
{
    finish();
    if (rk_real_process.exit)
        rk_real_process.exit(status);
    for (;;)
        rk_syscall(SYS_exit_group, status);
}

RK_EXPORT void _Exit(int status)
{
    _exit(status);
}

static void begin_forked_child(void)
{
    /* Wipe the state if the kernel has not, unless an earlier fork handler has attached the child
     * already. */
    if (rk_agent_is_attached() && !rk_agent_owns_record())
        memset(&rk_wiped, 0, offsetof(RkWipedOnFork, end));
    rk_wiped.forked_pid = (int32_t)rk_syscall(SYS_getpid);
    rk_wiped.forked_ns = rk_now_ns();
    bool is_in_hook =
        rk_thread.mode == RK_THREAD_IN_ALLOCATOR || rk_thread.mode == RK_THREAD_IN_AGENT;
    if (!is_in_hook || rk_agent_is_attached())
        return;
    /* A signal handler has forked in the middle of a hook. The hook must not count its call again,
     * in the parent's record. Until it has ended, the handler's own calls are missed. */
    rk_shared_memory_detach();
    rk_thread_set_mode(RK_THREAD_IN_AGENT);
}

/* _Fork is the fork for signal handlers. It runs no fork handlers, and so needs a hook. */
RK_EXPORT pid_t _Fork(void)
{
    rk_hook_start_once();
    pid_t pid = rk_real_process.fork();
    if (!pid)
        begin_forked_child();
    return pid;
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

static int add_static_data(struct dl_phdr_info *object, size_t size, void *bytes)
{
    (void)size;
    for (size_t i = 0; i < object->dlpi_phnum; i++)
        if (object->dlpi_phdr[i].p_type == PT_LOAD && (object->dlpi_phdr[i].p_flags & PF_W))
            *(int64_t *)bytes += (int64_t)object->dlpi_phdr[i].p_memsz;
    return 0;
}

static RkOwnAllocator find_own_allocator(void)
{
    if (rk_real_allocator.is_bypassed)
        return RK_OWN_MALLOC;
    /* Every Go program that links with C exports this. */
    return rk_object_program_defines("crosscall2") ? RK_GO_RUNTIME : RK_NO_OWN_ALLOCATOR;
}

/* The loader passes a constructor main's arguments. */
__attribute__((constructor)) static void begin(int argc, char **argv)
{
    (void)argc;
    if (!rk_hook_enter())
        return;
    int saved_errno = errno;
    rk_environment_remove_agent(environ, rk_connection_agent_path());
    if (rk_process_record_attach()) {
        describe_command(&rk_agent.record->command, argv);
        rk_agent_state()->own_allocator = find_own_allocator();
        dl_iterate_phdr(add_static_data, &rk_agent_state()->static_bytes);

        at_quick_exit(finish);
        pthread_atfork(NULL, NULL, begin_forked_child);
        rk_runtime_blocks_locate_tls();
        /* Search once now, in case the process is killed before it exits. */
        rk_runtime_blocks_find();
    }
    errno = saved_errno;
    rk_hook_leave();
}
