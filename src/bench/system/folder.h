/* Folders that reckon may write to. Every write and removal in bench/ goes through this file.
 *
 * A folder is an open descriptor, and a name is a relative path inside it. The name is followed one
 * component at a time, never through a link or "..", so nothing outside the folder can change. */
#pragma once

#include "base/error.h"

#include <sys/stat.h>

typedef struct {
    char *path; /* Absolute and without links. For reading, and for the programs that are run. */
    int fd;
    int lock_fd;
    /* All its content is reckon's, so a file or link that is in the way of a name may be
     * removed. */
    bool is_private;
} RkFolder;

/** Opens a folder that the user has chosen, and makes it if need be. Links in `path` are
 * followed. */
RkFolder *rk_folder_open(const char *path, bool is_private, GError **error);
RkFolder *rk_folder_open_child(const RkFolder *parent, const char *name, GError **error);
void rk_folder_free(RkFolder *folder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RkFolder, rk_folder_free)

/** Opens and locks a private sub-folder, until it is freed or this process ends. Returns NULL
 * without an error if another process has it locked. */
RkFolder *rk_folder_claim(const RkFolder *parent, const char *name, GError **error);

/** The caller frees the result. */
char *rk_folder_path(const RkFolder *folder, const char *name);

/** The names in any folder on disk, sorted; none if it cannot be read. */
GPtrArray *rk_folder_list(const char *path);

/* These make the folders above `name`, and replace what is there. */

bool rk_folder_make(const RkFolder *folder, const char *name, GError **error);
bool rk_folder_write(const RkFolder *folder, const char *name, GBytes *content, GError **error);
bool rk_folder_write_text(const RkFolder *folder, const char *name, const char *text,
                          GError **error);
bool rk_folder_write_script(const RkFolder *folder, const char *name, const char *text,
                            GError **error);
bool rk_folder_link(const RkFolder *folder, const char *name, const char *target, GError **error);
bool rk_folder_move(const RkFolder *from, const char *from_name, const RkFolder *folder,
                    const char *name, GError **error);

/** Copies a file, a link or a whole folder from anywhere, with modes, times and holes. Other kinds
 * of file are skipped. Call rk_interrupts_hold() first. */
bool rk_folder_copy(const char *from, const RkFolder *folder, const char *name, GError **error);

/** Sets the time of a file or of a link itself. */
void rk_folder_set_time(const RkFolder *folder, const char *name, struct timespec time);

/** Removes a file, a link or a whole folder. Returns whether it is gone. */
bool rk_folder_remove(const RkFolder *folder, const char *name);
void rk_folder_remove_if_empty(const RkFolder *folder, const char *name);
