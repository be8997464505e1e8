/* What a processor must supply to the unwinder, in unwind/arch/PROCESSOR/. This header needs no
 * GLib, because the heap agent includes it.
 *
 * defs.h defines the following. A slot is a position in a frame, counted in 8-byte words below the
 * frame base (DWARF's CFA).
 *
 *   RkRegister                  an enum of the general registers and the program counter, numbered
 *                               as in DWARF
 *   RK_REGISTER_COUNT           how many those are; at most 64
 *   RK_DWARF_PC, _SP, _FP       the program counter, the stack pointer and the frame pointer
 *   RK_DWARF_RETURN_ADDRESS     the column of call-frame information that has the return address
 *   RK_DWARF_SYSCALL_RESULT     the register in which a system call returns its result
 *   RK_DWARF_GOROUTINE          the register in which Go's code keeps its goroutine
 *   RK_CALLEE_SAVED_REGISTERS   the registers that a call preserves, the frame pointer first
 *   RK_CALLEE_SAVED_COUNT       how many those are
 *   RK_CALLEE_SAVED_MASK        the same registers, one bit each
 *   RK_FRAME_BASE_MASK          those of them that code uses as the base of its frame
 *   RK_LINK_REGISTER_MASK       the register in which a call puts the return address, if any
 *   RK_ABI_CALL_PUSH_SIZE       the bytes that a call instruction puts on the stack
 *   RK_ABI_CODE_ALIGNMENT       what the address of an instruction is a multiple of
 *   RK_ABI_STACK_ALIGNMENT      what the stack pointer is a multiple of at a call
 *   RK_ABI_RETURN_ADDRESS_SLOT  where a call that pushes the return address puts it, and where it
 *                               is if a frame pointer points at the next slot
 *   RK_ABI_FRAME_POINTER_SLOT   where a frame pointer points: at the caller's saved frame pointer
 *   RK_ABI_RED_ZONE_SIZE        the bytes below the stack pointer that a function may use
 *   RK_FRAME_POINTER_BELOW_SP   how far below the stack pointer Go's frame pointer points
 *   RkFrameSlot                 an unsigned type that holds the slots of nearly all frames
 *   rk_arch_code_address()      a return address without its pointer authentication code */
#pragma once

#include "base/arch.h"
#include "base/cursor.h"
#include "unwind/code_map.h"

#include RK_ARCH_DEFS(unwind)

typedef enum {
    RK_CALL_NONE,
    RK_CALL_DIRECT,
    RK_CALL_INDIRECT, /* Through a pointer or a PLT stub, so it could lead anywhere. */
} RkCallKind;

/** The kind of call instruction that ends just before a supposed return address. Sets `*target`
 * for a direct call. */
RkCallKind rk_arch_call_before(const RkCodeMap *map, RkCodeLocation return_address,
                               uint64_t *target);

/** Whether `location` is where glibc's clone() tests the result of its system call. `has_rule` says
 * whether the unwinder has a rule for it. */
bool rk_arch_follows_clone(const RkCodeMap *map, RkCodeLocation location, bool has_rule);

typedef enum {
    RK_ROW_UNCHANGED,
    RK_ROW_FROM_CODE,
    RK_ROW_OF_SIGNAL,
} RkRowSource;

struct RkFde;
struct RkCfiRow;

/** Works out the row of call-frame information for `location` from the code, where the tables have
 * none or a wrong one. `*row` is that of `fde`, unless that is NULL. It allocates nothing. */
RkRowSource rk_arch_row_from_code(const RkCodeMap *map, RkCodeLocation location,
                                  const struct RkFde *fde, struct RkCfiRow *row);

/** What an instruction does to the stack pointer. A call that returns does nothing to it. */
typedef enum {
    RK_SP_LOWERED,  /* It subtracts `bytes`, which may be 0 or negative. */
    RK_SP_FROM_FP,  /* It sets it to the frame pointer minus `bytes`. */
    RK_SP_SWITCHED, /* It loads it from elsewhere, to change stacks. */
    RK_SP_UNKNOWN,
} RkSpChange;

/** What the analysis in stack_depth.h needs to know about one instruction. */
typedef struct {
    size_t length;
    RkSpChange sp_change;
    int64_t bytes;
    bool falls_through; /* The next instruction may run after it. */
    bool is_direct_branch;
    int64_t branch_offset; /* Of a direct branch's target, from the start of the instruction. */
    bool is_indirect_jump;
    bool is_padding; /* Compilers fill the gaps between pieces of code with it. */
} RkStackEffect;

/** Decodes the instruction at the start of `code`. Returns false if there is no valid one. */
bool rk_arch_decode_stack_effect(RkCursor code, RkStackEffect *effect);
