/* A comparison, in every format. */
#pragma once

#include "analysis/diff/diff.h"
#include "profile/source_library.h"
#include "views/page.h"

/** `libraries` has one for each side. `max_rows` may be 0 for all. */
void rk_print_diff(const RkPage *page, const RkDiff *diff, RkSourceLibrary *const libraries[2],
                   size_t max_rows);
