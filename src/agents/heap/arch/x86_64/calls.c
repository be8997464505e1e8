/* The parts of agents/heap/arch.h that recognise calls and prologues by their bytes. */
#include "agents/heap/arch.h"

#include "unwind/arch/x86_64/encodings.h"

/* Where the displacement that ends at `end` points to. */
static uint64_t relative_to(uint64_t end)
{
    RkCursor operand = rk_code_bytes(end - 4, 4);
    return end + (uint64_t)rk_cursor_int(&operand, 4);
}

uint64_t rk_arch_direct_callee(uint64_t pc)
{
    RkCursor code = rk_code_bytes(pc - 5, 5);
    /* The opcode's byte may be part of another instruction. */
    return rk_cursor_uint(&code, 1) == RK_CALL_OPCODE && rk_is_readable(relative_to(pc))
               ? relative_to(pc)
               : 0;
}

bool rk_arch_is_after_call(uint64_t pc)
{
    RkCursor code = rk_code_bytes(pc - RK_LONGEST_CALL, RK_LONGEST_CALL);
    return rk_arch_direct_callee(pc) ||
           (rk_cursor_left(&code) && rk_ends_in_indirect_call(code.at));
}

bool rk_arch_ends_trampoline(uint64_t pc)
{
    RkCursor code = rk_code_bytes(pc, 5);
    return rk_skip_bytes(&code, "\x48\x83\xc4\x08\xc3"); /* add $8,%rsp; ret */
}

uint64_t rk_arch_got_callee(uint64_t pc)
{
    RkCursor call = rk_code_bytes(pc - 6, 6);
    /* call *offset(%rip) */
    return rk_skip_bytes(&call, "\xff\x15") ? rk_code_pointer_at(relative_to(pc)) : 0;
}

uint64_t rk_arch_skip_plt_stub(uint64_t function)
{
    RkCursor stub = rk_code_bytes(function, RK_LONGEST_PLT_OPENING);
    return rk_skip_plt_opening(&stub) ? rk_code_pointer_at(relative_to((uintptr_t)stub.at + 4))
                                      : function;
}

bool rk_arch_sets_frame_pointer(uint64_t function)
{
    RkCursor code = rk_code_bytes(function, 32);
    /* Compilers move other instructions between `push %rbp` and `mov %rsp,%rbp`. */
    while (rk_cursor_left(&code) && !rk_skip_bytes(&code, "\x48\x89\xe5"))
        rk_cursor_take(&code, 1);
    return rk_cursor_left(&code);
}
