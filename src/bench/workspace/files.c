#include "bench/workspace/files.h"

#include "base/fd.h"
#include "bench/interrupts.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

void rk_remove_tree(const char *path)
{
    struct stat status;
    if (lstat(path, &status) == 0 && S_ISDIR(status.st_mode)) {
        /* Some builds leave folders that may not be written. */
        chmod(path, S_IRWXU);
        g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
        for (const char *name; folder && (name = g_dir_read_name(folder));) {
            g_autofree char *entry = g_build_filename(path, name, NULL);
            rk_remove_tree(entry);
        }
    }
    remove(path);
}

bool rk_make_folders(const char *path, GError **error)
{
    return g_mkdir_with_parents(path, 0777) == 0 ||
           rk_fail(error, RK_ERROR_SYSTEM, "cannot make the folder %s: %s", path,
                   g_strerror(errno));
}

bool rk_path_exists(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0;
}

bool rk_is_build_product(const char *path)
{
    static const char *const marks[] = {"CMakeCache.txt", "CACHEDIR.TAG",  "config.status",
                                        ".ninja_log",     "meson-private", NULL};
    static const char *const magics[] = {"\177ELF", "!<arch>\n", "!<thin>\n", "BC\xC0\xDE"};
    g_autofree char *name = g_path_get_basename(path);
    if (g_strv_contains(marks, name))
        return true;
    for (const char *const *mark = marks; *mark; mark++) {
        g_autofree char *inside = g_build_filename(path, *mark, NULL);
        if (rk_path_exists(inside))
            return true;
    }
    rk_autofd int fd = rk_open_regular(path);
    char head[9] = "";
    if (pread(fd, head, sizeof head - 1, 0) <= 0)
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(magics); i++)
        if (g_str_has_prefix(head, magics[i]))
            return true;
    return false;
}

static bool copy_content(const char *from, const char *to, const struct stat *status,
                         GError **error)
{
    if (S_ISLNK(status->st_mode)) {
        g_autofree char *target = g_file_read_link(from, error);
        return target && (symlink(target, to) == 0 ||
                          rk_fail(error, RK_ERROR_SYSTEM, "cannot make the link %s: %s", to,
                                  g_strerror(errno)));
    }
    g_autoptr(GMappedFile) file = g_mapped_file_new(from, FALSE, error);
    return file && g_file_set_contents_full(
                       to, status->st_size ? g_mapped_file_get_contents(file) : "",
                       (gssize)g_mapped_file_get_length(file), G_FILE_SET_CONTENTS_NONE,
                       (int)(status->st_mode & ACCESSPERMS), error);
}

bool rk_copy_file(const char *from, const char *to, GError **error)
{
    struct stat status;
    if (lstat(from, &status) != 0 || !(S_ISREG(status.st_mode) || S_ISLNK(status.st_mode)))
        return true;
    g_autofree char *folder = g_path_get_dirname(to);
    if (!rk_check_interrupts(error) || !rk_make_folders(folder, error) ||
        !copy_content(from, to, &status, error))
        return false;
    utimensat(AT_FDCWD, to, (struct timespec[]){status.st_atim, status.st_mtim},
              AT_SYMLINK_NOFOLLOW);
    return true;
}

bool rk_copy_sources(const char *from, const char *to, GError **error)
{
    if (rk_is_build_product(from))
        return true;
    g_autoptr(GDir) folder =
        g_file_test(from, G_FILE_TEST_IS_SYMLINK) ? NULL : g_dir_open(from, 0, NULL);
    if (!folder)
        return rk_copy_file(from, to, error);
    if (!rk_make_folders(to, error))
        return false;
    for (const char *name; (name = g_dir_read_name(folder));) {
        g_autofree char *source = g_build_filename(from, name, NULL);
        g_autofree char *copy = g_build_filename(to, name, NULL);
        if (!rk_copy_sources(source, copy, error))
            return false;
    }
    return true;
}

static bool is_in_name(char character)
{
    return character && !strchr("/ \t\n'\":;,=()<>|&", character);
}

char *rk_replace_folder(const char *text, const char *from, const char *to)
{
    GString *result = g_string_new(NULL);
    const char *rest = text;
    for (const char *at; (at = strstr(rest, from)); rest = at + strlen(from)) {
        /* What is joined on in front is a longer path, unless it is an option such as -I. */
        const char *word = at;
        while (word > text && is_in_name(word[-1]))
            word--;
        bool is_start = word == at || (*word == '-' && (word == text || word[-1] != '/'));
        g_string_append_len(result, rest, at - rest);
        g_string_append(result, is_start && !is_in_name(at[strlen(from)]) ? to : from);
    }
    return g_string_free(g_string_append(result, rest), FALSE);
}
