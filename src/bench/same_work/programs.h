/* Reading the programs and libraries that a side has built: their compilers, and digests of
 * code. */
#pragma once

#include "bench/run/suite_run.h"

/** Looks at the project's files that the traced run loaded. Records their compilers in the side's
 * result, and notes missing debug information. In the user's own folder, also looks for a source
 * that is newer than they are. */
void rk_programs_inspect(RkSide *side);

/** A digest of the loaded sections of a program or library, without its build id and the path of
 * the checkout. */
uint64_t rk_programs_digest_image(const RkSide *side, const char *path);

/** Whether the two files have their functions and variables at the same addresses. */
bool rk_programs_have_same_layout(const char *path, const char *other);

/** Adds the digests of the project's functions that have cost in `profile` to the side's result. */
void rk_programs_digest_functions(const RkSide *side, const RkProfile *profile);
