/* The built-in analyzers. Add one's _analyze function to a profiler, with the object as its data.
 * <reckon/reckon.h> has the rules for errors, ownership and threads. Results are copies, so
 * collecting can go on while they are read. */
#ifndef RECKON_ANALYZERS_H
#define RECKON_ANALYZERS_H

#include <reckon/profile.h>
#include <reckon/profiler.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Counts how often each function is seen. Its memory follows the functions. */
struct reckon_frequency;

#define RECKON_ALL_LEVELS UINT32_MAX

struct reckon_frequency *reckon_frequency_new(void);
void reckon_frequency_free(struct reckon_frequency *frequency);
void reckon_frequency_analyze(const struct reckon_sample *sample, void *frequency);
void reckon_frequency_reset(struct reckon_frequency *frequency);

/** From now on, a sample counts inclusively for its innermost function and this many callers: with
 * e calling d, c, b and a in turn, the default of 3 counts it for a, b, c and d. */
void reckon_frequency_set_level(struct reckon_frequency *frequency, uint32_t level);

/* In these tables, which the caller frees, a row's `self` is its exclusive samples and `total` its
 * inclusive ones. They have the functions that have any, the most first. */
struct reckon_table *reckon_frequency_inclusive(const struct reckon_frequency *frequency);
struct reckon_table *reckon_frequency_exclusive(const struct reckon_frequency *frequency);

/** Keeps whole stacks with their lines. Its memory follows the distinct stacks: past the first 256
 * threads, short-lived ones are taken together. */
struct reckon_call_tree;

struct reckon_call_tree *reckon_call_tree_new(void);
void reckon_call_tree_free(struct reckon_call_tree *tree);
void reckon_call_tree_analyze(const struct reckon_sample *sample, void *tree);
void reckon_call_tree_reset(struct reckon_call_tree *tree);

/** A profile with the metrics cpu_ns and samples: for reckon_profile_tree(), to rank, diff or save.
 */
int reckon_call_tree_profile(const struct reckon_call_tree *tree, struct reckon_profile **out);

#ifdef __cplusplus
}
#endif

#endif
