/* aarch64's registers and calling convention, for the unwinder. unwind/arch.h explains each name.
 */
#pragma once

#include <stdint.h>

typedef enum {
    RK_X0,
    RK_X16 = 16,
    RK_X17,
    RK_X19 = 19,
    RK_X28 = 28,
    RK_X29,
    RK_X30,
    RK_SP,
    RK_PC,
    RK_REGISTER_COUNT,

    RK_DWARF_PC = RK_PC,
    RK_DWARF_SP = RK_SP,
    RK_DWARF_FP = RK_X29,
    RK_DWARF_RETURN_ADDRESS = RK_X30,
    RK_DWARF_SYSCALL_RESULT = RK_X0,
    RK_DWARF_GOROUTINE = RK_X28,
} RkRegister;

#define RK_CALLEE_SAVED_REGISTERS RK_X29, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28

enum {
    RK_CALLEE_SAVED_COUNT = 11,
    RK_CALLEE_SAVED_MASK = 0x7ff << RK_X19,
    RK_FRAME_BASE_MASK = 1 << RK_X29,
    RK_LINK_REGISTER_MASK = 1 << RK_X30,

    RK_ABI_CALL_PUSH_SIZE = 0,
    RK_ABI_RETURN_ADDRESS_SLOT = 1,
    RK_ABI_FRAME_POINTER_SLOT = 2,
    RK_ABI_CODE_ALIGNMENT = 4,
    RK_ABI_STACK_ALIGNMENT = 16,
    RK_ABI_RED_ZONE_SIZE = 0,
    RK_FRAME_POINTER_BELOW_SP = 8,
};

/* gcc saves registers below the local variables, so they can be far from the frame base. */
typedef uint16_t RkFrameSlot;

/* Which bits hold the code depends on the kernel's size of addresses, which is the same for every
 * process. So the processor is asked, with an instruction that older ones take for a no-op. */
static inline uint64_t rk_arch_code_address(uint64_t return_address)
{
    register uint64_t link __asm__("x30") = return_address;
    __asm__("hint #7 /* xpaclri */" : "+r"(link));
    return link;
}
