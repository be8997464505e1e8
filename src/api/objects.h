/* What stands behind the public handles. */
#pragma once

#include "profile/profile.h"

#include <reckon/reckon.h>

struct reckon_profile {
    RkProfile *model;
    uint64_t serial; /* Of a batch: it differs from every other one's. */
};

struct reckon_table {
    GArray *rows; /* struct reckon_row */
    GPtrArray *notes;
    GStringChunk *texts;
    double whole;
};

/** Reads a file's content. Returns as a public function does. */
int rk_api_profile_from_bytes(GBytes *content, struct reckon_profile **out);

/** `notes` may be NULL. */
struct reckon_table *rk_api_table_new(double whole, const GPtrArray *notes);

/** Copies the row's texts. */
void rk_api_table_add(struct reckon_table *table, struct reckon_row row);

/** Says what is being run, which otherwise only the first sample does. */
void rk_call_tree_name_run(struct reckon_call_tree *tree, const struct reckon_profiler *profiler);

/** What it has gathered so far. It changes with the next sample. */
const RkProfile *rk_call_tree_model(const struct reckon_call_tree *tree);

typedef struct reckon_profile RkApiProfile;
typedef struct reckon_profiler RkApiProfiler;
typedef struct reckon_table RkApiTable;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RkApiProfile, reckon_profile_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RkApiProfiler, reckon_profiler_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RkApiTable, reckon_table_free)
