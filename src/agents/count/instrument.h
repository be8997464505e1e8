/* A block's instructions, with its counter woven in. probes/observe.h measures more. */
#pragma once

#include "agents/count/decode.h"
#include "agents/count/emit_x86_64.h"

/** Emits and marks them. A repeat, or an instruction for the dispatcher, must be alone; the
 * dispatcher counts the latter itself. */
void rk_instrument(RkEmitter *emitter, const RkInstruction *instructions,
                   const RkCountedBlock *counted, uint32_t counter);

/** Adds 1 without changing the flags. The register is lost. */
void rk_emit_count_in(RkEmitter *emitter, RkRegister reg, uint32_t counter);
