/* Cachegrind's model of a cache: sets of lines in true LRU order, all empty at first.
 *
 * In a first-level cache, each way has the time of its last use, and a table by the low bits of an
 * address hints at its way. So a hit is one comparison and one store, and only a miss has to look
 * at the set. The last level is seldom asked, and keeps each set in order instead. */
#pragma once

#include "agents/count/plan.h"
#include "agents/system_x86_64.h"

enum {
    RK_HINTS = 1 << 16,
    RK_USUAL_WAYS = 8, /* The search is compiled for this number too. */
};

/* Set in the address of a fetch, so that the two first-level caches can share their tables. */
#define RK_FETCHED (UINT64_C(1) << 63)

typedef struct {
    uint32_t line_bits;
    uint32_t set_mask;
    uint32_t ways;
    uint32_t first_way; /* Among those of both first-level caches. */
} RkCacheShape;

typedef struct {
    uint16_t *hints;
    uint64_t *starts; /* For each way, the address of its line. */
    uint64_t *times;
    uint32_t hint_bits; /* There is a hint for each line of the shortest kind. */
} RkFirstLevel;

static inline uint32_t rk_cache_lines(const RkCacheShape *shape)
{
    return (shape->set_mask + 1) * shape->ways;
}

RK_HOT uint16_t *rk_hint_for(const RkFirstLevel *level, uint64_t address)
{
    return &level->hints[(address >> level->hint_bits) % RK_HINTS];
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

RK_HOT bool rk_set_misses(const RkFirstLevel *level, uint64_t first_way, uint64_t ways,
                          uint64_t start, uint64_t *way)
{
#pragma GCC unroll 8
    for (uint64_t i = 0; i < ways; i++) {
        if (RK_UNLIKELY(level->starts[first_way + i] == start)) {
            *way = first_way + i;
            return false;
        }
    }
    *way = first_way + rk_oldest_way(&level->times[first_way], ways);
    level->starts[*way] = start;
    return true;
}

RK_HOT bool rk_first_level_misses_line(const RkCacheShape *shape, const RkFirstLevel *level,
                                       uint64_t address, uint64_t time)
{
    uint64_t line = address >> shape->line_bits;
    uint64_t start = line << shape->line_bits;
    uint16_t *hint = rk_hint_for(level, address);
    uint64_t way = *hint;
    bool misses = false;
    if (level->starts[way] != start) {
        uint64_t first_way = shape->first_way + (line & shape->set_mask) * shape->ways;
        misses = shape->ways == RK_USUAL_WAYS
                     ? rk_set_misses(level, first_way, RK_USUAL_WAYS, start, &way)
                     : rk_set_misses(level, first_way, shape->ways, start, &way);
        *hint = (uint16_t)way;
    }
    level->times[way] = time;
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

/** `time` must grow by at least 2 from call to call. */
RK_HOT bool rk_first_level_misses(const RkCacheShape *shape, const RkFirstLevel *level,
                                  uint64_t address, uint64_t size, uint64_t time)
{
    uint64_t last = address + size - 1;
    bool misses = rk_first_level_misses_line(shape, level, address, time);
    if ((address ^ last) >> shape->line_bits)
        misses |= rk_first_level_misses_line(shape, level, last, time + 1);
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
