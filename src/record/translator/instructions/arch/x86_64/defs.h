/* x86-64's constants for the estimate of cycles. record/translator/instructions/arch.h explains
 * each name. */
#pragma once

/* All but rbx, rbp and r12 to r15. */
#define RK_ARCH_CALLER_SAVED (~UINT64_C(0xf028))
