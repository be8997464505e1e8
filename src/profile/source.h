/* Per-line hashes of source files: enough to align two versions or notice an edit, and too short to
 * give the text away. */
#pragma once

#include "profile/profile.h"

/** The low 16 bits of XXH3-64 over the line without leading and trailing white space, so that
 * re-indenting and CRLF change nothing. */
uint16_t rk_source_hash_line(const char *line, size_t length);

/** Hashes every readable file that a frame names, as it is on disk now. */
void rk_profile_hash_sources(RkProfile *profile);
