/* What a run of a suite is asked to measure. The store keeps that with the figures, to know later
 * whether they are of the same benchmarks, and whether a commit needs another run. */
#pragma once

#include "bench/suite/suite.h"

/** Its texts are interned. A *definition* is a digest of all that the suite says about a
 * benchmark's work, with the files that `harness` names. */
typedef struct {
    /* From "DEFINITION NAME", for each entry of the suite or else each pattern that the user gave,
     * to the measures that it is taken with: a bit for each. */
    GHashTable *requests;
    GHashTable *entries;     /* The same for all entries of the suite. */
    GHashTable *definitions; /* From the name of each entry. */
    const char *definition;  /* Of all entries together. */
    char *const *patterns;   /* Borrowed. */
    uint32_t measures;       /* Of any. */
    /* The suite's file from the repository's root; or the folder and the command, if the command
     * line gave the benchmark. */
    const char *suite;
    const char *architecture; /* Each has a history of its own. */
    const char *build;        /* May be NULL. */
    bool has_own_build;       /* The command line gave that. */
} RkStoreScope;

/** `path` is that of the suite's file, or NULL. `patterns` is empty for the whole suite. */
RkStoreScope rk_store_scope(const RkSuite *suite, const char *root, const char *path,
                            char *const *patterns, bool has_own_build);
void rk_store_scope_clear(RkStoreScope *scope);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RkStoreScope, rk_store_scope_clear)

GHashTable *rk_store_requests_new(void);
void rk_store_requests_add(GHashTable *requests, const char *key, uint32_t measures);

/** Adds a request for an entry or a pattern. */
void rk_store_scope_request(RkStoreScope *scope, const char *name);

/** NULL if the suite has no such entry. */
const char *rk_store_scope_definition(const RkStoreScope *scope, const char *entry);

/** Whether figures that were stored with `other` are of the same suite and build. Their
 * architecture may differ. */
bool rk_store_scope_matches(const RkStoreScope *scope, const RkStoreScope *other);

/** Whether runs that were made with the requests `tried` leave nothing to do. */
bool rk_store_scope_is_covered(const RkStoreScope *scope, GHashTable *tried);

/** Whether any of those is for a benchmark as it is wanted now. */
bool rk_store_scope_overlaps(const RkStoreScope *scope, GHashTable *tried);

/** Whether the user has asked to see what has this name. */
bool rk_store_scope_shows(const RkStoreScope *scope, const char *name);
