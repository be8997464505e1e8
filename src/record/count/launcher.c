#include "record/count/launcher.h"

#include "agents/count/program.h"
#include "base/fd.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/personality.h>

/* The two always match, and reckon can be moved. */
__asm__(".pushsection .rodata\n"
        "translator_image: .incbin \"" RK_TRANSLATOR "\"\n"
        "translator_image_end:\n"
        ".popsection");
extern const char translator_image[] __attribute__((visibility("hidden")));
extern const char translator_image_end[] __attribute__((visibility("hidden")));

typedef struct {
    int translator_fd;
    int session_fd;
    char **argv;
    char **envp;
} Start;

static int unpack_translator(GError **error)
{
    enum {
        MAY_BE_EXECUTED = 0x10 /* Only newer kernels know it, and may want it. */
    };
    ssize_t size = (ssize_t)((uintptr_t)translator_image_end - (uintptr_t)translator_image);
    rk_autofd int fd = memfd_create("reckon-translator", MFD_CLOEXEC | MAY_BE_EXECUTED);
    if (fd < 0 && errno == EINVAL)
        fd = memfd_create("reckon-translator", MFD_CLOEXEC);
    if (fd >= 0 && write(fd, translator_image, (size_t)size) == size)
        return rk_steal_fd(&fd);
    g_set_error(error, RK_ERROR, RK_ERROR_SYSTEM,
                "cannot run the translator from a memory file: %s", g_strerror(errno));
    return -1;
}

static void execute(const void *data)
{
    const Start *start = data;
    /* The translator places nearly everything itself, so a refusal does little harm. */
    personality((unsigned long)personality(0xffffffff) | ADDR_NO_RANDOMIZE);
    fcntl(start->session_fd, F_SETFD, 0);
    fexecve(start->translator_fd, start->argv, start->envp);
}

static bool is_text(const RkProgram *program)
{
    const char *head = program->heads[0];
    return strcspn(head, "\n") < strlen(head) || g_utf8_validate(head, -1, NULL);
}

static bool check(RkLoadability verdict, const RkProgram *program, GError **error)
{
    static const char *const reasons[] = {
        [RK_UNKNOWN_FORMAT] = "it is neither an ELF program nor a script",
        [RK_FOREIGN] = "it is a 32-bit program, or one for another processor than x86-64",
        [RK_PRIVILEGED] = "it is set-user-id, set-group-id or has capabilities; try a copy without",
        [RK_UNREADABLE] = "it or its loader may not be read"};
    return !reasons[verdict] || rk_fail(error, RK_ERROR_USAGE, "cannot count %s: %s",
                                        program->last_path, reasons[verdict]);
}

RkChild *rk_launch_counted(char *const *argv, int session_fd, GError **error)
{
    static const char shell[] = "/bin/sh";
    g_autofree char *path =
        strchr(argv[0], '/') ? g_strdup(argv[0]) : g_find_program_in_path(argv[0]);
    RkProgram program;
    RkLoadability verdict =
        path ? rk_program_open(&program, AT_FDCWD, path, 0, path) : RK_EXEC_FAILS;
    /* A real attempt gives the exact cause. */
    if (verdict == RK_EXEC_FAILS)
        return rk_child_new(argv, environ, error);
    if (verdict == RK_UNKNOWN_FORMAT && is_text(&program)) {
        verdict = rk_program_open(&program, AT_FDCWD, shell, 0, path);
        program.words[program.word_count++] = shell;
    }
    if (!check(verdict, &program, error))
        return NULL;
    G_GNUC_UNUSED rk_autofd int program_fd = program.fd;
    rk_autofd int translator_fd = unpack_translator(error);
    if (translator_fd < 0)
        return NULL;
    Start start = {translator_fd, session_fd};
    g_autofree void *room = g_malloc(rk_launch_room(&program, argv, environ));
    rk_launch_prepare(&program, session_fd, 0, argv, environ, room, &start.argv, &start.envp);
    return rk_child_new_by(argv[0], execute, &start, error);
}
