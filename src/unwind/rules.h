/* The unwind rules of one module, worked out on first use and cached by linked address. */
#pragma once

#include "base/sorted.h"
#include "unwind/go_stacks.h"
#include "unwind/rule.h"

#include <glib.h>

typedef struct RkRules RkRules;

/** `entry_point` is where the module starts as a program, or 0. */
RkRules *rk_rules_new(uint64_t entry_point);
void rk_rules_free(RkRules *rules);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RkRules, rk_rules_free)

/** Adds a section, whose data must outlive `rules`, and indexes it if it has no index. Sections are
 * searched in the order in which they were added. */
void rk_rules_add_section(RkRules *rules, RkCfi section);

/** Says that the function that starts at `address` changes stacks. Call it before any lookup. */
void rk_rules_add_go_switch(RkRules *rules, uint64_t address, RkGoSwitch how);

/** Enumerates the sections for which we had to build an index: the one with this number, from 0, or
 * NULL after the last. */
const RkCfi *rk_rules_indexed_section(const RkRules *rules, size_t number);

/** For RK_RULE_GENERAL and RK_RULE_SIGNAL it also sets `*row`, valid until the next call. `map`
 * reads the module's code. */
RkRule rk_rules_at(RkRules *rules, const RkCodeMap *map, RkCodeLocation location,
                   const RkCfiRow **row);

/** Appends the start of each unwind entry, as a uint64_t. */
void rk_rules_list_starts(const RkRules *rules, GArray *starts);

/** The range of the unwind entry (FDE) that covers `address`; zeros if there is none. */
RkSpan rk_rules_function(const RkRules *rules, uint64_t address);

/** The cache in which walk.c keeps the results of rk_stack_depth(), by address. */
GHashTable *rk_rules_stack_depths(RkRules *rules);
