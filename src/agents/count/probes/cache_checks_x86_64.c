#include "agents/count/probes/cache_checks.h"

#include "agents/count/probes/simulation.h"
#include "agents/count/probes/tables.h"

typedef struct {
    const RkProbe *probe;
    const RkProbedBlock *block;
    uint32_t counter;
    RkRegister time;
    bool has_used_time[RK_LL]; /* The two caches can share one. */
} Checker;

static void stamp(Checker *checker, RkCacheLevel level, RkOperand entry)
{
    RkEmitter *emitter = checker->probe->emitter;
    RkRegister word = checker->probe->scratch[0];
    if (checker->has_used_time[level]) {
        rk_emit_wide(emitter, RK_OP_ADDRESS, checker->time,
                     rk_at(checker->time, RK_TIME_OF_ACCESS));
        checker->has_used_time[!level] = false;
    }
    checker->has_used_time[level] = true;
    entry.displacement += offsetof(RkTableEntry, word);
    rk_emit_narrow(emitter, RK_OP_LOAD, word, entry);
    rk_emit_wide(
        emitter, RK_OP_STORE, checker->time,
        rk_in_words(rk_tables.caches[level] + (int64_t)offsetof(RkFirstLevel, words), word));
}

/* The address is in the first register. */
static void call_simulation(const Checker *checker, RkEmitter *emitter, RkHelper *helper,
                            uint32_t size, uint32_t key)
{
    rk_helper_begin(emitter);
    rk_helper_pass_constant(emitter, key);
    rk_helper_pass_constant(emitter, size);
    rk_helper_pass(emitter, checker->probe->scratch[0]);
    rk_helper_pass(emitter, checker->time);
    rk_helper_end(emitter, helper, checker->time);
}

static uint32_t cut(uint32_t size)
{
    return RK_MIN(size, rk_tables.longest_access);
}

/* Returns the first line that needs a check. One that the instruction before has ended in is the
 * latest already. */
static uint64_t lines_of_fetch(const RkProbedBlock *block, unsigned step, uint64_t *last)
{
    const RkInstruction *instruction = &block->instructions[step];
    uint32_t bits = rk_tables.shapes[RK_I1].line_bits;
    *last = (instruction->pc + cut(instruction->length) - 1) >> bits;
    return step || instruction->is_reached_in_line ? ((instruction->pc - 1) >> bits) + 1
                                                   : instruction->pc >> bits;
}

static void check_fetch(Checker *checker, unsigned step)
{
    const RkInstruction *instruction = &checker->block->instructions[step];
    RkEmitter *emitter = checker->probe->emitter;
    RkRegister room = checker->probe->scratch[0];
    uint64_t last;
    uint64_t line = lines_of_fetch(checker->block, step, &last);
    if (line > last)
        return;
    RkEmitter detour = rk_cache_open_detour();
    for (; line <= last; line++) {
        RkOperand entry = rk_in_thread(rk_tables.caches[RK_I1] +
                                       (int64_t)(line % RK_TABLE_LINES * sizeof(RkTableEntry)));
        rk_emit_constant(emitter, room, line);
        rk_emit_wide(emitter, RK_OP_COMPARE, room, entry);
        rk_emit_jump(emitter, RK_IF_NOT_EQUAL, detour.at);
        stamp(checker, RK_I1, entry);
    }
    rk_emit_constant(&detour, room, instruction->pc);
    call_simulation(checker, &detour, rk_help_access, cut(instruction->length),
                    rk_key(checker->counter, step, RK_IR));
    rk_detour_end(&detour, emitter);
}

static void simulate_access(const Checker *checker, RkEmitter *emitter, unsigned step,
                            unsigned number)
{
    const RkEffects *effects = checker->block->instructions[step].effects;
    const RkAccess *access = &effects->accesses[number];
    uint32_t size = cut(access->size);
    if (effects->lanes.count)
        memcpy(&size, &effects->lanes, sizeof size);
    rk_emit_wide(emitter, RK_OP_ADDRESS, checker->probe->scratch[0],
                 rk_address_of(checker->probe, emitter, checker->block, step, number));
    call_simulation(checker, emitter, effects->lanes.count ? rk_help_lanes : rk_help_access, size,
                    rk_key(checker->counter, step, access->is_write ? RK_DW : RK_DR));
}

/* Bytes, by their distance from the start of an access. */
typedef struct {
    int64_t first;
    int64_t last;
} Span;

/* The line of the last byte is looked for in the entry of the first, so a span that lies in two
 * lines takes the detour too. */
static void check_span(Checker *checker, unsigned step, unsigned number, Span span,
                       const RkEmitter *detour)
{
    RkEmitter *emitter = checker->probe->emitter;
    RkRegister first = checker->probe->scratch[0];
    RkRegister last = checker->probe->scratch[1];
    uint32_t bits = rk_tables.shapes[RK_D1].line_bits;
    RkOperand start = rk_address_of(checker->probe, emitter, checker->block, step, number);
    RkOperand end = start;
    start.displacement += (int32_t)span.first;
    end.displacement += (int32_t)span.last;
    rk_emit_wide(emitter, RK_OP_ADDRESS, last, end);
    if (start.base != first || start.index != RK_NO_REGISTER || start.displacement)
        rk_emit_narrow(emitter, RK_OP_ADDRESS, first, start);
    rk_emit_shift_right(emitter, last, bits);
    rk_emit_shift_right(emitter, first, bits - __builtin_ctz(sizeof(RkTableEntry)));
    rk_emit_with_constant(emitter, RK_AND, first, (RK_TABLE_LINES - 1) * sizeof(RkTableEntry));
    RkOperand entry = rk_in_table(rk_tables.caches[RK_D1], first);
    rk_emit_wide(emitter, RK_OP_COMPARE, last, entry);
    rk_emit_jump(emitter, RK_IF_NOT_EQUAL, detour->at);
    stamp(checker, RK_D1, entry);
}

/* Accesses that follow each other within a line's length, as pushes do, lie in the lines of their
 * two ends. Those are in different sets, so their order does not matter. Returns the last step of
 * such a run, and widens `span` to it. */
static unsigned find_run(const RkProbedBlock *block, unsigned start, Span *span)
{
    const RkCacheShape *shape = &rk_tables.shapes[RK_D1];
    unsigned end = start;
    for (unsigned step = start + 1; shape->set_mask && step < block->count; step++) {
        const RkEffects *effects = block->instructions[step].effects;
        uint64_t last_line;
        int64_t distance;
        /* A fetch must reach the last level in its turn. */
        if (lines_of_fetch(block, step, &last_line) <= last_line)
            break;
        if (!effects->access_count)
            continue;
        if (!rk_distance_between(block, start, step, &distance))
            break;
        Span wider = {RK_MIN(span->first, distance),
                      RK_MAX(span->last, distance + cut(effects->accesses->size) - 1)};
        if ((wider.last - wider.first) >> shape->line_bits)
            break;
        *span = wider;
        end = step;
    }
    return end;
}

/* Returns the last step that it has dealt with. */
static unsigned check_access(Checker *checker, unsigned step, unsigned number)
{
    enum {
        WIDE = 16
    };
    const RkProbedBlock *block = checker->block;
    const Span own = {0, cut(block->instructions[step].effects->accesses[number].size) - 1};
    Span span = own;

    unsigned end = find_run(block, step, &span);
    RkEmitter detour = rk_cache_open_detour();
    /* A wide access often lies in two lines, which is no reason for a detour. */
    if (span.first == own.first && span.last == own.last &&
        (own.last < WIDE || !rk_tables.shapes[RK_D1].set_mask)) {
        check_span(checker, step, number, span, &detour);
    } else {
        check_span(checker, step, number, (Span){span.first, span.first}, &detour);
        check_span(checker, step, number, (Span){span.last, span.last}, &detour);
    }
    simulate_access(checker, &detour, step, number);
    for (unsigned next = step + 1; next <= end; next++)
        if (block->instructions[next].effects->access_count)
            simulate_access(checker, &detour, next, 0);
    rk_detour_end(&detour, checker->probe->emitter);
    return end;
}

unsigned rk_cache_registers(const RkProbedBlock *block)
{
    unsigned count = 0;
    for (unsigned step = 0; step < block->count; step++) {
        uint64_t last;
        if (block->instructions[step].effects->access_count)
            return 3;
        count = lines_of_fetch(block, step, &last) <= last ? 2 : count;
    }
    return count;
}

void rk_check_caches(const RkProbe *probe, const RkProbedBlock *block, uint32_t counter)
{
    Checker checker = {
        probe, block, counter, probe->scratch[rk_cache_registers(block) - 1], {true, true}};
    rk_emit_wide(probe->emitter, RK_OP_LOAD, checker.time, RK_IN_PROBES(cache_time));
    for (unsigned step = 0; step < block->count; step++) {
        const RkEffects *effects = block->instructions[step].effects;
        check_fetch(&checker, step);
        if (effects->lanes.count)
            simulate_access(&checker, probe->emitter, step, 0);
        for (unsigned i = 0; !effects->lanes.count && i < effects->access_count; i++)
            step = check_access(&checker, step, i);
    }
    rk_emit_wide(probe->emitter, RK_OP_STORE, checker.time, RK_IN_PROBES(cache_time));
}
