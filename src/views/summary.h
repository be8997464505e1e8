/* What a recorder says when the program has ended. */
#pragma once

#include "profile/profile.h"
#include "views/page.h"

/** `path` is where the profile was saved, or NULL if it could not be. */
void rk_print_summary(const RkPage *page, const RkProfile *profile, const char *path);
