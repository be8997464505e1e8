/* Emitting an instruction so that it does in the cache what it does in its place. The program sees
 * only its own addresses: calls push them, and indirect branches look them up. */
#pragma once

#include "agents/count/decode.h"
#include "agents/count/marks.h"

/** For an indirect branch, this is only the part that can fault; it leaves the target in
 * RK_TARGET_REGISTER. Notes in `mark` what it borrows. */
void rk_rewrite(RkEmitter *emitter, const RkInstruction *instruction, RkMark *mark);
