/* cachegrind.out as a profile; docs/cachegrind.md says how the two correspond. */
#pragma once

#include "formats/formats.h"
#include "profile/conditions.h"

/* The texts of the file's "desc:" lines, with newlines between them. */

/** What Cachegrind's and Callgrind's files have in common. */
bool rk_has_events_header(const char *text, size_t size);

/** Whether `command`, a "cmd:" line in the head `text`, leaves no room for the key after it, which
 * would tell Massif's files from Cachegrind's. */
bool rk_command_fills_head(const char *text, size_t size, const char *command);

/** Declines Callgrind's format, which extends this one. */
bool rk_cachegrind_probe(const uint8_t *head, size_t size);

/** The result still needs rk_profile_validate(). */
RkProfile *rk_cachegrind_read(RkInput *input, GError **error);

/** Writes every metric of every row, at the innermost frame of its stack. */
GBytes *rk_cachegrind_write(const RkProfile *profile, const RkWriteOptions *options,
                            GError **error);

/** Notes the unit of each event that is not a plain count. */
/** 0 stands for all. */
GBytes *rk_cachegrind_write_process(const RkProfile *profile, uint32_t process, GError **error);
void rk_cachegrind_explain(const RkProfile *profile, GPtrArray *notes);
