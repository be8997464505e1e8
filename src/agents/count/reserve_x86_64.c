#include "agents/count/reserve.h"

static bool is_among(RkRegister reg, uint16_t registers)
{
    return (registers & rk_reserved_registers()) >> reg & 1;
}

void rk_reserve_registers(RkThread *thread)
{
    for (RkRegister reg = RK_BRANCH_LOG; is_among(reg, RK_ALL_REGISTERS); reg++)
        thread->spills[reg] = thread->registers[reg];
}

void rk_release_registers(RkThread *thread)
{
    for (RkRegister reg = RK_BRANCH_LOG; is_among(reg, RK_ALL_REGISTERS); reg++)
        thread->registers[reg] = thread->spills[reg];
}

void rk_emit_borrow(RkEmitter *emitter, RkRegister reg)
{
    if (!is_among(reg, RK_ALL_REGISTERS))
        rk_emit_spill(emitter, reg);
}

void rk_emit_give_back(RkEmitter *emitter, RkRegister reg)
{
    if (!is_among(reg, RK_ALL_REGISTERS))
        rk_emit_unspill(emitter, reg);
}

static size_t parking_of(RkRegister reg)
{
    return offsetof(RkThread, parked) + (reg - RK_BRANCH_LOG) * sizeof(uint64_t);
}

void rk_lend(RkLoans *loans, uint16_t registers)
{
    for (RkRegister reg = RK_BRANCH_LOG; reg <= RK_SCRATCH; reg++) {
        if (!is_among(reg, registers & ~loans->lent))
            continue;
        if (is_among(reg, rk_log_registers()))
            rk_emit_with_thread(loans->emitter, RK_OP_STORE, reg, parking_of(reg));
        rk_emit_unspill(loans->emitter, reg);
        loans->lent |= 1U << reg;
    }
}

void rk_reclaim(RkLoans *loans, uint16_t registers)
{
    for (RkRegister reg = RK_BRANCH_LOG; reg <= RK_SCRATCH; reg++) {
        if (!is_among(reg, registers & loans->lent & rk_log_registers()))
            continue;
        rk_emit_with_thread(loans->emitter, RK_OP_LOAD, reg, parking_of(reg));
        rk_emit_with_thread(loans->emitter, RK_OP_STORE_CONSTANT, 0, parking_of(reg));
        rk_emit_32(loans->emitter, 0);
    }
    loans->lent &= ~registers;
}

void rk_keep_changes(const RkLoans *loans, uint16_t registers)
{
    for (RkRegister reg = RK_BRANCH_LOG; reg <= RK_SCRATCH; reg++)
        if (is_among(reg, registers))
            rk_emit_spill(loans->emitter, reg);
}

uint64_t rk_take_log_register(RkThread *thread, RkRegister reg)
{
    uint64_t parked = thread->parked[reg - RK_BRANCH_LOG];
    thread->parked[reg - RK_BRANCH_LOG] = 0;
    return parked ? parked : thread->registers[reg];
}
