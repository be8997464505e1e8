/* A checkout is one side's copy of its sources. It is kept from one check to the next, and only the
 * files that differ are written. The user's repository is only read. Files are identified by the
 * names that path_map.h defines. Call rk_interrupts_hold() first. */
#pragma once

#include "bench/git/sources.h"
#include "bench/system/folder.h"
#include "bench/workspace/path_map.h"

#include <stdint.h>

typedef struct {
    uint64_t origin; /* Identifies the blob or the user's file that it came from; 0 if unknown. */
    uint64_t digest; /* A digest of its bytes and of whether it is executable. */
    uint64_t stamp;  /* The rk_file_stamp() of the copy. */
} RkCopiedFile;

typedef struct {
    const RkFolder *slot;
    RkFolder *home;  /* The folder with all that belongs to the side. */
    RkFolder *files; /* The folder in `home` that is the `top` of the path map. */
    RkPathMap path_map;
    const RkSources *sources;
    GHashTable *copied;       /* From a name to its RkCopiedFile. */
    GHashTable *repositories; /* From the name of a .git folder to its RkCopiedFile. */
    /* From the name of each folder that holds sources to an array of its entries. */
    GHashTable *folders;
    GPtrArray *added; /* The names of the sources that were new in the last update. */
    /* The path of a source that the last update found changed by a build, or NULL. */
    char *altered;
} RkCheckout;

/** The folder `side` in `slot`, as the last check left it. `slot` and `sources` must outlive the
 * result. */
RkCheckout *rk_checkout_open(const RkFolder *slot, const char *side, const char *root,
                             const RkSources *sources, GError **error);
void rk_checkout_free(RkCheckout *checkout);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RkCheckout, rk_checkout_free)

/** Brings every source up to date, and gives the present time to those that change. */
bool rk_checkout_update(RkCheckout *checkout, GError **error);

/** Removes all files that are not sources, except the names in `kept`, which may be NULL. */
void rk_checkout_sweep(const RkCheckout *checkout, GHashTable *kept);

/** Leaves nothing but the sources, dated as in a new copy. */
bool rk_checkout_reset(RkCheckout *checkout, GError **error);

/** Calls `visit` for each file, link and empty folder that is not a source. */
void rk_checkout_visit_others(const RkCheckout *checkout,
                              void (*visit)(void *data, const char *name), void *data);

/** The digest of a source, or of the repository that a name in .git belongs to; or 0. */
uint64_t rk_checkout_digest(const RkCheckout *checkout, const char *name);

/** A digest of all the sources and their names. */
uint64_t rk_checkout_whole_digest(const RkCheckout *checkout);

/** Whether a source, or a folder that holds one, has this name. */
bool rk_checkout_has(const RkCheckout *checkout, const char *name);

/** Whether the name is that of one of the checkout's .git folders, or lies in one. */
bool rk_checkout_is_git_file(const RkCheckout *checkout, const char *name);

/** The names of the sources that differ, or that only one has. They belong to the checkouts. */
GHashTable *rk_checkout_changes(const RkCheckout *old, const RkCheckout *new);
