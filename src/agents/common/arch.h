/* What each processor must supply to both agents, in arch/PROCESSOR/defs.h.
 *
 * Constants:
 *   RK_MIN_PAGE_SIZE   The smallest page that a kernel may use, in bytes. Memory is mapped and
 *                      protected alike within each aligned piece of this size.
 *   RK_MAX_PAGE_SIZE   The largest.
 *   RK_PAGE_SIZE       Only if those are equal. The translator needs it.
 *   RK_ADDRESS_BITS    A program's addresses, without their tags, are below 2 to this power.
 *   RK_ELF_MACHINE     The e_machine of this processor's executables.
 *   RK_PROCESSOR_NAME  The processor's name, for messages.
 *   RK_GLIBC_LOADER    The file name of glibc's dynamic loader, without its version. */
#pragma once

#include "base/arch.h"

#include <stdint.h>

/** The size of a page under the running kernel. */
static inline uint64_t rk_page_size(void);

/** The address without the bits that the processor ignores, where programs may keep a tag. */
static inline uint64_t rk_untagged(uint64_t address);

/** Makes a system call. Returns its result, or a negative errno. */
static inline long rk_syscall6(long number, long a, long b, long c, long d, long e, long f);

/** Tells the processor that the thread is spinning on a lock. */
static inline void rk_spin_hint(void);

/* clang-format off */
#include RK_ARCH_DEFS(agents/common)
/* clang-format on */
