/* The parts of agents/heap/arch.h that recognise calls and prologues by their bits. */
#include "agents/heap/arch.h"

#include "unwind/arch/aarch64/encodings.h"

enum {
    /* In instructions. Compilers move others between those that belong together. */
    LONGEST_GOT_CALL = 16,
    LONGEST_PROLOGUE = 64,
};

/* 0, which is a trap, if it cannot be read. */
static uint32_t word_at(uint64_t address)
{
    RkCursor code = rk_code_bytes(address, address % RK_A64_SIZE ? 0 : RK_A64_SIZE);
    return (uint32_t)rk_cursor_uint(&code, RK_A64_SIZE);
}

static RkA64Instruction instruction_at(uint64_t address)
{
    return rk_a64_decode(word_at(address));
}

uint64_t rk_arch_direct_callee(uint64_t pc)
{
    RkA64Instruction call = instruction_at(pc - RK_A64_SIZE);
    return call.kind == RK_A64_CALL ? pc - RK_A64_SIZE + (uint64_t)(int64_t)call.offset : 0;
}

bool rk_arch_is_after_call(uint64_t pc)
{
    return rk_a64_is_call(instruction_at(pc - RK_A64_SIZE).kind);
}

bool rk_arch_ends_trampoline(uint64_t pc)
{
    /* ldp x29, x30, [sp], #16. Newer ones authenticate the address before they return. */
    return word_at(pc) == 0xa8c17bfd &&
           (instruction_at(pc + RK_A64_SIZE).kind == RK_A64_RETURN ||
            instruction_at(pc + UINT64_C(2) * RK_A64_SIZE).kind == RK_A64_RETURN);
}

/* The address of the last instruction before `at` that sets a register, or 0 if there is none in
 * the straight code that leads there. */
static uint64_t find_assignment(uint64_t at, unsigned number)
{
    for (unsigned left = LONGEST_GOT_CALL; left; left--) {
        at -= RK_A64_SIZE;
        RkA64Instruction before = instruction_at(at);
        if (before.kind >= RK_A64_BRANCH)
            break;
        if (rk_a64_results(&before) >> number & 1)
            return at;
    }
    return 0;
}

/* adrp xA, page; ldr xB, [xA, #offset]; blr xB */
uint64_t rk_arch_got_callee(uint64_t pc)
{
    RkA64Instruction call = instruction_at(pc - RK_A64_SIZE);
    if (call.kind != RK_A64_CALL_INDIRECT)
        return 0;
    uint64_t at = find_assignment(pc - RK_A64_SIZE, call.base);
    RkA64Instruction load = instruction_at(at);
    if (load.kind != RK_A64_LOAD || load.first != call.base)
        return 0;
    at = find_assignment(at, load.base);
    uint64_t page = rk_a64_adrp_target(word_at(at), at);
    return page ? rk_code_pointer_at(page + (uint64_t)(int64_t)load.offset) : 0;
}

uint64_t rk_arch_skip_plt_stub(uint64_t function)
{
    uint64_t slot = rk_a64_plt_slot(rk_code_bytes(function, RK_LONGEST_PLT_OPENING), function);
    return slot ? rk_arch_code_address(rk_code_pointer_at(slot)) : function;
}

bool rk_arch_sets_frame_pointer(uint64_t function)
{
    for (uint64_t i = 0; i < LONGEST_PROLOGUE; i++) {
        RkA64Instruction next = instruction_at(function + i * RK_A64_SIZE);
        if (next.kind == RK_A64_ADD && next.first == RK_DWARF_FP && next.base == RK_DWARF_SP)
            return true;
        if (rk_a64_is_call(next.kind))
            break;
    }
    return false;
}
