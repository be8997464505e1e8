#include "agents/heap/ledger.h"

/* Keeps the last moment of each new interval: it is the one that holds through a pause. */
static void thin(RkTrack *track, uint32_t capacity)
{
    track->interval = track->moments[track->count - 1].time / (capacity / 2) + 1;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < track->count; i++)
        if (i + 1 == track->count || track->moments[i].time / track->interval !=
                                         track->moments[i + 1].time / track->interval)
            track->moments[kept++] = track->moments[i];
    track->count = kept;
}

static void append(RkTrack *track, RkMoment moment, uint32_t capacity)
{
    track->moments[track->count] = moment;
    __atomic_store_n(&track->count, track->count + 1, __ATOMIC_RELEASE);
    if (track->count == capacity)
        thin(track, capacity);
    __atomic_store_n(&track->due, moment.time + (track->interval ? track->interval : 1),
                     __ATOMIC_RELAXED);
}

static int64_t live_in(const RkChunks *cells, uint32_t id)
{
    return ((const RkCell *)rk_chunks_at(cells, id, sizeof(RkCell)))->live;
}

/* The lowest power of two that at most RK_MAX_SHARES cells reach. */
static uint64_t least_share(const RkChunks *cells, uint32_t last_cell)
{
    if (last_cell <= RK_MAX_SHARES)
        return 1;
    uint32_t counts[64] = {0};
    for (uint32_t id = 1; id <= last_cell; id++)
        if (live_in(cells, id) > 0)
            counts[63 - __builtin_clzll((uint64_t)live_in(cells, id))]++;
    unsigned bit = 63;
    for (uint32_t reaching = 0; bit && (reaching += counts[bit - 1]) <= RK_MAX_SHARES;)
        bit--;
    return UINT64_C(1) << bit;
}

static uint32_t unused_list(const RkTrack *track)
{
    uint64_t used = 0;
    for (uint32_t i = 0; i < track->count; i++)
        used |= UINT64_C(1) << track->moments[i].share_list;
    return (uint32_t)__builtin_ctzll(~used);
}

void rk_tracks_add(RkTracks *tracks, RkShareLists lists, RkMoment moment, int64_t now,
                   const RkChunks *cells, uint32_t last_cell)
{
    append(&tracks->plain, moment, RK_MAX_MOMENTS);
    if (now < tracks->detailed.due || !moment.totals.useful)
        return;
    moment.share_list = unused_list(&tracks->detailed);
    RkShare *shares = lists[moment.share_list];
    uint64_t least = least_share(cells, last_cell);
    for (uint32_t id = 1; id <= last_cell && moment.share_count < RK_MAX_SHARES; id++)
        if ((uint64_t)live_in(cells, id) >= least)
            shares[moment.share_count++] = (RkShare){id, live_in(cells, id)};
    append(&tracks->detailed, moment, RK_MAX_DETAILED_MOMENTS);
}
