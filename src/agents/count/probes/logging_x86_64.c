#include "agents/count/probes/logging.h"

#include "agents/count/probes/collection.h"
#include "agents/count/probes/logs.h"
#include "agents/count/probes/simulation.h"
#include "agents/count/probes/tables.h"

static RkOperand in_next_access(const RkLogger *logger, size_t field)
{
    return rk_at(RK_ACCESS_LOG, (int32_t)(logger->uncommitted * sizeof(RkLoggedAccess) + field));
}

static void store_word(RkEmitter *emitter, RkOperand place, uint32_t value)
{
    rk_emit_narrow(emitter, RK_OP_STORE_CONSTANT, 0, place);
    rk_emit_32(emitter, value);
}

static void store_node(RkEmitter *emitter, RkOperand place)
{
    rk_emit_narrow(emitter, RK_OP_LOAD, RK_SCRATCH, RK_IN_PROBES(node));
    rk_emit_narrow(emitter, RK_OP_STORE, RK_SCRATCH, place);
}

static void write_entry(RkLogger *logger, RkRegister address, unsigned step, unsigned kind)
{
    RkEmitter *emitter = logger->loans.emitter;
    rk_reclaim(&logger->loans, 1U << RK_ACCESS_LOG);
    rk_emit_wide(emitter, RK_OP_STORE, address,
                 in_next_access(logger, offsetof(RkLoggedAccess, address)));
    store_word(emitter, in_next_access(logger, offsetof(RkLoggedAccess, key)),
               rk_key(logger->counter, step, kind));
    if (rk_plan.counts_by_stack) {
        rk_reclaim(&logger->loans, 1U << RK_SCRATCH);
        store_node(emitter, in_next_access(logger, offsetof(RkLoggedAccess, node)));
    }
    logger->uncommitted++;
}

/* Returns the number of kinds if there is no such one. */
static unsigned number_of(RkEvent event, uint32_t size, bool starts_before)
{
    unsigned number = 0;
    for (const RkAccessKind *kind = rk_access_kinds;
         number < RK_LENGTH(rk_access_kinds) &&
         (kind->event != event || kind->size != size || kind->before != starts_before);
         kind++)
        number++;
    return number;
}

static uint32_t cut(uint32_t size)
{
    return RK_MIN(size, rk_tables.longest_access);
}

static void log_fetch(RkLogger *logger, const RkInstruction *instruction, unsigned step)
{
    uint32_t bits = rk_tables.shapes[RK_I1].line_bits;
    uint64_t pc = instruction->pc;
    uint64_t last = pc + cut(instruction->length) - 1;
    /* The line in which the instruction before has ended is the latest already. */
    bool goes_on = (step || instruction->is_reached_in_line) && (pc - 1) >> bits == pc >> bits;
    if (goes_on && last >> bits == pc >> bits)
        return;
    uint64_t last_line = last & -(uint64_t)rk_tables.longest_access;
    bool is_split = last_line > pc;
    rk_reclaim(&logger->loans, 1U << RK_SCRATCH);
    rk_emit_constant(logger->loans.emitter, RK_SCRATCH,
                     RK_FETCHED | (is_split ? last_line - !goes_on : pc));
    write_entry(logger, RK_SCRATCH, step, number_of(RK_IR, 1 + is_split, goes_on));
}

static void add_fs_base(RkEmitter *emitter)
{
    rk_emit_spill(emitter, RK_R8);
    rk_emit_wide(emitter, RK_OP_LOAD, RK_R8, RK_IN_PROBES(fs_base));
    rk_emit_wide(emitter, RK_OP_ADDRESS, RK_SCRATCH, (RkOperand){RK_SCRATCH, RK_R8});
    rk_emit_unspill(emitter, RK_R8);
}

/* Returns the register that has it. */
static RkRegister find_address(RkLoans *loans, const RkAccess *access)
{
    RkEmitter *emitter = loans->emitter;
    RkOperand operand = {access->base, access->index, access->scale_bits,
                         (int32_t)access->displacement};
    bool is_fixed = access->base == RK_NO_REGISTER && access->index == RK_NO_REGISTER;
    rk_lend(loans, (uint16_t)(1U << access->base | 1U << access->index));
    if (!is_fixed && access->index == RK_NO_REGISTER && access->base != RK_ACCESS_LOG &&
        !access->displacement && !access->has_short_address && !access->uses_fs)
        return access->base;
    rk_reclaim(loans, 1U << RK_SCRATCH);
    if (is_fixed && access->uses_fs && rk_fits_32(access->displacement)) {
        rk_emit_wide(emitter, RK_OP_LOAD, RK_SCRATCH, RK_IN_PROBES(fs_base));
        rk_emit_wide(emitter, RK_OP_ADDRESS, RK_SCRATCH, rk_at(RK_SCRATCH, operand.displacement));
        return RK_SCRATCH;
    }
    if (is_fixed)
        rk_emit_constant(emitter, RK_SCRATCH, (uint64_t)access->displacement);
    else
        (access->has_short_address ? rk_emit_narrow : rk_emit_wide)(emitter, RK_OP_ADDRESS,
                                                                    RK_SCRATCH, operand);
    if (access->uses_fs)
        add_fs_base(emitter);
    return RK_SCRATCH;
}

static void emit_into_thread(RkEmitter *emitter, unsigned reg, size_t offset)
{
    RK_EMIT(emitter, (reg & 7) << 3 | 4, 0x25);
    rk_emit_32(emitter, (uint32_t)offset);
}

/* In the encoding that the instruction itself has, and so the processor. */
static void capture_vector(RkEmitter *emitter, unsigned reg, bool is_evex, size_t offset)
{
    unsigned low = ~reg << 4 & 0x80;
    if (is_evex) /* vmovdqu32 %zmm */
        RK_EMIT(emitter, RK_PREFIX_GS, 0x62, low | (~reg & 0x10) | 0x61, 0x7e, 0x48, 0x7f);
    else /* vmovdqu %ymm */
        RK_EMIT(emitter, RK_PREFIX_GS, 0xc5, low | 0x7e, 0x7f);
    emit_into_thread(emitter, reg, offset);
}

static void capture_lanes(RkEmitter *emitter, const RkLanes *lanes)
{
    static const size_t mask = offsetof(RkThread, probes.lane_mask);
    if (lanes->index_size)
        capture_vector(emitter, lanes->index_register, lanes->has_bit_mask,
                       offsetof(RkThread, probes.lane_indexes));
    if (lanes->has_bit_mask) {
        RK_EMIT(emitter, RK_PREFIX_GS, 0xc4, 0xe1, 0xf8, 0x91); /* kmovq */
        emit_into_thread(emitter, lanes->mask_register, mask);
    } else {
        capture_vector(emitter, lanes->mask_register, false, mask);
    }
}

/* For what no entry can describe. The address is in the scratch register. */
static void simulate_at_once(RkLogger *logger, RkHelper *helper, uint32_t size, uint32_t key)
{
    RkEmitter *emitter = logger->loans.emitter;
    rk_helper_begin(emitter);
    rk_helper_pass_constant(emitter, key);
    rk_helper_pass_constant(emitter, size);
    rk_helper_pass(emitter, RK_SCRATCH);
    rk_helper_pass_constant(emitter, logger->uncommitted);
    rk_helper_end(emitter, helper);
}

static void log_access(RkLogger *logger, const RkEffects *effects, unsigned number, unsigned step)
{
    const RkAccess *access = &effects->accesses[number];
    RkEvent event = access->is_write ? RK_DW : RK_DR;
    uint32_t size = cut(access->size);
    unsigned kind = number_of(event, size, false);
    RkRegister address = find_address(&logger->loans, access);
    if (!effects->lanes.count && kind < RK_LENGTH(rk_access_kinds)) {
        write_entry(logger, address, step, kind);
        return;
    }
    if (address != RK_SCRATCH)
        rk_emit_between(logger->loans.emitter, RK_OP_LOAD, RK_SCRATCH, address);
    rk_reclaim(&logger->loans, RK_ALL_REGISTERS);
    if (effects->lanes.count) {
        capture_lanes(logger->loans.emitter, &effects->lanes);
        memcpy(&size, &effects->lanes, sizeof size);
    }
    simulate_at_once(logger, effects->lanes.count ? rk_help_lanes : rk_help_access, size,
                     rk_key(logger->counter, step, event));
}

unsigned rk_log_accesses(RkLogger *logger, const RkInstruction *instruction, unsigned step)
{
    unsigned before = logger->uncommitted;
    log_fetch(logger, instruction, step);
    for (unsigned i = 0; i < instruction->effects->access_count; i++)
        log_access(logger, instruction->effects, i, step);
    return logger->uncommitted - before;
}

void rk_log_commit(RkLogger *logger)
{
    rk_reclaim(&logger->loans, RK_ALL_REGISTERS);
    if (logger->uncommitted)
        rk_emit_wide(logger->loans.emitter, RK_OP_ADDRESS, RK_ACCESS_LOG,
                     in_next_access(logger, 0));
    logger->uncommitted = 0;
}

void rk_log_branch(RkEmitter *emitter, uint64_t pc, uint32_t counter)
{
    uint32_t word;
    memcpy(&word, &(RkLoggedBranch){true, pc % RK_BRANCH_ADDRESSES, counter}, sizeof word);
    store_word(emitter, rk_at(RK_BRANCH_LOG, 0), word);
    if (rk_plan.counts_by_stack)
        store_node(emitter, rk_at(RK_BRANCH_LOG, offsetof(RkLoggedBranch, node)));
    rk_emit_wide(emitter, RK_OP_ADDRESS, RK_BRANCH_LOG,
                 rk_at(RK_BRANCH_LOG, sizeof(RkLoggedBranch)));
}

void rk_log_branch_not_taken(RkEmitter *emitter, uint64_t pc)
{
    uint8_t first_byte;
    memcpy(&first_byte, &(RkLoggedBranch){false, pc % RK_BRANCH_ADDRESSES}, sizeof first_byte);
    rk_emit_narrow(emitter, RK_OP_STORE_CONSTANT_BYTE, 0,
                   rk_at(RK_BRANCH_LOG, -(int32_t)sizeof(RkLoggedBranch)));
    RK_EMIT(emitter, first_byte);
}

static bool is_further_in_stretch(const RkInstruction *first, const RkInstruction *last,
                                  uint64_t pc)
{
    return pc > last->pc && pc / RK_UNCHECKED_STRETCH == first->pc / RK_UNCHECKED_STRETCH;
}

bool rk_must_check_logs(const RkInstruction *first, const RkInstruction *last)
{
    if (!rk_plan_simulates(&rk_plan) || last->kind >= RK_SYSCALL)
        return false;
    return rk_uses_weights() || rk_is_indirect(last) ||
           !is_further_in_stretch(first, last, last->pc + last->length) ||
           (last->kind > RK_NOTHING && !is_further_in_stretch(first, last, last->target));
}

void rk_check_logs(const RkProbe *probe, const RkLogger *logger)
{
    RkEmitter *emitter = probe->emitter;
    RkRegister room = probe->scratch[0];
    rk_emit_wide(emitter, RK_OP_ADDRESS, room, (RkOperand){RK_ACCESS_LOG, RK_BRANCH_LOG});
    rk_emit_wide(emitter, RK_OP_COMPARE, room, RK_IN_PROBES(logs.full_sum));
    RkEmitter detour = rk_detour_begin(emitter, RK_IF_NOT_BELOW);
    /* Another thread may have started or stopped a region. */
    if (rk_uses_weights()) {
        rk_emit_wide(emitter, RK_OP_LOAD, room, RK_IN_TASK(weight));
        rk_emit_wide(emitter, RK_OP_COMPARE, room, RK_IN_PROBES(logs.weight));
        rk_emit_jump(emitter, RK_IF_NOT_EQUAL, detour.at);
    }
    rk_helper_call(&detour, rk_help_replay, logger->uncommitted);
    rk_detour_end(&detour, emitter);
}
