/* The statistics of one process's heap: its totals, its exact peak, and counters for each site. A
 * site is one call stack from which one thread allocates. Nothing here allocates or locks.
 *
 * A new peak only overwrites the totals, so it costs the same however many sites there are. A site
 * saves its share of that peak when it next changes: it notices that the peak which it last saw is
 * no longer the highest, and so that its live bytes are still what they were at the peak. */
#pragma once

#include "agents/common/system.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int64_t live;      /* Bytes that are allocated now. */
    int64_t at_peak;   /* The live bytes at the peak of `peak_seen`. */
    int64_t peak_seen; /* The heap's peak when this site last changed. */
    int64_t allocated; /* Bytes, over the whole run. */
    int64_t allocations;
    int64_t temporaries; /* Blocks that their thread's very next call freed or resized. */

    /* Only the preloaded agent uses these three, and they never change. */
    void *quota;             /* The RkPeakQuota of the thread that allocates. */
    uint32_t node : 31;      /* The stack, as an id in RK_TABLE_NODES. */
    uint32_t is_ignored : 1; /* By --ignore-fn. */

    /* The id of its open RkLiveSpan, or 0. Only the snapshot series sets it. It shares no word with
     * the fields above, which other threads read meanwhile. */
    uint32_t span;
} RkSiteStats;

typedef struct {
    int64_t useful;   /* Live bytes, as the program asked for them. */
    int64_t overhead; /* The allocator's headers and rounding for those. */
    int64_t traffic;  /* Bytes allocated plus bytes freed: a clock that repeats from run to run. */
} RkHeapTotals;

/** Every change touches this. Together with a lock, it fills one cache line. */
typedef struct {
    RkHeapTotals now;
    RkHeapTotals peak; /* When the useful bytes first reached their highest value. */
    int64_t peak_time;
} RkHeapStats;

/** One call of the allocator: it frees a block, allocates one, or both at once as realloc does. */
typedef struct {
    RkSiteStats *from; /* The site of the block that is freed, or NULL. */
    int64_t freed;
    bool was_temporary;
    RkSiteStats *to; /* The site of the new block, or NULL. */
    int64_t allocated;
} RkHeapChange;

/** By glibc's rule: a header of 8 bytes, and chunks of at least 32 bytes in steps of 16. */
static inline int64_t rk_heap_overhead_of(int64_t size)
{
    int64_t chunk = (size + 8 + 15) & -16;
    return (chunk < 32 ? 32 : chunk) - size;
}

/** Adds to the live bytes. `peak` is the heap's peak before this change. */
static inline void rk_site_stats_change(RkSiteStats *site, int64_t bytes, int64_t peak)
{
    if (site->peak_seen != peak) {
        site->at_peak = site->live;
        /* The order of the stores matters, since SIGKILL may come between any two of them. */
        __atomic_signal_fence(__ATOMIC_RELEASE);
        site->peak_seen = peak;
        __atomic_signal_fence(__ATOMIC_RELEASE);
    }
    site->live += bytes;
}

static inline void rk_site_stats_allocate(RkSiteStats *site, int64_t bytes, int64_t peak)
{
    rk_site_stats_change(site, bytes, peak);
    site->allocated += bytes;
    site->allocations++;
}

/** The site's live bytes at the heap's peak, which is `peak`. */
static inline int64_t rk_site_stats_share_of_peak(const RkSiteStats *site, int64_t peak)
{
    return site->peak_seen == peak ? site->at_peak : site->live;
}

static inline void rk_heap_totals_add(RkHeapTotals *totals, RkHeapTotals change)
{
    totals->useful += change.useful;
    totals->overhead += change.overhead;
    totals->traffic += change.traffic;
}

/** Adds to the totals; call it after changing the sites. Returns whether this makes a new peak, in
 * which case it reads `*time`. */
static inline bool rk_heap_stats_change(RkHeapStats *stats, RkHeapTotals change,
                                        const int64_t *time)
{
    rk_heap_totals_add(&stats->now, change);
    if (stats->now.useful <= stats->peak.useful)
        return false;
    __atomic_signal_fence(__ATOMIC_RELEASE);
    stats->peak.overhead = stats->now.overhead;
    stats->peak.traffic = stats->now.traffic;
    /* The agent's threads read this without a lock, to size their trees. */
    __atomic_store_n(&stats->peak.useful, stats->now.useful, __ATOMIC_RELAXED);
    stats->peak_time = __atomic_load_n(time, __ATOMIC_RELAXED);
    return true;
}

/** What the change adds to the totals. */
RK_HOT RkHeapTotals rk_heap_change_totals(const RkHeapChange *change)
{
    int64_t overhead_added = change->to ? rk_heap_overhead_of(change->allocated) : 0;
    int64_t overhead_freed = change->from ? rk_heap_overhead_of(change->freed) : 0;
    return (RkHeapTotals){.useful = change->allocated - change->freed,
                          .overhead = overhead_added - overhead_freed,
                          .traffic = change->allocated + change->freed};
}

RK_HOT void rk_heap_change_apply_to_sites(const RkHeapChange *change, int64_t peak)
{
    if (change->from) {
        rk_site_stats_change(change->from, -change->freed, peak);
        change->from->temporaries += change->was_temporary ? 1 : 0;
    }
    if (change->to)
        rk_site_stats_allocate(change->to, change->allocated, peak);
}

/** Applies the change to its sites and to the totals. */
RK_HOT void rk_heap_stats_apply(RkHeapStats *stats, const RkHeapChange *change, const int64_t *time)
{
    rk_heap_change_apply_to_sites(change, stats->peak.useful);
    rk_heap_stats_change(stats, rk_heap_change_totals(change), time);
}
