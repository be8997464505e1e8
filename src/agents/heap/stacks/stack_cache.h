/* A cache of the call stacks that one thread allocates from often, to find their sites without
 * unwinding.
 *
 * A stack is known by the words that unwinding has read from it, innermost first. If they all still
 * have their values, the call stack is the same. Each match also shows that the next word belongs
 * to a live frame, so it is safe to read.
 *
 * The lists of words form a trie, so no word is compared twice. Where a word has another value, a
 * hash table has the branch to go on with. */
#pragma once

#include "agents/heap/stacks/unwinder.h"

#pragma GCC visibility push(hidden)

enum {
    /* Beyond this many, unwinding is quicker. */
    RK_STACK_CACHE_MOST_BRANCHES = 4
};

typedef struct {
    /* The word that had another value, or for a whole stack the slot of its return address. */
    const void *from;
    /* They end with a sentinel: a word whose slot is the cache's first field and whose value is the
     * site's address, inverted. That never matches, and so ends the comparison. */
    const RkStackWord *words;
} RkStackBranch;

typedef struct {
    RkStackBranch *branches; /* The hash table. */
    uint32_t branch_mask;
    uint32_t branch_count;
    RkStackWord *words;
    uint32_t used;
    uint32_t capacity;
    uint32_t hits; /* Both are counted since the last review of the hit rate. */
    uint32_t misses;
    uint32_t calls_to_bypass; /* The cache is off for these calls, after too many misses. */
    uint32_t bypass_length;   /* What the last review set that to. */
    /* The branch that the last lookup lacked: its place, which is NULL if none may be added, its
     * `from`, and the slot of its first word. */
    RkStackBranch *missed;
    const void *missed_from;
    const uint64_t *missed_slot;
} RkStackCache;

/** Returns the site for the callers of the hook that has `frame`, or NULL. */
RK_HOT RkSiteStats *rk_stack_cache_find(RkStackCache *cache, RkHookFrame frame)
{
    if (RK_UNLIKELY(cache->calls_to_bypass))
        return NULL;
    const uint64_t *slot = &frame.record[1];
    /* Hooks whose frames differ in size can have one slot for callers at different depths. */
    uint64_t above_slot = rk_arch_caller_sp(frame) - (uintptr_t)(slot + 1);
    const void *from = (const void *)((uintptr_t)slot + (above_slot << 48));
    for (unsigned left = RK_STACK_CACHE_MOST_BRANCHES; left; left--) {
        uint32_t at = rk_hash(*slot + ((uintptr_t)from << 8)) & cache->branch_mask;
        for (; RK_UNLIKELY(cache->branches[at].from != from); at = (at + 1) & cache->branch_mask) {
            if (!cache->branches[at].from) {
                cache->missed = &cache->branches[at];
                cache->missed_from = from;
                cache->missed_slot = slot;
                return NULL;
            }
        }
        const RkStackWord *word = rk_stack_first_changed(cache->branches[at].words);
        slot = word->slot;
        if (RK_LIKELY(slot == (const uint64_t *)cache)) {
            cache->hits++;
            return (RkSiteStats *)~word->value;
        }
        from = word;
    }
    cache->missed = NULL;
    return NULL;
}

/** Empties the cache. It must have succeeded once before the other functions are called. */
bool rk_stack_cache_reset(RkStackCache *cache);

/** Offers the unwinder's last stack, which rk_stack_cache_find() has just missed. Only stacks that
 * come again are added. */
void rk_stack_cache_offer(RkStackCache *cache, RkUnwinder *unwinder, RkHookFrame frame,
                          const RkSiteStats *site);

#pragma GCC visibility pop
