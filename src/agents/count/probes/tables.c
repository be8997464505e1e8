#include "agents/count/probes/tables.h"

#include "agents/count/report.h"

RkTables rk_tables;

static int64_t take(uint64_t size)
{
    rk_tables.size += rk_page_up(size);
    return -(int64_t)(RK_STACKS_SIZE + rk_tables.size);
}

static void lay_out_caches(void)
{
    rk_tables.longest_access = UINT32_MAX;
    uint32_t ways = 0;
    for (int level = 0; level < RK_CACHE_LEVELS; level++) {
        RkCacheGeometry cache = rk_plan.caches[level];
        rk_tables.shapes[level] =
            (RkCacheShape){(uint32_t)__builtin_ctz(cache.line_size),
                           cache.size / cache.line_size / cache.ways - 1, cache.ways, ways};
        ways += level == RK_LL ? 0 : cache.size / cache.line_size;
        rk_tables.longest_access = RK_MIN(rk_tables.longest_access, cache.line_size);
    }
    rk_tables.hint_bits = (uint32_t)__builtin_ctz(rk_tables.longest_access);
    rk_tables.hints = take(RK_HINTS * sizeof(uint16_t));
    rk_tables.starts = take(ways * sizeof(uint64_t));
    rk_tables.times = take(ways * sizeof(uint64_t));
    rk_tables.last_level = take(rk_cache_lines(&rk_tables.shapes[RK_LL]) * sizeof(uint64_t));
    for (uint32_t top = 0; top <= UINT8_MAX; top++) {
        uint32_t number = rk_key_event(top << 24);
        const RkAccessKind *kind = &rk_access_kinds[number % RK_LENGTH(rk_access_kinds)];
        rk_tables.last_offsets[top] =
            rk_plan.caches[kind->event == RK_IR ? RK_I1 : RK_D1].line_size - kind->size +
            kind->before;
    }
}

void rk_tables_lay_out(void)
{
    if (rk_plan_needs_tallies(&rk_plan))
        rk_tables.recent_tallies = take(RK_RECENT_TALLIES * sizeof(RkTally *));
    if (rk_plan_simulates(&rk_plan))
        rk_tables.logs = take(sizeof(RkLogs));
    if (rk_plan.simulates_branches)
        rk_tables.predictor = take(sizeof(RkPredictor));
    if (rk_plan.simulates_caches)
        lay_out_caches();
}
