/* What the commands that compare two profiles share. */
#pragma once

#include "analysis/diff/diff.h"
#include "cli/options.h"
#include "profile/source_library.h"

typedef struct {
    GPtrArray *folders;         /* --source */
    const char *own_folders[2]; /* --old-source and --new-source */
    /* Set by rk_comparison_load() and rk_comparison_open(). */
    RkProfile *profiles[2];
    RkSourceLibrary *libraries[2];
    RkDiff *diff;
} RkComparison;

/* clang-format off */
#define RK_SOURCE_OPTIONS(comparison)                                                              \
    {"source", 0, "DIR", "also look for source text here; may be repeated",                        \
     .values = (comparison).folders},                                                              \
    {"old-source", 0, "DIR", "the sources that the old profile measured",                          \
     &(comparison).own_folders[RK_OLD]},                                                           \
    {"new-source", 0, "DIR", "the same for the new one; with both, imported\n"                     \
                             "profiles are compared by line", &(comparison).own_folders[RK_NEW]}
/* clang-format on */

RkComparison rk_comparison(void);
void rk_comparison_clear(RkComparison *comparison);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RkComparison, rk_comparison_clear)

/** Sets the profiles and the libraries, and hands those to `options`. */
bool rk_comparison_load(RkComparison *comparison, const char *old_path, const char *new_path,
                        RkDiffOptions *options, GError **error);

/** The same, and compares. */
bool rk_comparison_open(RkComparison *comparison, const char *old_path, const char *new_path,
                        const RkDiffOptions *options, GError **error);
