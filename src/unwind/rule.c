#include "unwind/rule.h"

static const RkRegister callee_saved[RK_CALLEE_SAVED_COUNT] = {RK_CALLEE_SAVED_REGISTERS};
/* The registers that keep their value unless a rule says otherwise. */
static const uint64_t preserved_mask = RK_CALLEE_SAVED_MASK | RK_LINK_REGISTER_MASK;

const RkRule rk_rule_frame_pointer = {.kind = RK_RULE_COMPACT,
                                      .base_register = RK_DWARF_FP,
                                      .base_offset = 8 * RK_ABI_FRAME_POINTER_SLOT,
                                      .return_slot = RK_ABI_RETURN_ADDRESS_SLOT,
                                      .slots = {RK_ABI_FRAME_POINTER_SLOT}};
const RkRule rk_rule_frameless = {.kind = RK_RULE_COMPACT,
                                  .base_register = RK_DWARF_SP,
                                  .base_offset = RK_ABI_CALL_PUSH_SIZE,
                                  .return_slot = RK_ABI_CALL_PUSH_SIZE / 8};
const RkRule rk_rule_trampoline = {.kind = RK_RULE_COMPACT,
                                   .base_register = RK_DWARF_SP,
                                   .base_offset = RK_ABI_STACK_ALIGNMENT,
                                   .return_slot = RK_ABI_RETURN_ADDRESS_SLOT};

/* The number of words below the frame base at which a register is saved, or 0. */
static RkFrameSlot slot_of(const RkSaved *saved)
{
    bool fits = saved->kind == RK_SAVED_AT_OFFSET && saved->number % 8 == 0 && saved->number < 0 &&
                saved->number >= -8 * (RkFrameSlot)-1;
    return fits ? (RkFrameSlot)(-saved->number / 8) : 0;
}

static bool has_compact_return(const RkSaved *saved)
{
    if (!RK_LINK_REGISTER_MASK)
        return slot_of(saved) == RK_ABI_RETURN_ADDRESS_SLOT;
    return slot_of(saved) || saved->kind == RK_SAVED_UNCHANGED;
}

/* Go's tables spell out what others leave unsaid. */
static bool is_frame_base(const RkSaved *saved)
{
    return saved->kind == RK_SAVED_UNCHANGED ||
           (saved->kind == RK_SAVED_AS_OFFSET && !saved->number);
}

RkRule rk_rule_reduce(const RkCfiRow *row, bool is_signal_frame)
{
    static const RkRule general = {.kind = RK_RULE_GENERAL};
    const RkSaved *return_address = &row->registers[RK_DWARF_RETURN_ADDRESS];
    if (return_address->kind == RK_SAVED_NOWHERE)
        return (RkRule){.kind = RK_RULE_OUTERMOST};
    if (is_signal_frame)
        return (RkRule){.kind = RK_RULE_SIGNAL};
    if (row->base.kind != RK_SAVED_IN_REGISTER || (uint32_t)row->base.number >= RK_DWARF_PC ||
        row->base_offset != (int32_t)row->base_offset || !has_compact_return(return_address) ||
        !is_frame_base(&row->registers[RK_DWARF_SP]))
        return general;
    RkRule rule = {.kind = RK_RULE_COMPACT,
                   .base_register = (uint8_t)row->base.number,
                   .base_offset = (int32_t)row->base_offset,
                   .return_slot = slot_of(return_address)};
    for (size_t i = 0; i < RK_CALLEE_SAVED_COUNT; i++) {
        const RkSaved *saved = &row->registers[callee_saved[i]];
        rule.slots[i] = slot_of(saved);
        if (!rule.slots[i] && saved->kind != RK_SAVED_UNCHANGED)
            return general;
    }
    return rule;
}

/* Compilers do not describe how an epilogue restores registers. So a register that is restored
 * already may still seem to be saved, just below the stack pointer, where a copy of the stack does
 * not reach. */
static bool was_popped(uint64_t slot_address, uint64_t stack_pointer)
{
    return slot_address < stack_pointer && stack_pointer - slot_address <= RK_ABI_RED_ZONE_SIZE;
}

static void load(RkRegisters *registers, RkRegister number, RkMemory *memory, uint64_t address)
{
    uint64_t value;
    if (rk_memory_read(memory, address, &value))
        rk_register_set(registers, number, value);
    else
        registers->known &= ~(UINT64_C(1) << number);
}

/* Goes to the return address, which a link register does not keep for the caller. */
static bool return_to_caller(RkRegisters *registers)
{
    if (!rk_register_is_known(registers, RK_DWARF_RETURN_ADDRESS))
        return false;
    rk_register_set(registers, RK_DWARF_PC,
                    rk_arch_code_address(registers->values[RK_DWARF_RETURN_ADDRESS]));
    registers->known &= ~(uint64_t)RK_LINK_REGISTER_MASK;
    return true;
}

bool rk_rule_apply(const RkRule *rule, RkRegisters *registers, RkMemory *memory)
{
    if (!rk_register_is_known(registers, rule->base_register))
        return false;
    uint64_t stack_pointer = registers->values[RK_DWARF_SP];
    uint64_t base = registers->values[rule->base_register] + (uint64_t)(int64_t)rule->base_offset;
    registers->known &= preserved_mask;
    for (size_t i = 0; i < RK_CALLEE_SAVED_COUNT; i++) {
        uint64_t address = base - UINT64_C(8) * rule->slots[i];
        if (rule->slots[i] && !was_popped(address, stack_pointer))
            load(registers, callee_saved[i], memory, address);
    }
    rk_register_set(registers, RK_DWARF_SP, base);
    if (rk_rule_return_slot(rule))
        load(registers, RK_DWARF_RETURN_ADDRESS, memory,
             base - UINT64_C(8) * rk_rule_return_slot(rule));
    return return_to_caller(registers);
}

static bool find_base(const RkCfiRow *row, const RkRegisters *registers, RkMemory *memory,
                      uint64_t *base)
{
    if (row->base.kind == RK_SAVED_AS_EXPRESSION)
        return rk_cfi_evaluate(&row->base, NULL, registers, memory, base);
    if (!rk_register_is_known(registers, (uint32_t)row->base.number))
        return false;
    *base = registers->values[row->base.number] + (uint64_t)row->base_offset;
    return true;
}

static bool current_value(const RkRegisters *registers, uint32_t number, uint64_t *value)
{
    if (!rk_register_is_known(registers, number))
        return false;
    *value = registers->values[number];
    return true;
}

static bool recover(const RkSaved *saved, RkRegister number, uint64_t base,
                    const RkRegisters *registers, RkMemory *memory, uint64_t *value)
{
    *value = base + (uint64_t)(int64_t)saved->number;
    switch (saved->kind) {
    case RK_SAVED_UNCHANGED:
        return number == RK_DWARF_SP ||
               ((preserved_mask >> number & 1) && current_value(registers, number, value));
    case RK_SAVED_IN_REGISTER:
        return current_value(registers, (uint32_t)saved->number, value);
    case RK_SAVED_AS_OFFSET:
        return true;
    case RK_SAVED_AT_OFFSET:
        if (number != RK_DWARF_RETURN_ADDRESS && was_popped(*value, registers->values[RK_DWARF_SP]))
            return current_value(registers, number, value);
        return rk_memory_read(memory, *value, value);
    case RK_SAVED_AS_EXPRESSION:
        return rk_cfi_evaluate(saved, &base, registers, memory, value);
    case RK_SAVED_AT_EXPRESSION:
        return rk_cfi_evaluate(saved, &base, registers, memory, value) &&
               rk_memory_read(memory, *value, value);
    default:
        return false;
    }
}

bool rk_rule_apply_row(const RkCfiRow *row, RkRegisters *registers, RkMemory *memory)
{
    uint64_t base;
    if (!find_base(row, registers, memory, &base))
        return false;
    RkRegisters caller = {0};
    for (RkRegister number = 0; number < RK_REGISTER_COUNT; number++) {
        uint64_t value;
        if (recover(&row->registers[number], number, base, registers, memory, &value))
            rk_register_set(&caller, number, value);
    }
    *registers = caller;
    /* A signal frame has the program counter itself. */
    return (rk_register_is_known(registers, RK_DWARF_PC) || return_to_caller(registers)) &&
           rk_register_is_known(registers, RK_DWARF_SP);
}
