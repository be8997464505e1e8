#include "agents/count/probes/simulation.h"

#include "agents/count/probes/collection.h"
#include "agents/count/probes/tallies.h"
#include "agents/count/report.h"

enum {
    NEXT_EVENT = 1 << (RK_COUNTER_BITS + RK_STEP_BITS)
};

/* Among a helper's arguments. */
enum {
    TIME,
    ADDRESS,
    SIZE,
    KEY,
};

static uint64_t *last_level_of(RkThread *thread)
{
    return (uint64_t *)((char *)thread + rk_tables.caches[RK_LL]);
}

__attribute__((noinline)) static void settle_misses(RkThread *thread)
{
    RkProbeState *state = &thread->probes;
    for (const RkMiss *miss = state->misses; miss < state->misses + state->miss_count; miss++) {
        rk_tally(thread, miss->first_tag, miss->key + NEXT_EVENT)->count += miss->weight;
        if (rk_last_level_misses(&rk_tables.shapes[RK_LL], last_level_of(thread), miss->address,
                                 miss->size))
            rk_tally(thread, miss->first_tag, miss->key + 2 * NEXT_EVENT)->count += miss->weight;
    }
    state->miss_count = 0;
}

RK_HOT void simulate_inline(RkThread *thread, uint64_t address, uint32_t key, uint64_t size,
                            uint64_t time)
{
    RkProbeState *state = &thread->probes;
    RkCacheLevel level = rk_key_event(key) == RK_IR ? RK_I1 : RK_D1;
    if (!rk_first_level_misses(&rk_tables.shapes[level],
                               (RkFirstLevel *)((char *)thread + rk_tables.caches[level]), address,
                               size, time))
        return;
    const RkCacheShape *shape = &rk_tables.shapes[RK_LL];
    const uint64_t *set =
        rk_last_level_set(shape, last_level_of(thread), address >> shape->line_bits);
    __builtin_prefetch(set);
    __builtin_prefetch(set + shape->ways - 1);
    __builtin_prefetch(rk_recent_tally(thread, state->first_tag, key + NEXT_EVENT));
    state->misses[state->miss_count] =
        (RkMiss){address, state->first_tag, key, size, rk_task(thread)->weight};
    if (++state->miss_count == RK_MOST_WAITING_MISSES)
        settle_misses(thread);
}

void rk_help_access(RkThread *thread, RkHelperCall *call)
{
    uint64_t *arguments = call->arguments;
    simulate_inline(thread, arguments[ADDRESS], (uint32_t)arguments[KEY], arguments[SIZE],
                    arguments[TIME] += RK_TIME_OF_ACCESS);
}

static void simulate(RkThread *thread, uint64_t address, uint32_t key, uint64_t size)
{
    simulate_inline(thread, address, key, size, thread->probes.cache_time += RK_TIME_OF_ACCESS);
}

void rk_help_misprediction(RkThread *thread, RkHelperCall *call)
{
    (void)call;
    uint32_t counter = rk_predictor(thread)->open >> 32;
    if (rk_plan.counts_by_stack)
        rk_tally(thread, thread->probes.open_branch_first_tag, counter)->count +=
            rk_task(thread)->weight;
    else
        rk_count(thread, counter, 1);
}

static void settle_branch(RkThread *thread)
{
    if (rk_plan.simulates_branches && rk_predictor_settle(rk_predictor(thread)))
        rk_help_misprediction(thread, NULL);
}

void rk_settle_simulations(RkThread *thread)
{
    settle_branch(thread);
    settle_misses(thread);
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
    simulate(thread, address, key, RK_MIN(size, rk_tables.longest_access));
}

void rk_help_lanes(RkThread *thread, RkHelperCall *call)
{
    uint64_t address = call->arguments[ADDRESS];
    uint64_t key = call->arguments[KEY];
    thread->probes.cache_time = call->arguments[TIME];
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
    call->arguments[TIME] = thread->probes.cache_time;
}

/* How many more elements lie wholly in the line of this one. */
static uint64_t rounds_in_line(uint64_t address, int64_t stride)
{
    uint64_t line_size = UINT64_C(1) << rk_tables.shapes[RK_D1].line_bits;
    uint64_t size = (uint64_t)(stride < 0 ? -stride : stride);
    uint64_t offset = address & (line_size - 1);
    return offset + size > line_size
               ? 0
               : (stride < 0 ? offset : line_size - offset - size) >> __builtin_ctzll(size);
}

static void simulate_elements(RkThread *thread, const RkRepeat *repeat, uint64_t rounds,
                              bool is_backward)
{
    uint64_t source = thread->probes.repeat.source;
    uint64_t destination = thread->probes.repeat.destination;
    int64_t stride = is_backward ? -repeat->element_size : repeat->element_size;
    bool uses_destination = repeat->reads_destination || repeat->writes_destination;
    uint32_t read = rk_key(thread->probes.repeat.counter, 0, RK_DR);
    uint32_t other =
        repeat->writes_destination ? rk_key(thread->probes.repeat.counter, 0, RK_DW) : read;
    if (repeat->reads_source)
        rk_tally_add(thread, read, rounds);
    if (uses_destination)
        rk_tally_add(thread, other, rounds);
    /* With one way, the two can keep pushing each other out. */
    bool can_skip = rk_tables.shapes[RK_D1].ways > 1;
    for (uint64_t round = 0, same; round < rounds; round += 1 + same * can_skip) {
        uint64_t offset = round * (uint64_t)stride;
        same = rounds;
        if (repeat->reads_source) {
            simulate(thread, source + offset, read, repeat->element_size);
            same = rounds_in_line(source + offset, stride);
        }
        if (uses_destination) {
            simulate(thread, destination + offset, other, repeat->element_size);
            same = RK_MIN(same, rounds_in_line(destination + offset, stride));
        }
    }
}

static bool mispredicts(RkThread *thread, bool is_taken)
{
    rk_predictor_open(rk_predictor(thread), thread->probes.repeat.pc, is_taken);
    return rk_predictor_settle(rk_predictor(thread));
}

/* A round tests whether any is left and, if it compares, whether to go on. Only the last test
 * fails.
 */
static void simulate_tests(RkThread *thread, uint64_t passed, bool has_ended)
{
    /* By then the history is full, and its counter too. */
    enum {
        ENOUGH = 16
    };
    settle_branch(thread);
    uint64_t mispredicted = 0;
    for (uint64_t i = 0; i < RK_MIN(passed, ENOUGH); i++)
        mispredicted += mispredicts(thread, true);
    mispredicted += has_ended && mispredicts(thread, false);
    rk_tally_add(thread, rk_key(thread->probes.repeat.counter, 0, RK_BC), passed + has_ended);
    rk_tally_add(thread, rk_key(thread->probes.repeat.counter, 0, RK_BCM), mispredicted);
}

static RkRepeat repeat_in(const RkThread *thread)
{
    RkRepeat repeat;
    memcpy(&repeat, &thread->probes.repeat.description, sizeof repeat);
    return repeat;
}

static void simulate_accesses(RkThread *thread, uint64_t rounds, uint64_t rsi, uint64_t rdi)
{
    const RkOpenRepeat *open = &thread->probes.repeat;
    RkRepeat repeat = repeat_in(thread);
    if (!rk_simulates_caches())
        return;
    simulate(thread, open->pc, open->counter, repeat.length);
    simulate_elements(thread, &repeat, rounds, rsi < open->source || rdi < open->destination);
}

void rk_simulate_unfinished_repeat(RkThread *thread, uint64_t rounds)
{
    simulate_accesses(thread, rounds, thread->registers[RK_RSI], thread->registers[RK_RDI]);
    if (rk_simulates_branches())
        simulate_tests(thread, rounds << (repeat_in(thread).condition != RK_ALWAYS), false);
}

void rk_help_repeat(RkThread *thread, RkHelperCall *call)
{
    enum {
        SAVED_ZERO_FLAG = 0x4000
    };
    RkRepeat repeat = repeat_in(thread);
    uint64_t rounds = thread->rounds_before - call->rcx;
    rounds = repeat.has_short_address ? (uint32_t)rounds : rounds;
    bool compares = repeat.condition != RK_ALWAYS;
    bool ran_out = !compares || !rounds ||
                   (repeat.condition == RK_IF_EQUAL) == !!(call->flags & SAVED_ZERO_FLAG);
    rk_count(thread, thread->probes.repeat.counter, (int64_t)(rounds + ran_out));
    simulate_accesses(thread, rounds, call->rsi, call->rdi);
    if (rk_simulates_branches())
        simulate_tests(thread, (rounds << compares) - !ran_out, true);
}
