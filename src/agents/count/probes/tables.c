#include "agents/count/probes/tables.h"

#include "agents/count/report.h"

RkTables rk_tables;

static int64_t take(uint64_t size)
{
    rk_tables.size += rk_page_up(size);
    return -(int64_t)(RK_STACKS_SIZE + rk_tables.size);
}

void rk_tables_lay_out(void)
{
    if (rk_plan_needs_tallies(&rk_plan))
        rk_tables.recent_tallies = take(RK_RECENT_TALLIES * sizeof(RkTally *));
    if (rk_plan.simulates_branches)
        rk_tables.predictor = take(sizeof(RkPredictor));
    rk_tables.longest_access = UINT32_MAX;
    for (int level = 0; rk_plan.simulates_caches && level < RK_CACHE_LEVELS; level++) {
        rk_tables.shapes[level] = rk_cache_shape(rk_plan.caches[level]);
        rk_tables.caches[level] = take(rk_cache_bytes(&rk_tables.shapes[level], level));
        rk_tables.longest_access =
            RK_MIN(rk_tables.longest_access, rk_plan.caches[level].line_size);
    }
}
