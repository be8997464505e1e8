/* Profiles, and tables of their costs. <reckon/reckon.h> has the rules for errors, ownership and
 * threads. Neither changes once it is made. */
#ifndef RECKON_PROFILE_H
#define RECKON_PROFILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct reckon_profile;
struct reckon_table;

/** Reads any format that the command does. -EBADMSG if the content is not understood. */
int reckon_profile_load(const char *path, struct reckon_profile **out);

/** `format` is "massif", "cachegrind", "callgrind", "folded", "pprof", or NULL for reckon's own.
 * The file appears whole or not at all. */
int reckon_profile_save(const struct reckon_profile *profile, const char *path, const char *format);

void reckon_profile_free(struct reckon_profile *profile);

/* These give NULL after the last, and texts that last as the profile does. */
const char *reckon_profile_metric(const struct reckon_profile *profile, size_t index);
/** What was lost or estimated. */
const char *reckon_profile_note(const struct reckon_profile *profile, size_t index);

enum reckon_grouping {
    RECKON_BY_FUNCTION,
    RECKON_BY_LINE,
    RECKON_BY_FILE,
    RECKON_BY_MODULE,
};

struct reckon_query {
    size_t size;
    const char *metric; /* NULL for the profile's first. */
    enum reckon_grouping by;
    bool sorts_by_total;
    const char *focus;  /* Keep only stacks with a function that matches this regular expression. */
    const char *ignore; /* Drop those. */
};

/* `query` may be NULL. A table does not depend on its profiles. */

/** As `reckon top`: the largest first. */
int reckon_profile_rank(const struct reckon_profile *profile, const struct reckon_query *query,
                        struct reckon_table **out);

/** As `reckon tree`: each function before its callees, of which the largest comes first. */
int reckon_profile_tree(const struct reckon_profile *profile, const struct reckon_query *query,
                        struct reckon_table **out);

/** As `reckon diff`: the largest change first. */
int reckon_profile_diff(const struct reckon_profile *before, const struct reckon_profile *after,
                        const struct reckon_query *query, struct reckon_table **out);

/** Texts are never NULL, and last as the table does. Costs are in the metric's own unit. */
struct reckon_row {
    const char *function;
    const char *module;
    const char *file;
    uint32_t line;
    uint32_t depth; /* In a tree; 0 for the outermost functions. */
    double self;    /* In its own code. */
    double total;   /* With its callees. A stack counts once, however often the row recurs in it. */
    double self_before; /* In a diff, which has no totals. */
    bool is_edited;     /* In a diff. */
};

size_t reckon_table_size(const struct reckon_table *table);
/** NULL after the last. */
const struct reckon_row *reckon_table_row(const struct reckon_table *table, size_t index);
/** What the rows' costs are shares of; in a diff, the new profile's. */
double reckon_table_whole(const struct reckon_table *table);
/** NULL after the last. */
const char *reckon_table_note(const struct reckon_table *table, size_t index);
void reckon_table_free(struct reckon_table *table);

#ifdef __cplusplus
}
#endif

#endif
