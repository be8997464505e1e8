/* The state of one walk, which walk.c and link_register.c share. */
#pragma once

#include "unwind/walk.h"

typedef struct {
    RkCodeMap *map;
    RkMemory *memory;
    RkCallStack *stack;
    RkRegisters registers;
    bool is_interrupted;     /* The program counter is not a return address. */
    bool used_frame_pointer; /* The last step had no tables, and left a frame that saves it. */
    bool has_rough_sp;       /* The last step gave only a lower bound of the stack pointer. */
    /* The module's rules, and the rule and row, of the frame that was reached last. */
    RkRules *rules;
    RkRule rule;
    const RkCfiRow *row;
    RkRules *callee_rules; /* Of the frame before it, if its rule used the stack pointer. */
} RkWalker;

static inline bool rk_walker_read_return_address(const RkWalker *walker, uint64_t slot,
                                                 uint64_t *pc)
{
    if (!rk_memory_read(walker->memory, slot, pc))
        return false;
    *pc = rk_arch_code_address(*pc);
    return true;
}

static inline bool rk_walker_has_link_register(const RkWalker *walker)
{
    return walker->registers.known & RK_LINK_REGISTER_MASK;
}

static inline bool rk_walker_is_return_address(const RkWalker *walker, uint64_t slot)
{
    uint64_t pc;
    uint64_t target;
    RkCodeLocation location;
    RkRules *rules;
    return rk_walker_read_return_address(walker, slot, &pc) &&
           walker->map->locate(walker->map, pc, &location, &rules) &&
           (!rules || rk_arch_call_before(walker->map, location, &target) != RK_CALL_NONE);
}
