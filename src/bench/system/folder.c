#include "bench/system/folder.h"

#include "base/fd.h"
#include "bench/system/interrupts.h"

#include <dirent.h>
#include <errno.h>
#include <linux/fs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/sendfile.h>

enum {
    FOLDER_FLAGS = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC,
    COPY_STEP_BYTES = 64 << 20,
};

static bool cannot_write(const RkFolder *folder, const char *name, GError **error)
{
    const char *cause = errno == ENOTDIR || errno == ELOOP
                            ? "a link or a file is in the place of a folder"
                            : g_strerror(errno);
    return rk_fail(error, RK_ERROR_SYSTEM, "cannot write %s/%s: %s", folder->path, name, cause);
}

static bool is_plain_component(const char *component)
{
    errno = EINVAL;
    return *component && !g_str_equal(component, ".") && !g_str_equal(component, "..");
}

static int open_step(const RkFolder *folder, int parent, const char *component, bool makes)
{
    if (!is_plain_component(component))
        return -1;
    int fd = openat(parent, component, FOLDER_FLAGS);
    if (fd >= 0 || !makes)
        return fd;
    if (errno == ENOTDIR && folder->is_private)
        unlinkat(parent, component, 0);
    if (mkdirat(parent, component, 0777) != 0 && errno != EEXIST)
        return -1;
    return openat(parent, component, FOLDER_FLAGS);
}

/* Returns a descriptor of the folder that holds `name`, and sets `*last` to its last component. */
static int open_parent(const RkFolder *folder, const char *name, bool makes, const char **last)
{
    int fd = fcntl(folder->fd, F_DUPFD_CLOEXEC, 0);
    *last = name;
    for (const char *slash; fd >= 0 && (slash = strchr(*last, '/')); *last = slash + 1) {
        g_autofree char *component = g_strndup(*last, (size_t)(slash - *last));
        rk_autofd int parent = fd;
        fd = open_step(folder, parent, component, makes);
    }
    if (fd >= 0 && !is_plain_component(*last))
        rk_close(&fd);
    /* Some builds leave folders that may not be written. */
    if (fd >= 0 && folder->is_private && faccessat(fd, ".", W_OK, 0) != 0)
        fchmod(fd, S_IRWXU);
    return fd;
}

static int open_folder(const RkFolder *folder, const char *name)
{
    const char *last;
    rk_autofd int parent = open_parent(folder, name, true, &last);
    return parent < 0 ? -1 : open_step(folder, parent, last, true);
}

static RkFolder *folder_new(char *path, int fd, bool is_private)
{
    return g_memdup2(&(RkFolder){.path = path, .fd = fd, .lock_fd = -1, .is_private = is_private},
                     sizeof(RkFolder));
}

RkFolder *rk_folder_open(const char *path, bool is_private, GError **error)
{
    g_autofree char *real =
        g_mkdir_with_parents(path, is_private ? S_IRWXU : 0777) == 0 ? realpath(path, NULL) : NULL;
    int fd = real && access(real, W_OK) == 0 ? open(real, FOLDER_FLAGS) : -1;
    if (fd >= 0)
        return folder_new(g_steal_pointer(&real), fd, is_private);
    g_set_error(error, RK_ERROR, RK_ERROR_SYSTEM, "cannot write to %s: %s", path,
                g_strerror(errno));
    return NULL;
}

RkFolder *rk_folder_open_child(const RkFolder *parent, const char *name, GError **error)
{
    int fd = open_folder(parent, name);
    if (fd >= 0)
        return folder_new(rk_folder_path(parent, name), fd, parent->is_private);
    cannot_write(parent, name, error);
    return NULL;
}

void rk_folder_free(RkFolder *folder)
{
    rk_close(&folder->fd);
    rk_close(&folder->lock_fd);
    g_free(folder->path);
    g_free(folder);
}

/* The lock is on a file inside the folder, since NFS shares only locks on files among machines. */
RkFolder *rk_folder_claim(const RkFolder *parent, const char *name, GError **error)
{
    bool is_new = faccessat(parent->fd, name, F_OK, AT_SYMLINK_NOFOLLOW) != 0;
    g_autoptr(RkFolder) child = rk_folder_open_child(parent, name, error);
    if (!child)
        return NULL;
    child->is_private = true;
    child->lock_fd = openat(child->fd, ".lock", O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (child->lock_fd < 0) {
        /* ENOENT means that another process has just removed the folder. */
        if (errno != ENOENT)
            cannot_write(child, ".lock", error);
        return NULL;
    }
    /* On a file system without locks, only a folder that was just made is known to be free. */
    bool is_locked =
        flock(child->lock_fd, LOCK_EX | LOCK_NB) == 0 || (errno != EWOULDBLOCK && is_new);
    struct stat status;
    return is_locked && fstat(child->lock_fd, &status) == 0 && status.st_nlink
               ? g_steal_pointer(&child)
               : NULL;
}

char *rk_folder_path(const RkFolder *folder, const char *name)
{
    return g_build_filename(folder->path, name, NULL);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Takes `entries` over, which may be NULL. */
static GPtrArray *names_in(DIR *entries)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    for (const struct dirent *entry; entries && (entry = readdir(entries));)
        if (is_plain_component(entry->d_name))
            g_ptr_array_add(names, g_strdup(entry->d_name));
    if (entries)
        closedir(entries);
    g_ptr_array_sort(names, compare_names);
    return names;
}

GPtrArray *rk_folder_list(const char *path)
{
    return names_in(opendir(path));
}

static bool remove_at(int parent, const char *name)
{
    if (unlinkat(parent, name, 0) == 0 || errno == ENOENT)
        return true;
    struct stat own, above;
    /* Never descend into another file system that is mounted here. */
    if (fstatat(parent, name, &own, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISDIR(own.st_mode) ||
        fstat(parent, &above) != 0 || own.st_dev != above.st_dev)
        return false;
    if ((own.st_mode & S_IRWXU) != S_IRWXU)
        fchmodat(parent, name, S_IRWXU, AT_SYMLINK_NOFOLLOW);
    rk_autofd int fd = openat(parent, name, FOLDER_FLAGS);
    g_autoptr(GPtrArray) names = names_in(fd < 0 ? NULL : fdopendir(dup(fd)));
    for (guint i = 0; i < names->len; i++)
        remove_at(fd, names->pdata[i]);
    return unlinkat(parent, name, AT_REMOVEDIR) == 0;
}

bool rk_folder_remove(const RkFolder *folder, const char *name)
{
    const char *last;
    rk_autofd int parent = open_parent(folder, name, false, &last);
    return parent < 0 ? errno == ENOENT || errno == ENOTDIR : remove_at(parent, last);
}

void rk_folder_remove_if_empty(const RkFolder *folder, const char *name)
{
    const char *last;
    rk_autofd int parent = open_parent(folder, name, false, &last);
    if (parent >= 0)
        unlinkat(parent, last, AT_REMOVEDIR);
}

bool rk_folder_make(const RkFolder *folder, const char *name, GError **error)
{
    rk_autofd int fd = open_folder(folder, name);
    return fd >= 0 || cannot_write(folder, name, error);
}

/* Removes what is at `name`, and returns a descriptor of its folder. Overwriting would write
 * through a hard or symbolic link. */
static int clear_place(const RkFolder *folder, const char *name, const char **last)
{
    int parent = open_parent(folder, name, true, last);
    if (parent >= 0 && folder->is_private)
        remove_at(parent, *last);
    else if (parent >= 0)
        unlinkat(parent, *last, 0);
    return parent;
}

static int create(const RkFolder *folder, const char *name, mode_t mode)
{
    const char *last;
    rk_autofd int parent = clear_place(folder, name, &last);
    return parent < 0 ? -1 : openat(parent, last, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
}

static bool write_file(const RkFolder *folder, const char *name, GBytes *content, mode_t mode,
                       GError **error)
{
    int fd = create(folder, name, mode);
    FILE *file = fd < 0 ? NULL : fdopen(fd, "w");
    size_t size;
    const void *data = g_bytes_get_data(content, &size);
    bool is_whole = file && (!size || fwrite(data, size, 1, file) == 1);
    return (file && fclose(file) == 0 && is_whole) || cannot_write(folder, name, error);
}

bool rk_folder_write(const RkFolder *folder, const char *name, GBytes *content, GError **error)
{
    return write_file(folder, name, content, 0666, error);
}

bool rk_folder_write_script(const RkFolder *folder, const char *name, const char *text,
                            GError **error)
{
    g_autoptr(GBytes) content = g_bytes_new_static(text, strlen(text));
    return write_file(folder, name, content, 0777, error);
}

bool rk_folder_write_text(const RkFolder *folder, const char *name, const char *text,
                          GError **error)
{
    g_autoptr(GBytes) content = g_bytes_new_static(text, strlen(text));
    return rk_folder_write(folder, name, content, error);
}

bool rk_folder_link(const RkFolder *folder, const char *name, const char *target, GError **error)
{
    const char *last;
    rk_autofd int parent = clear_place(folder, name, &last);
    return (parent >= 0 && symlinkat(target, parent, last) == 0) ||
           cannot_write(folder, name, error);
}

bool rk_folder_move(const RkFolder *from, const char *from_name, const RkFolder *folder,
                    const char *name, GError **error)
{
    const char *from_last;
    const char *last;
    rk_autofd int source = open_parent(from, from_name, false, &from_last);
    rk_autofd int parent = source < 0 ? -1 : clear_place(folder, name, &last);
    return (parent >= 0 && renameat(source, from_last, parent, last) == 0) ||
           cannot_write(folder, name, error);
}

/* Clones the file if possible. Otherwise the kernel copies the data, and holes are kept. */
static bool copy_bytes(int from, int to, off_t size)
{
    if (ioctl(to, FICLONE, from) == 0)
        return true;
    for (off_t at = 0; at < size && (at = lseek(from, at, SEEK_DATA)) >= 0;) {
        off_t end = lseek(from, at, SEEK_HOLE);
        errno = EINTR;
        if (!rk_interrupts_check(NULL) || lseek(to, at, SEEK_SET) < 0 ||
            sendfile(to, from, &at, (size_t)MIN(end - at, COPY_STEP_BYTES)) <= 0)
            return false;
    }
    return ftruncate(to, size) == 0;
}

static bool copy_file(const char *from, const struct stat *status, const RkFolder *folder,
                      const char *name, GError **error)
{
    rk_autofd int source = rk_open_regular(from);
    if (source < 0)
        return rk_fail(error, RK_ERROR_SYSTEM, "cannot read %s: %s", from, g_strerror(errno));
    rk_autofd int copy = create(folder, name, S_IRUSR | S_IWUSR);
    return (copy >= 0 && copy_bytes(source, copy, status->st_size) &&
            fchmod(copy, status->st_mode & ACCESSPERMS) == 0) ||
           cannot_write(folder, name, error);
}

static bool copy_folder(const char *from, const RkFolder *folder, const char *name, GError **error)
{
    g_autoptr(GPtrArray) entries = rk_folder_list(from);
    bool is_copied = rk_folder_make(folder, name, error);
    for (guint i = 0; is_copied && i < entries->len; i++) {
        g_autofree char *source = g_build_filename(from, entries->pdata[i], NULL);
        g_autofree char *copy = g_build_filename(name, entries->pdata[i], NULL);
        is_copied = rk_folder_copy(source, folder, copy, error);
    }
    return is_copied;
}

bool rk_folder_copy(const char *from, const RkFolder *folder, const char *name, GError **error)
{
    struct stat status;
    if (lstat(from, &status) != 0)
        return true;
    g_autofree char *target = S_ISLNK(status.st_mode) ? g_file_read_link(from, NULL) : NULL;
    if (!rk_interrupts_check(error) || (target && !rk_folder_link(folder, name, target, error)) ||
        (S_ISREG(status.st_mode) && !copy_file(from, &status, folder, name, error)) ||
        (S_ISDIR(status.st_mode) && !copy_folder(from, folder, name, error)))
        return false;
    rk_folder_set_time(folder, name, status.st_mtim);
    return true;
}

void rk_folder_set_time(const RkFolder *folder, const char *name, struct timespec time)
{
    const char *last;
    rk_autofd int parent = open_parent(folder, name, false, &last);
    if (parent >= 0)
        utimensat(parent, last, (struct timespec[]){time, time}, AT_SYMLINK_NOFOLLOW);
}
