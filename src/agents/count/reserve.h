/* Registers that translated code keeps for itself when every block has a probe.
 *
 * Compilers use r9 to r11 least. While a thread is in the cache, the program's values of these are
 * among its spills. An instruction that names one has it on loan, and a change is stored at once,
 * so a fault finds the spills right. */
#pragma once

#include "agents/count/decode.h"
#include "agents/count/emit_x86_64.h"
#include "agents/count/report.h"

#define RK_BRANCH_LOG RK_R9
#define RK_ACCESS_LOG RK_R10
#define RK_SCRATCH RK_R11

enum {
    RK_ALL_REGISTERS = UINT16_MAX
};

/* These two have a bit for each register. */

static inline uint16_t rk_reserved_registers(void)
{
    return rk_plan_needs_tallies(&rk_plan)
               ? 1U << RK_BRANCH_LOG | 1U << RK_ACCESS_LOG | 1U << RK_SCRATCH
               : 0;
}

/** Those whose values last from block to block. */
static inline uint16_t rk_log_registers(void)
{
    return rk_plan_simulates(&rk_plan) ? 1U << RK_BRANCH_LOG | 1U << RK_ACCESS_LOG : 0;
}

/* Around each stay in the cache. In between, the thread's registers hold the translator's values.
 */
void rk_reserve_registers(RkThread *thread);
void rk_release_registers(RkThread *thread);

/* A spill and its reversal, unless the register is reserved. */
void rk_emit_borrow(RkEmitter *emitter, RkRegister reg);
void rk_emit_give_back(RkEmitter *emitter, RkRegister reg);

/** Loans end with their block. */
typedef struct {
    RkEmitter *emitter;
    uint16_t lent;
} RkLoans;

/* These ignore registers that are not reserved. */
void rk_lend(RkLoans *loans, uint16_t registers);
void rk_reclaim(RkLoans *loans, uint16_t registers);
/** After an instruction that has written them. */
void rk_keep_changes(const RkLoans *loans, uint16_t registers);

/** Only for a log's register, once the thread has left the cache. */
uint64_t rk_take_log_register(RkThread *thread, RkRegister reg);
