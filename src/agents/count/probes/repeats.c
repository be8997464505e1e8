#include "agents/count/probes/repeats.h"

#include "agents/count/probes/branch_log.h"
#include "agents/count/probes/collection.h"
#include "agents/count/probes/simulation.h"
#include "agents/count/probes/tallies.h"
#include "agents/count/reserve.h"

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

static void simulate_elements(RkThread *thread, uint64_t *time, const RkRepeat *repeat,
                              uint64_t rounds, bool is_backward)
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
            rk_simulate_access(thread, time, source + offset, read, repeat->element_size);
            same = rounds_in_line(source + offset, stride);
        }
        if (uses_destination) {
            rk_simulate_access(thread, time, destination + offset, other, repeat->element_size);
            same = RK_MIN(same, rounds_in_line(destination + offset, stride));
        }
    }
}

static bool mispredicts(RkThread *thread, bool is_taken)
{
    RkPredictor *predictor = rk_predictor(thread);
    uint8_t branch = rk_branch_of(thread->probes.repeat.pc, is_taken);
    uint8_t *state = rk_state_for(predictor, &predictor->history, branch);
    return (*state = rk_next_state(*state, branch)) & RK_MISPREDICTED;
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

static void simulate_accesses(RkThread *thread, uint64_t *time, uint64_t rounds, uint64_t rsi,
                              uint64_t rdi)
{
    const RkOpenRepeat *open = &thread->probes.repeat;
    RkRepeat repeat = repeat_in(thread);
    if (!rk_simulates_caches())
        return;
    rk_simulate_access(thread, time, open->pc, open->counter, repeat.length);
    simulate_elements(thread, time, &repeat, rounds, rsi < open->source || rdi < open->destination);
}

void rk_simulate_unfinished_repeat(RkThread *thread, uint64_t rounds)
{
    simulate_accesses(thread, &thread->parked[RK_CACHE_TIME], rounds, thread->registers[RK_RSI],
                      thread->registers[RK_RDI]);
    if (rk_simulates_branches())
        simulate_tests(thread, rounds << (repeat_in(thread).condition != RK_ALWAYS), false);
    rk_settle_misses(thread);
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
    simulate_accesses(thread, &call->r10, rounds, call->rsi, call->rdi);
    if (!rk_simulates_branches())
        return;
    rk_branch_log_replay(thread, call);
    simulate_tests(thread, (rounds << compares) - !ran_out, true);
}
