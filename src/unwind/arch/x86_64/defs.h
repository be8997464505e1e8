/* x86-64's registers and calling convention, for the unwinder. unwind/arch.h explains each name. */
#pragma once

#include <stdint.h>

typedef enum {
    RK_RAX,
    RK_RDX,
    RK_RCX,
    RK_RBX,
    RK_RSI,
    RK_RDI,
    RK_RBP,
    RK_RSP,
    RK_R8,
    RK_R9,
    RK_R10,
    RK_R11,
    RK_R12,
    RK_R13,
    RK_R14,
    RK_R15,
    RK_RIP,
    RK_REGISTER_COUNT,

    RK_DWARF_PC = RK_RIP,
    RK_DWARF_SP = RK_RSP,
    RK_DWARF_FP = RK_RBP,
    RK_DWARF_RETURN_ADDRESS = RK_RIP,
    RK_DWARF_SYSCALL_RESULT = RK_RAX,
    RK_DWARF_GOROUTINE = RK_R14,
} RkRegister;

#define RK_CALLEE_SAVED_REGISTERS RK_RBP, RK_RBX, RK_R12, RK_R13, RK_R14, RK_R15

enum {
    RK_CALLEE_SAVED_COUNT = 6,
    RK_CALLEE_SAVED_MASK = 1 << RK_RBP | 1 << RK_RBX | 0xf << RK_R12,
    /* The dynamic loader's resolver keeps its frame in rbx. */
    RK_FRAME_BASE_MASK = 1 << RK_RBP | 1 << RK_RBX,
    RK_LINK_REGISTER_MASK = 0,

    RK_ABI_CALL_PUSH_SIZE = 8,
    RK_ABI_RETURN_ADDRESS_SLOT = 1,
    RK_ABI_FRAME_POINTER_SLOT = 2,
    RK_ABI_CODE_ALIGNMENT = 1,
    RK_ABI_STACK_ALIGNMENT = 16,
    RK_ABI_RED_ZONE_SIZE = 128,
    RK_FRAME_POINTER_BELOW_SP = 0,
};

typedef uint8_t RkFrameSlot;

static inline uint64_t rk_arch_code_address(uint64_t return_address)
{
    return return_address;
}
