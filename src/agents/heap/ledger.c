#include "agents/heap/ledger.h"

/* Keeps the last moment of each new interval: it is the one that holds at the interval's end. */
static void thin(RkTrack *track)
{
    track->interval = track->moments[track->count - 1].time / (RK_MAX_MOMENTS / 2) + 1;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < track->count; i++)
        if (i + 1 == track->count || track->moments[i].time / track->interval !=
                                         track->moments[i + 1].time / track->interval)
            track->moments[kept++] = track->moments[i];
    track->count = kept;
}

static int64_t live_in(const RkChunks *cells, uint32_t id)
{
    return ((const RkCell *)rk_chunks_at(cells, id, sizeof(RkCell)))->live;
}

/* Which cells get a share: all that reach `size`, and `more` of those that reach half of it. */
typedef struct {
    uint64_t size;
    uint32_t more;
} Cut;

static Cut find_cut(const RkChunks *cells, uint32_t last_cell)
{
    if (last_cell <= RK_MAX_SHARES)
        return (Cut){1};
    uint32_t counts[64] = {0};
    for (uint32_t id = 1; id <= last_cell; id++) {
        int64_t live = live_in(cells, id);
        if (live > 0)
            counts[63 - __builtin_clzll((uint64_t)live)]++;
    }
    unsigned bit = 63;
    uint32_t room = RK_MAX_SHARES;
    while (bit && counts[bit - 1] <= room)
        room -= counts[--bit];
    return (Cut){UINT64_C(1) << bit, bit ? room : 0};
}

static uint32_t unused_list(const RkTrack *track)
{
    uint64_t used[RK_MAX_MOMENTS / 64] = {0};
    for (uint32_t i = 0; i < track->count; i++) {
        uint32_t list = track->moments[i].share_list % RK_MAX_MOMENTS;
        used[list / 64] |= UINT64_C(1) << list % 64;
    }
    uint32_t word = 0;
    while (!~used[word])
        word++;
    return 64 * word + (uint32_t)__builtin_ctzll(~used[word]);
}

static void take_shares(RkMoment *moment, RkShareLists lists, const RkChunks *cells,
                        uint32_t last_cell)
{
    Cut cut = find_cut(cells, last_cell);
    for (uint32_t id = 1; id <= last_cell && moment->share_count < RK_MAX_SHARES; id++) {
        uint64_t live = (uint64_t)live_in(cells, id);
        if (live < (cut.more ? cut.size / 2 : cut.size))
            continue;
        cut.more -= live < cut.size;
        lists[moment->share_count++][moment->share_list] = (RkShare){id, (int64_t)live};
    }
}

void rk_track_add(RkTrack *track, RkShareLists lists, RkMoment moment, int64_t now,
                  const RkChunks *cells, uint32_t last_cell)
{
    moment.share_list = unused_list(track);
    if (moment.totals.useful)
        take_shares(&moment, lists, cells, last_cell);
    if (moment.share_count > track->longest_list)
        track->longest_list = moment.share_count;
    track->moments[track->count] = moment;
    __atomic_store_n(&track->count, track->count + 1, __ATOMIC_RELEASE);
    if (track->count == RK_MAX_MOMENTS)
        thin(track);
    /* At fixed times, so that a state is the likelier to be taken the longer it holds. */
    int64_t interval = track->interval ? track->interval : 1;
    __atomic_store_n(&track->due, (now / interval + 1) * interval, __ATOMIC_RELAXED);
}
