#include "unwind/go_stacks.h"

/* Offsets in the runtime's structures for a goroutine (`g`) and a thread (`m`), which are the same
 * in all versions. The system stack has a `g` too, called g0. */
enum {
    G_M = 48,
    G_SAVED_SP = 56,
    G_SAVED_PC = 64,
    G_SAVED_SELF = 72,
    /* The saved link register. Before Go 1.25 it is one word on, after a word that is 0 or 1. */
    G_SAVED_LINK = 88,
    M_G0 = 0,
    /* The field for the current goroutine moves between versions, but lies within these. */
    M_SEARCH_START = 128,
    M_SEARCHED_WORDS = 12,
    /* What a function puts on the system stack before it makes its call. */
    MAX_PUSHED_BYTES = 128,
};

static bool holds(RkMemory *memory, uint64_t address, uint64_t expected)
{
    uint64_t value;
    return rk_memory_read(memory, address, &value) && value == expected;
}

/* 0 if the thread has none. */
static uint64_t current_goroutine(RkMemory *memory, uint64_t m, uint64_t g0)
{
    uint64_t words[M_SEARCHED_WORDS] = {0};
    for (size_t i = 0; i < M_SEARCHED_WORDS; i++)
        rk_memory_read(memory, m + M_SEARCH_START + i * sizeof *words, &words[i]);
    for (size_t i = 0; i < M_SEARCHED_WORDS; i++) {
        uint64_t g = words[i];
        if (g && g != g0 && holds(memory, g + G_M, m) && holds(memory, g + G_SAVED_SELF, g))
            return g;
    }
    return 0;
}

/* Finds the thread and its g0, if the stack pointer is where a switch puts it. It is not in a
 * function that was called on the system stack. */
static bool has_switched(const RkRegisters *registers, RkMemory *memory, uint64_t *m, uint64_t *g0)
{
    uint64_t system_sp;
    return rk_register_is_known(registers, RK_DWARF_GOROUTINE) &&
           rk_memory_read(memory, registers->values[RK_DWARF_GOROUTINE] + G_M, m) &&
           rk_memory_read(memory, *m + M_G0, g0) &&
           rk_memory_read(memory, *g0 + G_SAVED_SP, &system_sp) &&
           system_sp - registers->values[RK_DWARF_SP] <= MAX_PUSHED_BYTES;
}

static RkGoroutineSearch apply(const RkRule *rule, RkRegisters *registers, RkMemory *memory)
{
    return rk_rule_apply(rule, registers, memory) ? RK_GOROUTINE_FOUND : RK_GOROUTINE_UNKNOWN;
}

/* Go saves the frame pointer just below the return address, wherever in the frame that is. */
static RkGoroutineSearch leave_by_frame_pointer(const RkRule *rule, RkRegisters *registers,
                                                RkMemory *memory)
{
    RkRule by_pointer = rk_rule_frame_pointer;
    by_pointer.return_slot = rule->return_slot;
    by_pointer.slots[0] = rule->return_slot + 1;
    by_pointer.base_offset = 8 * by_pointer.slots[0];
    return apply(&by_pointer, registers, memory);
}

/* The function that needs more stack has no frame yet, so its caller is in the link register. */
static void restore_link_register(RkRegisters *registers, RkMemory *memory, uint64_t g)
{
    uint64_t link;
    registers->known &= ~(uint64_t)RK_LINK_REGISTER_MASK;
    if (RK_LINK_REGISTER_MASK && rk_memory_read(memory, g + G_SAVED_LINK, &link) &&
        (link > 1 || rk_memory_read(memory, g + G_SAVED_LINK + 8, &link)))
        rk_register_set(registers, RK_DWARF_RETURN_ADDRESS, link);
}

RkGoroutineSearch rk_go_stacks_step(const RkRule *rule, RkRegisters *registers, RkMemory *memory)
{
    if (rule->go_switch == RK_GO_SWITCHES_FOR_GOOD)
        return RK_GOROUTINE_NONE;
    if (rule->go_switch == RK_GO_SWITCHES_IN_FRAME)
        return leave_by_frame_pointer(rule, registers, memory);
    bool is_growing = rule->go_switch == RK_GO_SWITCHES_TO_GROW;
    uint64_t m;
    uint64_t g0;
    if (!has_switched(registers, memory, &m, &g0))
        return RK_GOROUTINE_UNKNOWN;
    uint64_t g = current_goroutine(memory, m, g0);
    if (!g)
        return is_growing ? RK_GOROUTINE_NONE : RK_GOROUTINE_UNKNOWN;
    uint64_t sp;
    uint64_t pc;
    if (!rk_memory_read(memory, g + G_SAVED_SP, &sp) || !sp ||
        !rk_memory_read(memory, g + G_SAVED_PC, &pc))
        return RK_GOROUTINE_UNKNOWN;
    rk_register_set(registers, RK_DWARF_SP, sp);
    if (!is_growing)
        return apply(rule, registers, memory);
    /* The return address is not copied to the new stack. */
    rk_register_set(registers, RK_DWARF_PC, pc);
    restore_link_register(registers, memory, g);
    return RK_GOROUTINE_FOUND;
}
