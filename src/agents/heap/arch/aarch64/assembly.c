/* The parts of agents/heap/arch.h that C cannot express: switching stacks, and the stubs.
 *
 * Each entry is a landing pad, and each saved return address is signed, as a hardened build of the
 * rest requires. Both are hints, which processors without those features skip. */
#include "agents/heap/arch.h"

#define TEXT(number) #number
#define AS_TEXT(number) TEXT(number)

#define LANDING_PAD "hint 34\n" /* bti c */
#define ENTER_FRAME                                      \
    "hint 25; .cfi_negate_ra_state\n" /* paciasp */      \
    "stp x29, x30, [sp, -16]!; .cfi_def_cfa_offset 16\n" \
    ".cfi_offset x29, -16; .cfi_offset x30, -8\n"        \
    "mov x29, sp; .cfi_def_cfa_register x29\n"
#define LEAVE_FRAME                                             \
    "mov sp, x29; ldp x29, x30, [sp], 16; .cfi_def_cfa sp, 0\n" \
    ".cfi_restore x29; .cfi_restore x30\n"                      \
    "hint 29; .cfi_negate_ra_state\n" /* autiasp */             \
    "ret\n"

/* clang-format off */
__asm__(".pushsection .text\n"
        ".balign 4\n"
        ".globl rk_arch_call_on_stack; .hidden rk_arch_call_on_stack\n"
        ".type rk_arch_call_on_stack, %function\n"
        "rk_arch_call_on_stack: .cfi_startproc\n"
        LANDING_PAD
        ENTER_FRAME
        "mov sp, x2\n"
        "blr x1\n"
        LEAVE_FRAME
        ".cfi_endproc; .size rk_arch_call_on_stack, . - rk_arch_call_on_stack\n"
        ".popsection");

RkStubHandler *rk_arch_stub_handler;

/* Each stub puts its index into x9, and jumps to code that pushes the arguments as an array. */
__asm__(".pushsection .text\n"
        ".balign " AS_TEXT(RK_STUB_SIZE) "\n"
        ".globl rk_arch_stubs; .hidden rk_arch_stubs\n"
        "rk_arch_stubs: .cfi_startproc\n"
        ".set .Lindex, 0\n"
        ".rept " AS_TEXT(RK_STUB_COUNT) "\n"
        LANDING_PAD
        "mov x9, .Lindex; b 1f; .balign " AS_TEXT(RK_STUB_SIZE) "\n"
        ".set .Lindex, .Lindex + 1\n"
        ".endr\n"
        "1:\n"
        ENTER_FRAME
        "stp x0, x1, [sp, -48]!; stp x2, x3, [sp, 16]; stp x4, x5, [sp, 32]\n"
        "mov x0, x9; mov x1, sp; mov x2, x29; add x3, x29, 16\n"
        "adrp x9, rk_arch_stub_handler; ldr x9, [x9, :lo12:rk_arch_stub_handler]\n"
        "blr x9\n"
        LEAVE_FRAME
        ".cfi_endproc\n"
        ".popsection");
/* clang-format on */
