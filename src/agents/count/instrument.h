/* A block's instructions, with the code that measures them woven in.
 *
 * All that is measured is added here: each instruction passes through in order, decoded, with a
 * place before it and one before an indirect branch leaves. */
#pragma once

#include "agents/count/decode.h"
#include "agents/count/emit_x86_64.h"

/** Emits and marks them. A repeat, or an instruction for the dispatcher, must be alone; the
 * dispatcher counts the latter itself. */
void rk_instrument(RkEmitter *emitter, const RkInstruction *instructions, unsigned count,
                   uint32_t counter);
