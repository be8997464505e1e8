/* The part of the counting and of the branch simulation that is done in line, within a probe of two
 * registers. */
#pragma once

#include "agents/count/probes/probe.h"

/** As rk_count(), for a block of that many instructions. */
void rk_check_count(const RkProbe *probe, uint32_t counter, unsigned instructions);

/** The probe comes before the branch, so it settles the one before, and leaves this one open. Its
 * outcome must be stored after the probe. `counter` is for its mispredictions. */
void rk_check_branch(const RkProbe *probe, uint64_t pc, uint32_t counter);

/** Outside a probe, with the target in RK_TARGET_REGISTER and RK_LOOKUP_REGISTER free. */
void rk_check_indirect_branch(RkEmitter *emitter, uint64_t pc, uint32_t counter);

void rk_check_stack_size(const RkProbe *probe);
