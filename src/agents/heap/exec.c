#include "agents/heap/exec.h"

#include "agents/heap/bindings.h"
#include "agents/heap/blocks.h"
#include "agents/heap/environment.h"
#include "agents/heap/lifecycle.h"
#include "agents/heap/reach.h"
#include "base/units.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    /* The kernel takes no longer argument. */
    LONGEST_COMMAND = 128 << 10,
};

static struct {
    __typeof__(execve) *execve;
    __typeof__(execvpe) *execvpe;
    __typeof__(execveat) *execveat;
    __typeof__(fexecve) *fexecve;
    __typeof__(posix_spawn) *posix_spawn;
    __typeof__(posix_spawnp) *posix_spawnp;
    __typeof__(posix_spawn) *pidfd_spawn;
    __typeof__(posix_spawn) *pidfd_spawnp;
    __typeof__(system) *system;
    __typeof__(popen) *popen;
} real;

typedef struct {
    const char *name;
    RkReach reach;
    bool is_followed;
    bool ends_record;
} Start;

static bool is_recording(void)
{
    if (!real.popen && rk_enter())
        rk_leave();
    return rk_recorder_is_present();
}

/* The C library declares that names are never NULL, which would remove a plain test. */
static bool is_null(const void *pointer)
{
    __asm__("" : "+r"(pointer));
    return !pointer;
}

static const char *first_word(char *const argv[])
{
    return is_null(argv) || !argv[0] ? "" : argv[0];
}

/* Written down beforehand, since an exec that succeeds does not return. */
static Start announce(const char *name, RkReach reach, bool is_exec)
{
    Start start = {.name = name, .reach = rk_agent_is_accessible() ? reach : RK_REACH_NO_ACCESS};
    start.is_followed = rk_reach_allows_preload(start.reach);
    rk_count_unseen(rk_session->unseen, name, start.reach, 1);
    if (is_exec && (start.ends_record = rk_agent_owns_record())) {
        rk_audit_before_exec();
        rk_state()->end_ns = rk_now_ns();
        rk_state()->ending = RK_REPLACED;
    }
    return start;
}

static void retract(const Start *start)
{
    if (start->reach != RK_REACH_FULL)
        rk_count_unseen(rk_session->unseen, start->name, start->reach, -1);
    if (start->ends_record)
        rk_state()->ending = RK_RUNNING;
}

/* The body of a hook. `call` uses `envp`, and yields 0 or does not return if it succeeds. */
#define START(name, reach, is_exec, call)                                                         \
    Start start = is_recording() && !is_null(name) ? announce(name, reach, is_exec) : (Start){0}; \
    char *room[rk_room_for_agent(envp, rk_agent_path())];                                         \
    if (start.is_followed)                                                                        \
        envp = rk_add_agent(room, envp, rk_agent_path());                                         \
    int result = call;                                                                            \
    if (result)                                                                                   \
        retract(&start);                                                                          \
    return result

static int exec_file(const char *path, char *const argv[], char *const envp[])
{
    START(path, rk_reach_of_file(AT_FDCWD, path), true, real.execve(path, argv, envp));
}

static int exec_command(const char *name, char *const argv[], char *const envp[])
{
    START(name, rk_reach_of_command(name), true, real.execvpe(name, argv, envp));
}

RK_EXPORT int execve(const char *path, char *const argv[], char *const envp[])
{
    return exec_file(path, argv, envp);
}

RK_EXPORT int execv(const char *path, char *const argv[])
{
    return exec_file(path, argv, environ);
}

RK_EXPORT int execvpe(const char *name, char *const argv[], char *const envp[])
{
    return exec_command(name, argv, envp);
}

RK_EXPORT int execvp(const char *name, char *const argv[])
{
    return exec_command(name, argv, environ);
}

RK_EXPORT int execveat(int at, const char *path, char *const argv[], char *const envp[], int flags)
{
    START(is_null(path) || *path ? path : first_word(argv), rk_reach_of_file(at, path), true,
          real.execveat(at, path, argv, envp, flags));
}

RK_EXPORT int fexecve(int fd, char *const argv[], char *const envp[])
{
    START(first_word(argv), rk_reach_of_file(fd, ""), true, real.fexecve(fd, argv, envp));
}

RK_EXPORT int posix_spawn(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
                          const posix_spawnattr_t *attributes, char *const argv[],
                          char *const envp[])
{
    START(path, rk_reach_of_file(AT_FDCWD, path), false,
          real.posix_spawn(pid, path, actions, attributes, argv, envp));
}

RK_EXPORT int posix_spawnp(pid_t *pid, const char *name, const posix_spawn_file_actions_t *actions,
                           const posix_spawnattr_t *attributes, char *const argv[],
                           char *const envp[])
{
    START(name, rk_reach_of_command(name), false,
          real.posix_spawnp(pid, name, actions, attributes, argv, envp));
}

static int hook_pidfd_spawn(int *pidfd, const char *path, const posix_spawn_file_actions_t *actions,
                            const posix_spawnattr_t *attributes, char *const argv[],
                            char *const envp[])
{
    START(path, rk_reach_of_file(AT_FDCWD, path), false,
          real.pidfd_spawn(pidfd, path, actions, attributes, argv, envp));
}

static int hook_pidfd_spawnp(int *pidfd, const char *name,
                             const posix_spawn_file_actions_t *actions,
                             const posix_spawnattr_t *attributes, char *const argv[],
                             char *const envp[])
{
    START(name, rk_reach_of_command(name), false,
          real.pidfd_spawnp(pidfd, name, actions, attributes, argv, envp));
}

typedef int Exec(const char *program, char *const argv[], char *const envp[]);

static int exec_list(Exec *exec, const char *program, const char *first, va_list rest,
                     bool has_environment)
{
    va_list counted;
    va_copy(counted, rest);
    size_t count = 1;
    for (const char *word = first; word; word = va_arg(counted, const char *))
        count++;
    va_end(counted);
    char *argv[count];
    for (size_t i = 0; i < count; i++)
        argv[i] = i ? va_arg(rest, char *) : (char *)first;
    return exec(program, argv, has_environment ? va_arg(rest, char *const *) : environ);
}

#define DEFINE_LIST_FORM(name, exec, has_environment)                        \
    RK_EXPORT int name(const char *program, const char *first, ...)          \
    {                                                                        \
        va_list rest;                                                        \
        va_start(rest, first);                                               \
        int result = exec_list(exec, program, first, rest, has_environment); \
        va_end(rest);                                                        \
        return result;                                                       \
    }
DEFINE_LIST_FORM(execl, exec_file, false)
DEFINE_LIST_FORM(execle, exec_file, true)
DEFINE_LIST_FORM(execlp, exec_command, false)

/* system and popen take `environ` as it is. So their shell is told to start itself again with the
 * agent. Returns the size of that command, and writes it unless `text` is NULL. */
static size_t wrap_for_shell(char *text, const char *command)
{
    const char *opening[] = {RK_PRELOAD, rk_agent_path(),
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

typedef struct {
    char *text; /* Mapped, since a command can be larger than a thread's stack. */
    size_t size;
} Wrapped;

static const char *wrap(Wrapped *wrapped, const char *command)
{
    if (!is_recording() || is_null(command) ||
        !announce("/bin/sh", rk_reach_of_file(AT_FDCWD, "/bin/sh"), false).is_followed)
        return command;
    size_t size = wrap_for_shell(NULL, command);
    long text = size > LONGEST_COMMAND ? -1
                                       : rk_syscall(SYS_mmap, 0, size, PROT_READ | PROT_WRITE,
                                                    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (text < 0)
        return command;
    *wrapped = (Wrapped){(char *)text, wrap_for_shell((char *)text, command)};
    return wrapped->text;
}

static void unwrap(const Wrapped *wrapped)
{
    if (wrapped->size)
        rk_syscall(SYS_munmap, wrapped->text, wrapped->size);
}

RK_EXPORT int system(const char *command)
{
    __attribute__((cleanup(unwrap))) Wrapped wrapped = {0};
    command = wrap(&wrapped, command);
    return real.system(command);
}

RK_EXPORT FILE *popen(const char *command, const char *mode)
{
    __attribute__((cleanup(unwrap))) Wrapped wrapped = {0};
    command = wrap(&wrapped, command);
    return real.popen(command, mode);
}

#define FIND(name) (real.name = rk_find_next(#name))

void rk_find_exec_functions(void)
{
    FIND(execve), FIND(execvpe), FIND(execveat), FIND(fexecve);
    FIND(posix_spawn), FIND(posix_spawnp), FIND(system), FIND(popen);
    /* Since glibc 2.39. Programs test for them, so they cannot be exported. */
    if (FIND(pidfd_spawn) && FIND(pidfd_spawnp))
        rk_rebind(rk_libc_object(), (const RkRebinding[]){{"pidfd_spawn", hook_pidfd_spawn},
                                                          {"pidfd_spawnp", hook_pidfd_spawnp},
                                                          {0}});
}
