/* Cachegrind's model of a cache: sets of lines in true LRU order, all empty at first.
 *
 * In a first-level cache, each way has the time of its last use. A table by the low bits of a
 * line's number, many times larger than the cache, says where most lines are. So a hit is one
 * comparison and one store, and only a miss has to look at the set. The last level is seldom asked,
 * and keeps each set in order instead. */
#pragma once

#include "agents/count/plan.h"
#include "agents/system_x86_64.h"

enum {
    RK_TABLE_LINES = 1 << 14,
    RK_USUAL_WAYS = 8,     /* The search is compiled for this number too. */
    RK_TIME_OF_ACCESS = 2, /* One for each line that it may lie in. */
};

typedef struct {
    uint32_t line_bits;
    uint32_t set_mask;
    uint32_t ways;
} RkCacheShape;

typedef struct {
    uint64_t line;
    uint32_t word;            /* Where the time of its way is. */
    uint32_t has_been_shared; /* Otherwise a line that is not here is not in the cache. */
} RkTableEntry;

typedef struct {
    RkTableEntry table[RK_TABLE_LINES];
    uint64_t words[]; /* For each set, the times of its ways and then their lines. */
} RkFirstLevel;

static inline RkCacheShape rk_cache_shape(RkCacheGeometry geometry)
{
    return (RkCacheShape){(uint32_t)__builtin_ctz(geometry.line_size),
                          geometry.size / geometry.line_size / geometry.ways - 1, geometry.ways};
}

static inline uint64_t rk_cache_bytes(const RkCacheShape *shape, RkCacheLevel level)
{
    uint64_t lines = (shape->set_mask + UINT64_C(1)) * shape->ways;
    return level == RK_LL ? lines * sizeof(uint64_t)
                          : sizeof(RkFirstLevel) + 2 * lines * sizeof(uint64_t);
}

/* Without a branch, which would be hard to predict. */
RK_HOT uint64_t rk_oldest_way(const uint64_t *times, uint64_t ways)
{
    uint64_t chosen = 0;
    uint64_t oldest = times[0];
#pragma GCC unroll 8
    for (uint64_t way = 1; way < ways; way++) {
        chosen = times[way] < oldest ? way : chosen;
        oldest = times[way] < oldest ? times[way] : oldest;
    }
    return chosen;
}

/* Returns whether the line had to be added to its set. */
RK_HOT bool rk_enter_line(const RkCacheShape *shape, RkFirstLevel *cache, RkTableEntry *entry,
                          uint64_t line)
{
    uint64_t ways = shape->ways;
    uint64_t first_word = 2 * (line & shape->set_mask) * ways;
    uint64_t *lines = &cache->words[first_word + ways];
    uint64_t way = entry->has_been_shared ? 0 : ways;
    while (way < ways && lines[way] != line)
        way++;
    bool misses = way == ways;
    if (misses) {
        way = ways == RK_USUAL_WAYS ? rk_oldest_way(lines - ways, RK_USUAL_WAYS)
                                    : rk_oldest_way(lines - ways, ways);
        RkTableEntry *evicted = &cache->table[lines[way] % RK_TABLE_LINES];
        evicted->line = evicted->line == lines[way] ? 0 : evicted->line;
        lines[way] = line;
    }
    *entry = (RkTableEntry){line, (uint32_t)(first_word + way),
                            entry->has_been_shared | (entry->line != 0)};
    return misses;
}

RK_HOT bool rk_first_level_misses_line(const RkCacheShape *shape, RkFirstLevel *cache,
                                       uint64_t line, uint64_t time)
{
    RkTableEntry *entry = &cache->table[line % RK_TABLE_LINES];
    bool misses = entry->line != line && rk_enter_line(shape, cache, entry, line);
    cache->words[entry->word] = time;
    return misses;
}

static inline uint64_t *rk_last_level_set(const RkCacheShape *shape, uint64_t *sets, uint64_t line)
{
    return &sets[(line & shape->set_mask) * shape->ways];
}

static inline bool rk_last_level_misses_line(const RkCacheShape *shape, uint64_t *sets,
                                             uint64_t line)
{
    uint64_t *way = rk_last_level_set(shape, sets, line);
    uint64_t moving = line;
    for (const uint64_t *end = way + shape->ways; way < end; way++) {
        uint64_t resident = *way;
        *way = moving;
        if (resident == line)
            return false;
        moving = resident;
    }
    return true;
}

/* For both, `size` is at most a line's. */

/** `time` must grow by RK_TIME_OF_ACCESS from call to call. */
RK_HOT bool rk_first_level_misses(const RkCacheShape *shape, RkFirstLevel *cache, uint64_t address,
                                  uint64_t size, uint64_t time)
{
    bool misses = false;
    for (uint64_t line = address >> shape->line_bits;
         line <= (address + size - 1) >> shape->line_bits; line++)
        misses |= rk_first_level_misses_line(shape, cache, line, time++);
    return misses;
}

static inline bool rk_last_level_misses(const RkCacheShape *shape, uint64_t *sets, uint64_t address,
                                        uint64_t size)
{
    bool misses = false;
    for (uint64_t line = address >> shape->line_bits;
         line <= (address + size - 1) >> shape->line_bits; line++)
        misses |= rk_last_level_misses_line(shape, sets, line);
    return misses;
}
