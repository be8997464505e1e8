/* Decodes what an aarch64 instruction does to the stack pointer and to the flow of control. */
#include "unwind/arch.h"

#include "unwind/arch/aarch64/encodings.h"

static RkStackEffect change(RkSpChange kind, int64_t bytes)
{
    return (RkStackEffect){.sp_change = kind, .bytes = bytes};
}

static RkStackEffect change_of_stack_pointer(const RkA64Instruction *instruction)
{
    if (instruction->clobbers >> RK_SP & 1)
        return change(RK_SP_UNKNOWN, 0);
    if (instruction->kind != RK_A64_ADD || instruction->first != RK_SP)
        return change(RK_SP_LOWERED, instruction->base == RK_SP ? -instruction->step : 0);
    if (instruction->base == RK_SP)
        return change(RK_SP_LOWERED, -instruction->offset);
    if (instruction->base == RK_X29)
        return change(RK_SP_FROM_FP, -instruction->offset);
    return change(RK_SP_SWITCHED, 0);
}

bool rk_arch_decode_stack_effect(RkCursor code, RkStackEffect *effect)
{
    uint32_t word = (uint32_t)rk_cursor_uint(&code, RK_A64_SIZE);
    RkA64Instruction instruction = rk_a64_decode(word);
    RkA64Kind kind = instruction.kind;
    *effect = change_of_stack_pointer(&instruction);
    effect->length = RK_A64_SIZE;
    effect->falls_through = rk_a64_falls_through(kind);
    effect->is_direct_branch = kind == RK_A64_BRANCH || kind == RK_A64_JUMP;
    effect->branch_offset = instruction.offset;
    effect->is_indirect_jump = kind == RK_A64_JUMP_INDIRECT;
    effect->is_padding = word == RK_A64_NOP || kind == RK_A64_TRAP;
    return !code.failed;
}
