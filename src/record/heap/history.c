#include "record/heap/history.h"

#include "base/sorted.h"

static RkHeapPoint *point_at(const GArray *points, guint index)
{
    return &g_array_index(points, RkHeapPoint, index);
}

static bool is_possible(const RkHeapProcess *process, const RkMoment *moment)
{
    const RkTotals *totals = &moment->totals;
    return moment->time >= 0 && totals->useful >= 0 && totals->useful <= process->peak.useful &&
           totals->overhead >= 0 && totals->overhead < INT64_MAX / 4 && moment->stacks >= 0 &&
           moment->stacks < INT64_MAX / 4 && moment->share_list < RK_MAX_DETAILED_MOMENTS &&
           moment->share_count <= RK_MAX_SHARES;
}

/* NULL for a list that was being overwritten when the process was killed. */
static GArray *copy_shares(const RkHeapProcess *process, const RkHeapBooks *books,
                           const RkMoment *moment)
{
    const RkShare *shares = books->share_lists[moment->share_list];
    int64_t left = moment->totals.useful;
    for (uint32_t i = 0; i < moment->share_count; left -= shares[i++].bytes)
        if (shares[i].cell - 1 >= process->sites->len || shares[i].bytes <= 0 ||
            shares[i].bytes > left)
            return NULL;
    return g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(RkShare)), shares,
                               moment->share_count);
}

static void add_track(RkHeapProcess *process, const RkHeapBooks *books, const RkTrack *track)
{
    for (uint32_t i = 0; i < MIN(track->count, RK_MAX_MOMENTS); i++) {
        const RkMoment *moment = &track->moments[i];
        if (!is_possible(process, moment))
            continue;
        RkHeapPoint point = {
            .time = moment->time, .totals = moment->totals, .stacks = moment->stacks};
        point.shares = moment->share_count ? copy_shares(process, books, moment) : NULL;
        point.kind = point.shares ? RK_SNAPSHOT_DETAILED : RK_SNAPSHOT_PLAIN;
        g_array_append_val(process->points, point);
    }
}

static void add_end(RkHeapProcess *process, const RkHeapBooks *books, int64_t time)
{
    RkHeapPoint end = {.time = time, .totals = books->levels.now, .stacks = books->stacks_at_end};
    end.totals.overhead = MAX(end.totals.overhead, 0);
    g_array_append_val(process->points, end);
}

/* Bytes moved order the states exactly, where times may be equal. */
static int compare_points(const void *a, const void *b)
{
    const RkHeapPoint *left = a;
    const RkHeapPoint *right = b;
    int by_bytes = RK_COMPARE(left->totals.moved, right->totals.moved);
    int by_time = RK_COMPARE(left->time, right->time);
    return by_bytes                    ? by_bytes
           : by_time                   ? by_time
           : left->kind != right->kind ? RK_COMPARE(right->kind, left->kind)
                                       : RK_COMPARE(right->stacks, left->stacks);
}

static void put_in_order(GArray *points)
{
    g_array_sort(points, compare_points);
    for (guint i = 1; i < points->len; i++) {
        const RkHeapPoint *before = point_at(points, i - 1);
        RkHeapPoint *point = point_at(points, i);
        point->time = MAX(point->time, before->time);
        if (point->time == before->time && point->totals.moved == before->totals.moved &&
            point->kind != RK_SNAPSHOT_PEAK && point->stacks <= before->stacks)
            g_array_remove_index(points, i--);
    }
}

/* A sample goes to the state that held when it was taken. Where the heap stands still while time
 * passes, it gets a point of its own. */
static void add_resident_sizes(RkHeapProcess *process, bool counts_bytes)
{
    GArray *points = process->points;
    int64_t pause = point_at(points, points->len - 1)->time / (RK_MAX_MOMENTS / 2);
    guint index = 0;
    for (guint i = 0; i < process->residency.samples->len; i++) {
        RkResidentSample sample = g_array_index(process->residency.samples, RkResidentSample, i);
        while (index + 1 < points->len && point_at(points, index + 1)->time <= sample.time)
            index++;
        RkHeapPoint *point = point_at(points, index);
        if (!counts_bytes && index + 1 < points->len && sample.time - point->time > pause) {
            RkHeapPoint later = {.time = sample.time, .totals = point->totals};
            g_array_insert_val(points, ++index, later);
            point = point_at(points, index);
        }
        point->resident = MAX(point->resident, sample.bytes);
    }
}

void rk_build_history(RkHeapProcess *process, const RkHeapBooks *books, bool counts_bytes)
{
    const RkLevels *levels = &books->levels;
    g_array_append_vals(process->points, &(RkHeapPoint){0}, 1);
    add_track(process, books, &books->tracks->plain);
    add_track(process, books, &books->tracks->detailed);
    RkHeapPoint peak = {.time = counts_bytes ? levels->peak.moved : levels->peak_time,
                        .totals = levels->peak,
                        .stacks = books->stacks_at_peak,
                        .kind = RK_SNAPSHOT_PEAK};
    if (peak.totals.useful)
        g_array_append_val(process->points, peak);
    if (books->largest.stacks)
        g_array_append_vals(
            process->points,
            (&(RkHeapPoint){books->largest.time, books->largest.totals, books->largest.stacks}), 1);
    add_end(process, books, counts_bytes ? levels->now.moved : books->end_time);
    put_in_order(process->points);
    add_resident_sizes(process, counts_bytes);
}
