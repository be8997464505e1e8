#include "agents/count/probes/checks.h"

#include "agents/count/lookup.h"
#include "agents/count/probes/collection.h"
#include "agents/count/probes/memory_events.h"

#include "agents/count/probes/tallies.h"
#include "agents/count/report.h"

static bool counts_plainly(void)
{
    return rk_plan.subject == RK_SUBJECT_INSTRUCTIONS && !rk_plan.counts_by_stack &&
           !rk_uses_weights();
}

static RkOperand counter_at(uint32_t counter)
{
    return rk_in_thread(RK_AT_COUNTERS + (int64_t)(counter * sizeof(uint64_t)));
}

static void add_weight(const RkProbe *probe, RkOperand count)
{
    if (rk_uses_weights()) {
        rk_emit_wide(probe->emitter, RK_OP_LOAD, probe->scratch[0], RK_IN_TASK(weight));
        rk_emit_wide(probe->emitter, RK_OP_ADD_TO, probe->scratch[0], count);
    } else {
        rk_emit_wide(probe->emitter, RK_OP_INCREMENT, 0, count);
    }
}

/* As rk_tally(). */
static void count_by_stack(const RkProbe *probe, uint32_t counter)
{
    RkEmitter *emitter = probe->emitter;
    RkRegister tag = probe->scratch[0];
    RkRegister tally = probe->scratch[1];
    rk_emit_wide(emitter, RK_OP_LOAD, tag, RK_IN_PROBES(first_tag));
    rk_emit_wide(emitter, RK_OP_ADDRESS, tag, rk_at(tag, (int32_t)counter));
    rk_emit_between(emitter, RK_OP_LOAD_WORD, tally, tag);
    rk_emit_wide(emitter, RK_OP_LOAD, tally, rk_in_words(rk_tables.recent_tallies, tally));
    rk_emit_wide(emitter, RK_OP_COMPARE, tag, rk_at(tally, offsetof(RkTally, tag)));
    RkEmitter detour = rk_detour_begin(emitter, RK_IF_NOT_EQUAL);
    add_weight(probe, rk_at(tally, offsetof(RkTally, count)));
    rk_helper_call(&detour, rk_help_count, counter);
    rk_detour_end(&detour, emitter);
}

unsigned rk_count_registers(void)
{
    return rk_plan.counts_by_stack ? 2 : !counts_plainly();
}

void rk_check_count(const RkProbe *probe, uint32_t counter, unsigned instructions)
{
    if (rk_plan.subject != RK_SUBJECT_INSTRUCTIONS) {
        rk_emit_constant(probe->emitter, probe->scratch[0], instructions);
        rk_emit_wide(probe->emitter, RK_OP_ADD_TO, probe->scratch[0], RK_IN_TASK(instructions));
    } else if (rk_plan.counts_by_stack) {
        count_by_stack(probe, counter);
    } else {
        add_weight(probe, counter_at(counter));
    }
}

/* Without touching the flags. */
void rk_check_indirect_branch(RkEmitter *emitter, uint64_t pc, uint32_t counter)
{
    RkOperand known = rk_in_thread(rk_tables.predictor +
                                   (int64_t)(offsetof(RkPredictor, inverted_targets) +
                                             pc % RK_INDIRECT_ADDRESSES * sizeof(uint64_t)));
    rk_emit_wide(emitter, RK_OP_LOAD, RK_LOOKUP_REGISTER, known);
    rk_emit_wide(emitter, RK_OP_ADDRESS, RK_LOOKUP_REGISTER,
                 (RkOperand){RK_LOOKUP_REGISTER, RK_TARGET_REGISTER, 0, 1});
    uint8_t *predicted = rk_emit_short_jump(emitter, RK_OP_JRCXZ);
    rk_emit_between(emitter, RK_OP_LOAD, RK_LOOKUP_REGISTER, RK_TARGET_REGISTER);
    RK_EMIT(emitter, RK_REX_W, 0xf7, 0xd0 | RK_LOOKUP_REGISTER); /* not */
    rk_emit_wide(emitter, RK_OP_STORE, RK_LOOKUP_REGISTER, known);
    if (counts_plainly()) {
        rk_emit_wide(emitter, RK_OP_LOAD, RK_LOOKUP_REGISTER, counter_at(counter));
        rk_emit_wide(emitter, RK_OP_ADDRESS, RK_LOOKUP_REGISTER, rk_at(RK_LOOKUP_REGISTER, 1));
        rk_emit_wide(emitter, RK_OP_STORE, RK_LOOKUP_REGISTER, counter_at(counter));
    } else {
        rk_helper_call(emitter, rk_help_count, counter);
    }
    rk_land_short_jump(emitter, predicted);
}

void rk_check_stack_size(const RkProbe *probe)
{
    RkEmitter *emitter = probe->emitter;
    rk_emit_wide(emitter, RK_OP_COMPARE, RK_RSP, RK_IN_PROBES(memory.lowest_sp));
    RkEmitter detour = rk_detour_begin(emitter, RK_IF_BELOW);
    rk_emit_wide(emitter, RK_OP_LOAD, probe->scratch[0], RK_IN_TASK(instructions));
    rk_emit_wide(emitter, RK_OP_COMPARE, probe->scratch[0], RK_IN_PROBES(memory.report_due));
    rk_emit_jump(emitter, RK_IF_NOT_BELOW, detour.at);
    rk_helper_call(&detour, rk_help_stack_size, 0);
    rk_detour_end(&detour, emitter);
}
