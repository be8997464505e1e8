#include "record/process/descriptors.h"

#include "record/process/proc.h"

#include <fcntl.h>
#include <linux/major.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/xattr.h>

static char *descriptor_path(pid_t tid, uint64_t fd)
{
    return g_strdup_printf("/proc/%d/fd/%d", tid, (int)fd);
}

static struct stat descriptor_status(pid_t tid, uint64_t fd)
{
    g_autofree char *path = descriptor_path(tid, fd);
    struct stat status = {0};
    stat(path, &status);
    return status;
}

bool rk_descriptor_can_block(pid_t tid, uint64_t fd)
{
    struct stat status = descriptor_status(tid, fd);
    unsigned driver = S_ISCHR(status.st_mode) ? major(status.st_rdev) : 0;
    return S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode) || driver == TTY_MAJOR ||
           driver == TTYAUX_MAJOR || driver == UNIX98_PTY_SLAVE_MAJOR;
}

bool rk_descriptor_is_pipe(pid_t tid, uint64_t fd)
{
    return S_ISFIFO(descriptor_status(tid, fd).st_mode);
}

bool rk_descriptor_is_socket(pid_t tid, uint64_t fd)
{
    return S_ISSOCK(descriptor_status(tid, fd).st_mode);
}

bool rk_descriptor_is_epoll(pid_t tid, uint64_t fd)
{
    g_autofree char *path = descriptor_path(tid, fd);
    g_autofree char *target = g_file_read_link(path, NULL);
    return g_strcmp0(target, "anon_inode:[eventpoll]") == 0;
}

bool rk_descriptor_is_memory_device(pid_t tid, uint64_t fd)
{
    enum {
        KERNEL_LOG_MINOR = 11
    };
    struct stat status = descriptor_status(tid, fd);
    return S_ISCHR(status.st_mode) && major(status.st_rdev) == MEM_MAJOR &&
           minor(status.st_rdev) != KERNEL_LOG_MINOR;
}

bool rk_descriptor_is_blocking(pid_t tid, uint64_t fd)
{
    g_autofree char *name = g_strdup_printf("fdinfo/%d", (int)fd);
    g_autofree char *text = rk_proc_read(tid, name, NULL);
    const char *flags = text ? strstr(text, "flags:") : NULL;
    return flags && !(strtoul(flags + strlen("flags:"), NULL, 8) & O_NONBLOCK);
}

bool rk_descriptor_is_stream_socket(pid_t tid, uint64_t fd)
{
    g_autofree char *path = descriptor_path(tid, fd);
    char protocol[32] = "";
    getxattr(path, "system.sockprotoname", protocol, sizeof protocol - 1);
    return g_str_has_prefix(protocol, "TCP") || g_str_equal(protocol, "UNIX-STREAM");
}
