/* What a processor must supply to the symboliser, in symbols/arch/PROCESSOR/: how to read the stubs
 * of a procedure linkage table (PLT).
 *
 * defs.h defines:
 *
 *   RK_PLT_IRELATIVE  the type of relocation that fills a slot by calling an ifunc resolver */
#pragma once

#include "base/arch.h"
#include "symbols/elf/elf_file.h"

#include RK_ARCH_DEFS(symbols)

/** The address of the GOT slot that the stub around `address` jumps through, or 0 if it has no such
 * jump. `section` is the one of `module` that holds it. Sets `*start` to that of the stub. */
uint64_t rk_arch_plt_slot(const RkElf *module, const GElf_Shdr *section, uint64_t address,
                          uint64_t *start);
