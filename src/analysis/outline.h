/* A profile's stacks without their addresses, laid out so that a viewer needs only sums: a tree of
 * functions, and for each of its nodes the stacks of lines that it stands for. */
#pragma once

#include "analysis/selection.h"

/** A line of a function. Those of one function stand together. */
typedef struct {
    uint32_t function; /* An index into the outline's functions. */
    RkString file;
    uint32_t line;
} RkOutlineSite;

/** In pre-order. The first is the root. */
typedef struct {
    uint32_t parent;
    uint32_t function;
    bool was_called; /* As opposed to inlined. */
} RkOutlineNode;

/** In the order of their nodes. */
typedef struct {
    uint32_t parent;
    uint32_t site;
    uint32_t node;
    /* For a stack with cost, how many callers up its owner is; by rk_owner_stacks()'s `is_heap`. */
    uint32_t owner_steps[2];
} RkOutlineStack;

typedef struct {
    const RkSelection *selection;
    GArray *functions; /* uint32_t: ids in the profile. The first is 0, for unattributed cost. */
    GArray *sites;     /* RkOutlineSite */
    GArray *nodes;     /* RkOutlineNode */
    GArray *stacks;    /* RkOutlineStack */
    /* By the profile's ids; 0 for what has no cost. The empty stack becomes a child of the root. */
    uint32_t *function_of;
    uint32_t *stack_of;
} RkOutline;

/** It covers the selected rows, and the timeline if asked. `selection` must outlive it. */
RkOutline *rk_outline(const RkSelection *selection, bool with_timeline);
void rk_outline_free(RkOutline *outline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RkOutline, rk_outline_free)
