/* The part of the counting, and of predicting indirect branches, that is done in line. */
#pragma once

#include "agents/count/probes/probe.h"

/** How many registers the next needs. */
unsigned rk_count_registers(void);
/** As rk_count(), for a block of that many instructions. */
void rk_check_count(const RkProbe *probe, uint32_t counter, unsigned instructions);

/** Outside a probe, with the target in RK_TARGET_REGISTER and RK_LOOKUP_REGISTER free. */
void rk_check_indirect_branch(RkEmitter *emitter, uint64_t pc, uint32_t counter);

void rk_check_stack_size(const RkProbe *probe);
