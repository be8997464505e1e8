#include "agents/heap/hooks/program_start.h"

#include "agents/heap/protocol/environment.h"
#include "agents/heap/protocol/preload_check.h"
#include "agents/heap/runtime/buffer_pool.h"
#include "agents/heap/runtime/connection.h"
#include "agents/heap/tracking/integrity.h"
#include "agents/heap/tracking/thread_state.h"
#include <errno.h>
#include <string.h>
#include <sys/single_threaded.h>

enum {
    NO_PAGE = 1,
    LONGEST_COMMAND = 128 << 10, /* The kernel takes no longer argument. */
};

/* `*known_page` is the last page that was found readable, which saves asking the kernel again. */
static bool can_read(const void *byte, uintptr_t *known_page)
{
    uintptr_t page = rk_page_down((uintptr_t)byte);
    if (page != *known_page && !rk_is_readable((uintptr_t)byte))
        return false;
    *known_page = page;
    return true;
}

static bool can_read_text(const char *text, uintptr_t *known_page)
{
    while (can_read(text, known_page)) {
        size_t left = *known_page + rk_page_size() - (uintptr_t)text;
        if (memchr(text, 0, left))
            return true;
        text += left;
    }
    return false;
}

/* As for the kernel, NULL is an empty list. */
static bool can_read_list(char *const *list)
{
    uintptr_t list_page = NO_PAGE;
    uintptr_t text_page = NO_PAGE;
    for (; list; list++) {
        if (!can_read(list, &list_page) || !can_read((const char *)(list + 1) - 1, &list_page))
            return false;
        if (!*list)
            break;
        if (!can_read_text(*list, &text_page))
            return false;
    }
    return true;
}

/* If they cannot be read, the call is passed on unchanged, and fails as it would without the
 * agent. */
static bool can_read_arguments(const RkProgramStart *start)
{
    uintptr_t known_page = NO_PAGE;
    return can_read_text(start->path, &known_page) && can_read_list(start->envp) &&
           (*start->path || can_read_list(start->argv)) &&
           (!start->command || can_read_text(start->command, &known_page));
}

/* system and popen take no environment, but pass on `environ`. So their shell is told to start
 * itself again with the agent. Returns the size of that command, and writes it unless `text` is
 * NULL. */
static size_t wrap_for_shell(char *text, const char *command)
{
    const char *opening[] = {RK_PRELOAD_VARIABLE, rk_connection_agent_path(),
                             "${LD_PRELOAD+:$LD_PRELOAD} exec /bin/sh -c -- '"};
    static const char quote[] = "'\\''";
    static const char closing[] = "' sh";
    size_t size = sizeof closing;
    for (size_t i = 0; i < RK_LENGTH(opening); i++) {
        size += strlen(opening[i]);
        text = text ? stpcpy(text, opening[i]) : NULL;
    }
    for (const char *at = command; *at; at++) {
        size_t length = *at == '\'' ? strlen(quote) : 1;
        size += length;
        text = text ? mempcpy(text, *at == '\'' ? quote : at, length) : NULL;
    }
    if (text)
        stpcpy(text, closing);
    return size;
}

void rk_program_start_count_lost(int change)
{
    __atomic_fetch_add(&rk_session->lost_processes, change, __ATOMIC_RELAXED);
}

static void add_agent(RkProgramStart *start)
{
    const char *agent = rk_connection_agent_path();
    size_t size = start->command
                      ? wrap_for_shell(NULL, start->command)
                      : rk_environment_size_with_agent(start->envp, agent) * sizeof(char *);
    if (!start->command || size <= LONGEST_COMMAND)
        start->room = rk_buffer_pool_take_for_exec(size);
    if (!start->room) {
        rk_program_start_count_lost(1);
    } else if (start->command) {
        wrap_for_shell(start->room, start->command);
        start->command = start->room;
    } else {
        start->envp = rk_environment_add_agent(start->room, start->envp, agent);
    }
}

static RkPreloadStatus check_preload(const RkProgramStart *start)
{
    if (!rk_connection_is_inheritable())
        return RK_PRELOAD_NO_ACCESS;
    if (start->is_searched)
        return rk_preload_check_command(start->path);
    return rk_preload_check_file(start->at, start->path);
}

static void check_integrity_before_exec(void)
{
    /* Check only if no lock can be held, since none may stay locked after an exec that fails. */
    if (!__libc_single_threaded || rk_thread.mode != RK_THREAD_IN_PROGRAM)
        return;
    rk_thread_set_mode(RK_THREAD_IN_AGENT);
    rk_integrity_check();
    rk_thread_set_mode(RK_THREAD_IN_PROGRAM);
}

static void prepare(void *data)
{
    RkProgramStart *start = data;

    if (!rk_connection_has_recorder() || !can_read_arguments(start) ||
        rk_environment_is_ldd(start->envp))
        return;
    start->name = !*start->path && start->argv && *start->argv ? *start->argv : start->path;
    start->preload = check_preload(start);
    rk_unseen_programs_count(rk_session->unseen, start->name, start->preload, 1);
    if (rk_preload_is_harmless(start->preload))
        add_agent(start);
    if (start->is_exec && rk_agent_owns_record()) {
        check_integrity_before_exec();
        rk_agent_end_phase(RK_PHASE_REPLACED);
    }
}

void rk_program_start_prepare(RkProgramStart *start)
{
    rk_agent_stack_run(prepare, start);
}

static void undo(void *data)
{
    const RkProgramStart *start = data;
    rk_unseen_programs_count(rk_session->unseen, start->name, start->preload, -1);
    if (start->is_exec && rk_agent_owns_record())
        __atomic_compare_exchange_n(&rk_agent_state()->phase, &(uint32_t){RK_PHASE_REPLACED},
                                    RK_PHASE_RUNNING, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
}

void rk_program_start_finish(RkProgramStart *start, bool has_failed)
{
    if (has_failed && start->name)
        rk_agent_stack_run(undo, start);
    rk_buffer_pool_release(start->room);
}

bool rk_program_start_is_too_big(const RkProgramStart *start, int result)
{
    /* The exec functions set errno, and the spawn functions return it. */
    return start->room && (result < 0 ? errno : result) == E2BIG;
}
