#include "agents/heap/tracking/integrity.h"

#include "agents/heap/runtime/shared_table.h"
#include "agents/heap/tracking/peak_quota.h"

static bool do_sites_add_up(void)
{
    const RkHeapStats *stats = &rk_agent_state()->stats;
    uint64_t live = 0;
    uint64_t allocated = 0;
    uint64_t peak = 0;
    for (uint32_t id = 1; id <= rk_shared_table_last_id(RK_TABLE_SITES); id++) {
        const RkSiteStats *site = rk_shared_table_at(RK_TABLE_SITES, id);
        live += (uint64_t)site->live;
        allocated += (uint64_t)site->allocated;
        peak += (uint64_t)rk_site_stats_share_of_peak(site, stats->peak.useful);
    }
    return live == (uint64_t)stats->now.useful && peak == (uint64_t)stats->peak.useful &&
           2 * allocated - live == (uint64_t)stats->now.traffic;
}

void rk_integrity_check(void)
{
    rk_peak_quota_freeze();
    rk_lock(&rk_agent.tables_lock);
    /* A signal handler that jumps out of a hook can leave a change half made. That gets a note of
     * its own, and is no damage. */
    if (!rk_shared_tables_are_intact() ||
        (!__atomic_load_n(&rk_agent_state()->missed_in_handlers, __ATOMIC_RELAXED) &&
         !do_sites_add_up()))
        rk_agent_report_damage();
    rk_unlock(&rk_agent.tables_lock);
    rk_peak_quota_thaw();
}
