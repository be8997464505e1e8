#include "agents/heap/stacks/unwind_cache.h"

#include "agents/heap/arch.h"
#include "agents/heap/runtime/private_memory.h"
#include "agents/heap/stacks/modules.h"
#include <dwarf.h>
#include <sys/auxv.h>

/* Whether the DWARF expression is the frame pointer plus `*offset`, followed by nothing but
 * `last_operation`, or by nothing at all if that is 0. */
static bool starts_at_fp(const RkSaved *saved, uint8_t last_operation, int64_t *offset)
{
    RkCursor code = rk_cursor(saved->expression, (size_t)saved->number);
    if (rk_cursor_uint(&code, 1) != DW_OP_breg0 + RK_DWARF_FP)
        return false;
    *offset = rk_cursor_sleb(&code);
    return (!last_operation || rk_cursor_uint(&code, 1) == last_operation) && !code.failed &&
           !rk_cursor_left(&code);
}

static RkRule reduce(const RkCfiRow *row, bool is_signal_frame)
{
    int64_t base_offset;
    int64_t fp_offset;
    if (RK_LINK_REGISTER_MASK == 0 && row->base.kind == RK_SAVED_AS_EXPRESSION &&
        starts_at_fp(&row->base, DW_OP_deref, &base_offset) &&
        row->registers[RK_DWARF_FP].kind == RK_SAVED_AT_EXPRESSION &&
        starts_at_fp(&row->registers[RK_DWARF_FP], 0, &fp_offset) && !fp_offset)
        return (RkRule){.kind = RK_RULE_REALIGNED, .base_offset = (int32_t)base_offset};
    return rk_rule_reduce(row, is_signal_frame);
}

/* The location's module is what must be added to its address. */
static bool read_code(RkCodeLocation location, void *bytes, size_t size)
{
    RkCursor code = rk_code_bytes((uintptr_t)location.module + location.address, size);
    return rk_cursor_left(&code) && memcpy(bytes, code.at, size);
}

/* The entry code of programs and of the loader has no CFI. */
static bool may_be_entry_code(const RkLoadedModule *module, uint64_t address)
{
    return module->role == RK_ROLE_LOADER || address - getauxval(AT_ENTRY) < RK_ENTRY_CODE_SIZE;
}

typedef struct {
    RkCfiRow row;
    bool is_signal_frame;
    bool is_in_first_instruction;
} FoundRow;

static bool find_row(RkLoadedModule *module, uint64_t address, FoundRow *found)
{
    static const RkCodeMap map = {.read = read_code};
    RkFde fde;
    uint64_t position = address;
    bool has_entry = rk_module_find_row(module, &position, &fde, &found->row);
    if (!has_entry && may_be_entry_code(module, address))
        return false;
    RkCodeLocation location = {.module = (void *)(address - position), .address = position};
    RkRowSource source =
        rk_arch_row_from_code(&map, location, has_entry ? &fde : NULL, &found->row);
    found->is_signal_frame = source == RK_ROW_OF_SIGNAL || (has_entry && fde.is_signal_frame);
    found->is_in_first_instruction = has_entry && position - fde.start < RK_SHORTEST_INSTRUCTION;
    return has_entry || source != RK_ROW_UNCHANGED;
}

bool rk_code_find_row(uint64_t address, RkCfiRow *row)
{
    RkLoadedModule *module = rk_module_at(address);
    FoundRow found;
    if (!module || !find_row(module, address, &found))
        return false;
    *row = found.row;
    return true;
}

static RkRule find_rule(RkLoadedModule *module, uint64_t address, bool is_interrupted)
{
    FoundRow found;
    if (!find_row(module, address, &found))
        return (RkRule){.kind =
                            may_be_entry_code(module, address) ? RK_RULE_OUTERMOST : RK_RULE_NONE};
    RkRule rule = reduce(&found.row, found.is_signal_frame);
    if (rule.kind != RK_RULE_COMPACT)
        return rule;
    /* No function that returns can have made a call so early. Such a return address was made up, as
     * Go does under each goroutine. */
    if (found.is_in_first_instruction && !is_interrupted)
        rule.kind = RK_RULE_OUTERMOST;
    /* Only a signal frame has the link register, and it takes all registers to get at that. */
    else if (!rk_rule_return_slot(&rule))
        rule.kind = RK_RULE_GENERAL;
    return rule;
}

/* makecontext and similar functions use the start of a function as a return address. */
static bool is_synthetic_return(RkLoadedModule *module, uint64_t pc)
{
    RkFde fde;
    RkCfiRow row;
    uint64_t position = pc;
    return !rk_arch_is_after_call(pc) && rk_module_find_row(module, &position, &fde, &row) &&
           position == fde.start && !fde.is_signal_frame;
}

const RkFrameInfo *rk_unwind_cache_add(RkUnwindCache *cache, uint64_t pc, bool is_interrupted)
{
    uint64_t address = rk_code_address(pc, is_interrupted);
    RkLoadedModule *module = rk_module_at(address);
    RkFrameInfo *info = &cache->newest;
    if (!module && !rk_arch_ends_trampoline(pc)) {
        /* This is not cached, since `pc` may be any number at all. */
        *info = (RkFrameInfo){.place = rk_place(RK_IN_GENERATED_CODE, address),
                              .rule = {.kind = RK_RULE_NONE}};
        return info;
    }
    if (!module)
        *info = (RkFrameInfo){.place = rk_place(RK_IN_GENERATED_CODE, address),
                              .rule = rk_rule_trampoline};
    else if (!is_interrupted && is_synthetic_return(module, pc))
        *info = (RkFrameInfo){.place = rk_place(module->id, pc - module->bias),
                              .rule = {.kind = RK_RULE_OUTERMOST}};
    else
        *info = (RkFrameInfo){.place = rk_place(module->id, address - module->bias),
                              .rule = find_rule(module, address, is_interrupted)};
    /* A handler returns to the very start of the signal trampoline, so there is no call before
     * it. */
    if (info->rule.kind == RK_RULE_SIGNAL)
        info->place++;
    uint32_t count = cache->index.count + 1;
    if (rk_private_grow(&cache->infos, &cache->capacity, sizeof *info, count)) {
        cache->infos[count - 1] = *info;
        rk_hash_map_add(&cache->index, pc, is_interrupted, count);
    }
    return info;
}

bool rk_code_has_unwind_rules(uint64_t address)
{
    RkLoadedModule *module = rk_module_at(address);
    RkFde fde;
    RkCfiRow row;
    return module &&
           (may_be_entry_code(module, address) || rk_module_find_row(module, &address, &fde, &row));
}

bool rk_unwind_cache_probe_page(RkUnwindCache *cache, uint64_t address)
{
    if (address % 8 || !rk_is_readable(address))
        return false;
    /* The bits are inverted, so that an entry which is still 0 matches no page. */
    cache->readable_pages[address / RK_MIN_PAGE_SIZE % RK_KNOWN_PAGES] =
        ~(address & -(uint64_t)RK_MIN_PAGE_SIZE);
    return true;
}
