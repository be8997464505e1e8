/* What the commands that record share: where the profile goes, and how they end. */
#pragma once

#include "profile/profile.h"

#include <sys/types.h>

typedef struct {
    char *path; /* As the user chose it, or NULL for a new file named after `stem`. */
    char *stem;
} RkDestination;

/** Settles the name and makes sure that it can be written, before anything is measured. `pattern`
 * is the value of -o, or NULL. */
bool rk_destination_init(RkDestination *destination, const char *pattern, const char *program,
                         const char *recorder, pid_t pid, GError **error);
void rk_destination_clear(RkDestination *destination);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RkDestination, rk_destination_clear)

/** Saves the profile, prints the summary and returns the exit status. */
int rk_finish_recording(const RkProfile *profile, const RkDestination *destination, bool is_quiet,
                        int wait_status, GError **error);

/** The exit status for a recording that failed. */
int rk_recording_failure(const GError *error);
