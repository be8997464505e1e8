#include "agents/count/probes/simulation.h"

#include "agents/count/probes/collection.h"
#include "agents/count/probes/logs.h"
#include "agents/count/probes/tallies.h"
#include "agents/count/reserve.h"

enum {
    EVENT_SHIFT = RK_COUNTER_BITS + RK_STEP_BITS,
    NEXT_EVENT = 1 << EVENT_SHIFT,
    USUAL_LINE_BITS = 6,
};

/* Among a helper's arguments. */
enum {
    UNCOMMITTED,
    ADDRESS,
    SIZE,
    KEY,
};

static uint64_t *last_level_of(RkThread *thread)
{
    return rk_table_of(thread, rk_tables.last_level);
}

RK_HOT RkFirstLevel first_level_of(RkThread *thread)
{
    return (RkFirstLevel){rk_table_of(thread, rk_tables.hints),
                          rk_table_of(thread, rk_tables.starts),
                          rk_table_of(thread, rk_tables.times), rk_tables.hint_bits};
}

__attribute__((noinline)) void rk_settle_misses(RkThread *thread)
{
    RkLogState *state = &thread->probes.logs;
    for (const RkMiss *miss = state->misses; miss < state->misses + state->miss_count; miss++) {
        rk_tally(thread, miss->first_tag, miss->key + NEXT_EVENT)->count += state->weight;
        if (rk_last_level_misses(&rk_tables.shapes[RK_LL], last_level_of(thread), miss->address,
                                 miss->size))
            rk_tally(thread, miss->first_tag, miss->key + 2 * NEXT_EVENT)->count += state->weight;
    }
    state->miss_count = 0;
}

RK_HOT void simulate(RkThread *thread, RkMiss access, uint64_t time)
{
    RkLogState *state = &thread->probes.logs;
    RkFirstLevel level = first_level_of(thread);
    if (!rk_first_level_misses(&rk_tables.shapes[access.address & RK_FETCHED ? RK_I1 : RK_D1],
                               &level, access.address, access.size, time))
        return;
    access.address &= ~RK_FETCHED;
    const RkCacheShape *shape = &rk_tables.shapes[RK_LL];
    const uint64_t *set =
        rk_last_level_set(shape, last_level_of(thread), access.address >> shape->line_bits);
    __builtin_prefetch(set);
    __builtin_prefetch(set + shape->ways - 1);
    __builtin_prefetch(rk_recent_tally(thread, access.first_tag, access.key + NEXT_EVENT));
    state->misses[state->miss_count] = access;
    if (++state->miss_count == RK_MOST_WAITING_MISSES)
        rk_settle_misses(thread);
}

void rk_simulate_access(RkThread *thread, uint64_t address, uint32_t key, uint64_t size)
{
    simulate(thread, (RkMiss){address, thread->probes.first_tag, key, (uint32_t)size},
             thread->probes.logs.time);
    thread->probes.logs.time += sizeof(RkLoggedAccess);
}

__attribute__((noinline)) static void replay_in_full(RkThread *thread, const RkLoggedAccess *entry,
                                                     uint64_t time)
{
    const RkAccessKind *kind = &rk_access_kinds[entry->key >> EVENT_SHIFT];
    simulate(thread,
             (RkMiss){entry->address - kind->before, entry->node * RK_TAGS_PER_NODE,
                      entry->key % NEXT_EVENT | (uint32_t)kind->event << EVENT_SHIFT, kind->size},
             time);
}

/* The time counts bytes of the log, so that one register serves for both. */
RK_HOT void replay_accesses(RkThread *thread, int64_t bytes, uint32_t hint_bits)
{
    RkFirstLevel level = first_level_of(thread);
    level.hint_bits = hint_bits;
    uint64_t time = thread->probes.logs.time;
    uint64_t origin = (uint64_t)rk_logs(thread)->accesses - time;
    uint64_t end = thread->probes.logs.time = time + (uint64_t)bytes;
#pragma GCC unroll 2
    for (; time < end; time += sizeof(RkLoggedAccess)) {
        const RkLoggedAccess *entry = (const RkLoggedAccess *)(origin + time);
        uint64_t way = *rk_hint_for(&level, entry->address);
        uint8_t top_of_key = ((const uint8_t *)&entry->key)[sizeof entry->key - 1];
        if (RK_LIKELY(entry->address - level.starts[way] <= rk_tables.last_offsets[top_of_key]))
            level.times[way] = time;
        else
            replay_in_full(thread, entry, time);
    }
}

/* Mispredictions are gathered first, since a branch on each would be one too. */
static void replay_branches(RkThread *thread, const RkLoggedBranch *end)
{
    RkPredictor *predictor = rk_predictor(thread);
    RkLoggedBranch *start = rk_logs(thread)->branches;
    RkLoggedBranch *wrong = start;
    uint32_t history = predictor->history;
    for (const RkLoggedBranch *next = start; next < end; next++) {
        RkLoggedBranch branch = *wrong = *next;
        wrong += rk_mispredicts(predictor, &history, branch.pc, branch.is_taken);
    }
    predictor->history = history;
    for (const RkLoggedBranch *branch = start; branch < wrong; branch++) {
        uint64_t *count =
            rk_plan.counts_by_stack
                ? &rk_tally(thread, branch->node * RK_TAGS_PER_NODE, branch->counter)->count
                : &rk_counters(thread)[branch->counter];
        *count += thread->probes.logs.weight;
    }
}

/* The accesses can end before their start, after a fault in an instruction that has replayed them.
 */
static void replay(RkThread *thread, uint64_t accesses_end, uint64_t branches_end)
{
    int64_t bytes = (int64_t)(accesses_end - (uint64_t)rk_logs(thread)->accesses);
    if (bytes > 0 && rk_tables.hint_bits == USUAL_LINE_BITS)
        replay_accesses(thread, bytes, USUAL_LINE_BITS);
    else if (bytes > 0)
        replay_accesses(thread, bytes, rk_tables.hint_bits);
    rk_settle_misses(thread);
    if (branches_end > (uint64_t)rk_logs(thread)->branches)
        replay_branches(thread, (const RkLoggedBranch *)branches_end);
    thread->probes.logs.weight = rk_task(thread)->weight;
}

void rk_logs_open(RkThread *thread)
{
    if (!rk_plan_simulates(&rk_plan))
        return;
    RkLogState *state = &thread->probes.logs;
    thread->registers[RK_ACCESS_LOG] = (uint64_t)rk_logs(thread)->accesses;
    thread->registers[RK_BRANCH_LOG] = (uint64_t)rk_logs(thread)->branches;
    state->full_sum =
        thread->registers[RK_ACCESS_LOG] + thread->registers[RK_BRANCH_LOG] + RK_FULL_LOGS;
    state->weight = rk_task(thread)->weight;
    state->uncommitted = 0;
    /* Ways that were never used have the time 0. */
    state->time += sizeof(RkLoggedAccess);
}

void rk_logs_close(RkThread *thread)
{
    if (rk_plan_simulates(&rk_plan))
        replay(thread,
               rk_take_log_register(thread, RK_ACCESS_LOG) +
                   thread->probes.logs.uncommitted * sizeof(RkLoggedAccess),
               rk_take_log_register(thread, RK_BRANCH_LOG));
}

void rk_logs_replay(RkThread *thread, RkHelperCall *call, uint64_t uncommitted)
{
    if (!rk_plan_simulates(&rk_plan))
        return;
    uint64_t beyond = uncommitted * sizeof(RkLoggedAccess);
    replay(thread, call->r10 + beyond, call->r9);
    call->r10 = (uint64_t)rk_logs(thread)->accesses - beyond;
    call->r9 = (uint64_t)rk_logs(thread)->branches;
}

void rk_help_replay(RkThread *thread, RkHelperCall *call)
{
    rk_logs_replay(thread, call, call->arguments[UNCOMMITTED]);
}

void rk_help_access(RkThread *thread, RkHelperCall *call)
{
    rk_help_replay(thread, call);
    rk_simulate_access(thread, call->arguments[ADDRESS], (uint32_t)call->arguments[KEY],
                       call->arguments[SIZE]);
}

static bool is_active(const RkProbeState *state, const RkLanes *lanes, unsigned lane)
{
    return lanes->has_bit_mask ? state->lane_mask[lane / 8] >> lane % 8 & 1
                               : state->lane_mask[(lane + 1) * lanes->element_size - 1] >> 7;
}

static uint64_t offset_of_lane(const RkProbeState *state, const RkLanes *lanes, unsigned lane)
{
    if (!lanes->index_size)
        return (uint64_t)lane * lanes->element_size;
    int64_t index = lanes->index_size == sizeof(int32_t)
                        ? ((const int32_t *)state->lane_indexes)[lane]
                        : ((const int64_t *)state->lane_indexes)[lane];
    return (uint64_t)index << lanes->scale_bits;
}

static void count_access(RkThread *thread, uint64_t address, uint32_t key, uint64_t size)
{
    rk_tally_add(thread, key, 1);
    rk_simulate_access(thread, address, key, RK_MIN(size, rk_tables.longest_access));
}

void rk_help_lanes(RkThread *thread, RkHelperCall *call)
{
    uint64_t address = call->arguments[ADDRESS];
    uint64_t key = call->arguments[KEY];
    rk_help_replay(thread, call);
    const RkProbeState *state = &thread->probes;
    RkLanes lanes;
    memcpy(&lanes, &call->arguments[SIZE], sizeof lanes);
    bool is_one_access = lanes.has_bit_mask && !lanes.index_size;
    uint64_t start = UINT64_MAX;
    uint64_t end = 0;
    for (unsigned lane = 0; lane < lanes.count; lane++) {
        uint64_t at = address + offset_of_lane(state, &lanes, lane);
        if (!is_active(state, &lanes, lane)) {
            /* As in Cachegrind, which reads the top of the stack instead. */
            if (lanes.index_size && !lanes.has_bit_mask)
                count_access(thread, rk_helper_sp(thread), (uint32_t)key, lanes.element_size);
        } else if (is_one_access) {
            start = RK_MIN(start, at);
            end = at + lanes.element_size;
        } else {
            count_access(thread, at, (uint32_t)key, lanes.element_size);
        }
    }
    if (end)
        count_access(thread, start, (uint32_t)key, end - start);
}
