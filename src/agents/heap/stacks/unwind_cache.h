/* One thread's cache of what unwinding needs: the unwind rule of each return address that it has
 * met, and which pages of its stack can be read. */
#pragma once

#include "agents/heap/runtime/hash_map.h"
#include "unwind/rule.h"

#pragma GCC visibility push(hidden)

enum {
    /* A further RkRuleKind, for frames that gcc has aligned: the frame base is stored at the frame
     * pointer + base_offset, and the caller's frame pointer at the frame pointer. */
    RK_RULE_REALIGNED = RK_RULE_OUTERMOST + 1,
    RK_KNOWN_PAGES = 64,
};

/** What is known about one address in the code. */
typedef struct {
    uint64_t place; /* See rk_place(). */
    RkRule rule;
} RkFrameInfo;

typedef struct {
    RkHashMap index; /* From an address to 1 + its position in `infos`. */
    RkFrameInfo *infos;
    uint32_t capacity;
    RkFrameInfo newest; /* What rk_unwind_cache_add() returns. */
    RkHashMap
        guesses; /* From a caller's and a callee's address to an RkGuess; see frame_guess.h. */
    uint64_t readable_pages[RK_KNOWN_PAGES]; /* Their addresses, with all bits inverted. */
} RkUnwindCache;

/** An address inside the instruction that a frame is executing. `pc` is a return address, and so
 * just past the call, unless a signal has interrupted the code there. */
static inline uint64_t rk_code_address(uint64_t pc, bool is_interrupted)
{
    return is_interrupted ? pc : pc - 1;
}

/* Call these two on the agent's stack. */

/** Whether a table has call-frame information for this address. */
bool rk_code_has_unwind_rules(uint64_t address);

/** Finds the row for an address whose rule is not compact. */
bool rk_code_find_row(uint64_t address, RkCfiRow *row);

/** The slow path of rk_unwind_cache_find(). */
const RkFrameInfo *rk_unwind_cache_add(RkUnwindCache *cache, uint64_t pc, bool is_interrupted);

/** NULL if the address is not in the cache. The result is valid until one is added. Here and below,
 * `pc` may be as it is on the stack, with a pointer authentication code. */
RK_HOT const RkFrameInfo *rk_unwind_cache_find_known(const RkUnwindCache *cache, uint64_t pc,
                                                     bool is_interrupted)
{
    uint32_t position = rk_hash_map_find(&cache->index, rk_arch_code_address(pc), is_interrupted);
    return RK_LIKELY(position) ? &cache->infos[position - 1] : NULL;
}

/** The result is valid until the next call. An address that is not in the cache is added if the
 * thread is on the agent's stack, and otherwise gives NULL. */
RK_HOT const RkFrameInfo *rk_unwind_cache_find(RkUnwindCache *cache, uint64_t pc,
                                               bool is_interrupted)
{
    const RkFrameInfo *info = rk_unwind_cache_find_known(cache, pc, is_interrupted);
    return RK_LIKELY(info) || !rk_is_on_agent_stack
               ? info
               : rk_unwind_cache_add(cache, rk_arch_code_address(pc), is_interrupted);
}

/** The slow path of rk_unwind_cache_can_read(), which asks the kernel. */
bool rk_unwind_cache_probe_page(RkUnwindCache *cache, uint64_t address);

/** Whether `address` is that of an aligned word which can be read. */
RK_HOT bool rk_unwind_cache_can_read(RkUnwindCache *cache, uint64_t address)
{
    /* The low bits are kept, so that a word which is not aligned never matches. */
    uint64_t page = address & (-(uint64_t)RK_MIN_PAGE_SIZE | 7);
    return RK_LIKELY(cache->readable_pages[address / RK_MIN_PAGE_SIZE % RK_KNOWN_PAGES] == ~page) ||
           rk_unwind_cache_probe_page(cache, address);
}

#pragma GCC visibility pop
