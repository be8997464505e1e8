#include "cli/held_output.h"

#include "base/fd.h"

#include <glib.h>
#include <stdio.h>

RkHeldOutput rk_held_output(bool is_needed)
{
    RkHeldOutput held = {{-1, -1, -1}, -1};
    g_autofree char *path = NULL;
    held.output = is_needed ? g_file_open_tmp("reckon-XXXXXX", &path, NULL) : -1;
    if (held.output < 0)
        return held;
    unlink(path);
    fcntl(held.output, F_SETFD, FD_CLOEXEC);
    rk_autofd int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (isatty(fd) && (held.saved[fd] = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)) >= 0)
            dup2(fd == STDIN_FILENO ? nothing : held.output, fd);
    return held;
}

void rk_held_output_resume(RkHeldOutput *held)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        if (held->saved[fd] >= 0)
            dup2(held->saved[fd], fd);
        rk_close(&held->saved[fd]);
    }
}

void rk_held_output_release(RkHeldOutput *held)
{
    char bytes[1 << 16];
    ssize_t size;
    for (off_t at = 0;
         held->output >= 0 && (size = pread(held->output, bytes, sizeof bytes, at)) > 0; at += size)
        fwrite(bytes, 1, (size_t)size, stdout);
    rk_close(&held->output);
}
