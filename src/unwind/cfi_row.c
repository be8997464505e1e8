/* Running an FDE's instructions up to an address. */
#include "unwind/cfi.h"

#include <dwarf.h>

enum {
    MAX_REMEMBERED = 8,
    /* Three instructions keep an operand in the low bits of their opcode. */
    OPCODE_MASK = 0xc0,
    OPERAND_MASK = 0x3f,
    /* These say whether the return address is signed. It is stripped in any case. */
    NEGATE_SIGNING_WITH_PC = 0x2c,
    NEGATE_SIGNING = 0x2d,
};

typedef struct {
    const RkFde *fde;
    RkCursor code;
    uint64_t location;
    RkCfiRow row;
    RkCfiRow initial;
    RkCfiRow remembered[MAX_REMEMBERED];
    size_t remembered_count;
} Machine;

static void save(Machine *machine, uint64_t number, RkSaved saved)
{
    /* Vector registers and the like do not help to find a caller. */
    if (number < RK_REGISTER_COUNT)
        machine->row.registers[number] = saved;
}

static void restore(Machine *machine, uint64_t number)
{
    if (number < RK_REGISTER_COUNT)
        machine->row.registers[number] = machine->initial.registers[number];
}

static int32_t read_offset(Machine *machine, bool is_signed)
{
    uint64_t factor = rk_cursor_leb128(&machine->code, is_signed);
    return (int32_t)(factor * (uint64_t)machine->fde->data_alignment);
}

static RkSaved read_register(Machine *machine)
{
    return (RkSaved){.kind = RK_SAVED_IN_REGISTER,
                     .number = (int32_t)rk_cursor_uleb(&machine->code)};
}

static RkSaved read_expression(Machine *machine, RkSavedKind kind)
{
    RkCursor bytes = rk_cursor_slice(&machine->code, rk_cursor_uleb(&machine->code));
    return (RkSaved){
        .kind = kind, .number = (int32_t)rk_cursor_left(&bytes), .expression = bytes.at};
}

/* The instructions whose first operand is the register that they are about. */
static bool execute_save(Machine *machine, uint8_t opcode)
{
    uint64_t number = rk_cursor_uleb(&machine->code);
    RkSaved saved = {.kind = RK_SAVED_UNCHANGED};
    switch (opcode) {
    case DW_CFA_restore_extended:
        restore(machine, number);
        return true;
    case DW_CFA_same_value:
        break;
    case DW_CFA_undefined:
        saved.kind = RK_SAVED_NOWHERE;
        break;
    case DW_CFA_offset_extended:
    case DW_CFA_offset_extended_sf:
        saved.kind = RK_SAVED_AT_OFFSET;
        saved.number = read_offset(machine, opcode == DW_CFA_offset_extended_sf);
        break;
    case DW_CFA_val_offset:
    case DW_CFA_val_offset_sf:
        saved.kind = RK_SAVED_AS_OFFSET;
        saved.number = read_offset(machine, opcode == DW_CFA_val_offset_sf);
        break;
    case DW_CFA_register:
        saved = read_register(machine);
        break;
    case DW_CFA_expression:
        saved = read_expression(machine, RK_SAVED_AT_EXPRESSION);
        break;
    case DW_CFA_val_expression:
        saved = read_expression(machine, RK_SAVED_AS_EXPRESSION);
        break;
    default:
        return false;
    }
    save(machine, number, saved);
    return true;
}

static bool execute_extended(Machine *machine, uint8_t opcode)
{
    RkCfiRow *row = &machine->row;
    switch (opcode) {
    case DW_CFA_nop:
    case NEGATE_SIGNING:
    case NEGATE_SIGNING_WITH_PC:
        return true;
    case DW_CFA_GNU_args_size:
        rk_cursor_uleb(&machine->code);
        return true;
    case DW_CFA_advance_loc1:
    case DW_CFA_advance_loc2:
    case DW_CFA_advance_loc4:
        machine->location += rk_cursor_uint(&machine->code, 1U << (opcode - DW_CFA_advance_loc1)) *
                             machine->fde->code_alignment;
        return true;
    case DW_CFA_remember_state:
        if (machine->remembered_count == MAX_REMEMBERED)
            return false;
        machine->remembered[machine->remembered_count++] = *row;
        return true;
    case DW_CFA_restore_state:
        if (!machine->remembered_count)
            return false;
        *row = machine->remembered[--machine->remembered_count];
        return true;
    case DW_CFA_def_cfa:
        row->base = read_register(machine);
        row->base_offset = (int64_t)rk_cursor_uleb(&machine->code);
        return true;
    case DW_CFA_def_cfa_sf:
        row->base = read_register(machine);
        row->base_offset = read_offset(machine, true);
        return true;
    case DW_CFA_def_cfa_register:
        row->base = read_register(machine);
        return true;
    case DW_CFA_def_cfa_offset:
        row->base_offset = (int64_t)rk_cursor_uleb(&machine->code);
        return true;
    case DW_CFA_def_cfa_offset_sf:
        row->base_offset = read_offset(machine, true);
        return true;
    case DW_CFA_def_cfa_expression:
        row->base = read_expression(machine, RK_SAVED_AS_EXPRESSION);
        return true;
    default:
        return execute_save(machine, opcode);
    }
}

static bool run(Machine *machine, RkCursor code, uint64_t address)
{
    machine->code = code;
    while (rk_cursor_left(&machine->code) && machine->location <= address) {
        uint8_t opcode = (uint8_t)rk_cursor_uint(&machine->code, 1);
        uint8_t operand = opcode & OPERAND_MASK;
        if ((opcode & OPCODE_MASK) == DW_CFA_advance_loc)
            machine->location += operand * machine->fde->code_alignment;
        else if ((opcode & OPCODE_MASK) == DW_CFA_offset)
            save(machine, operand,
                 (RkSaved){.kind = RK_SAVED_AT_OFFSET, .number = read_offset(machine, false)});
        else if ((opcode & OPCODE_MASK) == DW_CFA_restore)
            restore(machine, operand);
        else if (!execute_extended(machine, opcode))
            return false;
    }
    return !machine->code.failed;
}

bool rk_cfi_row(const RkFde *fde, uint64_t address, RkCfiRow *row)
{
    Machine machine = {.fde = fde, .location = fde->start};
    if (!run(&machine, fde->initial_instructions, address))
        return false;
    machine.initial = machine.row;
    if (!run(&machine, fde->instructions, address))
        return false;
    *row = machine.row;
    return row->base.kind != RK_SAVED_UNCHANGED;
}
