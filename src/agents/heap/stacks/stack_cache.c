#include "agents/heap/stacks/stack_cache.h"

#include "agents/heap/runtime/private_memory.h"

#include <string.h>

enum {
    MIN_CAPACITY = 1 << 7,
    MAX_CAPACITY = 1 << 16,
    WORDS_PER_SLOT = 4,
    /* A stack that is not in the cache is added on one in so many of its allocations. */
    ADMISSION_PERIOD = 8,
    MISSES_PER_REVIEW = 1 << 8,
    SHORTEST_BYPASS = 1 << 9,
    LONGEST_BYPASS = 1 << 15,
};

static size_t table_size(uint32_t capacity)
{
    return capacity / WORDS_PER_SLOT * sizeof(RkStackBranch);
}

static size_t whole_size(uint32_t capacity)
{
    return table_size(capacity) + capacity * sizeof(RkStackWord);
}

static bool resize(RkStackCache *cache, uint32_t capacity)
{
    char *memory = rk_private_new(whole_size(capacity));
    if (!memory)
        return false;
    rk_private_free(cache->branches, whole_size(cache->capacity));
    cache->branches = (RkStackBranch *)memory;
    cache->branch_mask = capacity / WORDS_PER_SLOT - 1;
    cache->branch_count = 0;
    cache->words = (RkStackWord *)(memory + table_size(capacity));
    cache->capacity = capacity;
    cache->used = 0;
    return true;
}

bool rk_stack_cache_reset(RkStackCache *cache)
{
    if (cache->used)
        memset(cache->branches, 0, table_size(cache->capacity));
    cache->branch_count = 0;
    cache->used = 0;
    return cache->capacity || resize(cache, MIN_CAPACITY);
}

/* Counts a miss, and turns the cache off if most lookups miss, for longer each time in a row. In a
 * recursion with several call sites, stacks hardly repeat, and a failed lookup is expensive. */
static bool is_bypassed(RkStackCache *cache)
{
    if (cache->calls_to_bypass) {
        cache->calls_to_bypass--;
        return true;
    }
    cache->misses++;
    if (cache->misses == MISSES_PER_REVIEW) {
        uint32_t longer = cache->bypass_length ? 2 * cache->bypass_length : SHORTEST_BYPASS;
        if (cache->hits >= cache->misses)
            cache->bypass_length = 0;
        else if (longer <= LONGEST_BYPASS)
            cache->bypass_length = longer;
        cache->calls_to_bypass = cache->bypass_length;
        cache->hits = 0;
        cache->misses = 0;
    }
    return false;
}

void rk_stack_cache_offer(RkStackCache *cache, RkUnwinder *unwinder, RkHookFrame frame,
                          const RkSiteStats *site)
{
    if (is_bypassed(cache) || !cache->missed || !unwinder->last.count ||
        site->allocations % ADMISSION_PERIOD != 2)
        return;
    if (unwinder->last.count * RK_MAX_READS_PER_STEP >= cache->capacity - cache->used ||
        cache->branch_count > cache->branch_mask / 2) {
        /* The cache is full. Entries are quick to make again, so none are kept when it grows. */
        if (cache->capacity == MAX_CAPACITY || !resize(cache, 2 * cache->capacity))
            rk_stack_cache_reset(cache);
        return;
    }
    RkStackWord *kept = cache->words + cache->used;
    const RkStackWord *end = rk_unwinder_list_words(unwinder, frame, kept);
    /* The trie has the words before the one that was missed. */
    const RkStackWord *word = kept;
    while (word < end && word->slot != cache->missed_slot)
        word++;
    if (word == end)
        return;
    *cache->missed = (RkStackBranch){.from = cache->missed_from, .words = kept};
    cache->branch_count++;
    while (word < end)
        *kept++ = *word++;
    *kept++ = (RkStackWord){.slot = (const uint64_t *)cache, .value = ~(uintptr_t)site};
    cache->used = (uint32_t)(kept - cache->words);
}
