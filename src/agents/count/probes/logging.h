/* The code that writes the logs; see logs.h. None of it changes the flags, except within a probe.
 */
#pragma once

#include "agents/count/probes/probe.h"
#include "agents/count/reserve.h"

/** For one block. */
typedef struct {
    RkLoans loans;
    uint32_t counter;
    /* Accesses that lie beyond the log's register, which moves only once in a block. */
    unsigned uncommitted;
} RkLogger;

/** Goes before the instruction. Returns the number of entries. */
unsigned rk_log_accesses(RkLogger *logger, const RkInstruction *instruction, unsigned step);

/** After all that can fault. It also ends the loans. */
void rk_log_commit(RkLogger *logger);

/** Just before the branch. `counter` is for its mispredictions. */
void rk_log_branch(RkEmitter *emitter, uint64_t pc, uint32_t counter);
/** On the way that it takes otherwise. */
void rk_log_branch_not_taken(RkEmitter *emitter, uint64_t pc);

bool rk_must_check_logs(const RkInstruction *first, const RkInstruction *last);
/** Needs one register. */
void rk_check_logs(const RkProbe *probe, const RkLogger *logger);
