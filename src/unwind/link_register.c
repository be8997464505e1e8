#include "unwind/link_register.h"

enum {
    LONGEST_WRAPPER = 512,
    LARGEST_FRAME = 1 << 20,
};

bool rk_link_provide_stack_pointer(RkWalker *walker)
{
    const RkRule *rule = &walker->rule;
    if (!walker->has_rough_sp || rule->kind != RK_RULE_COMPACT ||
        rule->base_register != RK_DWARF_SP)
        return true;
    uint64_t *sp = &walker->registers.values[RK_DWARF_SP];
    uint64_t fp = walker->registers.values[RK_DWARF_FP];
    uint64_t above_sp = (uint64_t)rule->base_offset - UINT64_C(8) * rule->return_slot;
    uint64_t by_fp = fp + 8 - above_sp;
    if (rk_rule_has_frame_record(rule) && by_fp - *sp <= LARGEST_FRAME &&
        rk_walker_is_return_address(walker, by_fp + above_sp)) {
        *sp = by_fp;
        return true;
    }
    return rk_walker_is_return_address(walker, *sp + above_sp);
}

/* Where `caller` returns to from its only call of `callee`, as linked; or 0. */
static uint64_t only_call_of(const RkCodeMap *map, void *module, RkSpan caller, uint64_t callee)
{
    uint64_t found = 0;
    for (uint64_t at = caller.start; at < caller.end; at += RK_ABI_CODE_ALIGNMENT) {
        uint64_t target;
        RkCodeLocation after = {.module = module, .address = at + RK_ABI_CODE_ALIGNMENT};
        if (rk_arch_call_before(map, after, &target) != RK_CALL_DIRECT || target != callee)
            continue;
        if (found)
            return 0;
        found = after.address;
    }
    return found;
}

void rk_link_provide_register(RkWalker *walker)
{
    const RkRule *rule = &walker->rule;
    if (rule->kind != RK_RULE_COMPACT || rk_rule_return_slot(rule) ||
        rk_walker_has_link_register(walker) || walker->stack->count != 1 ||
        rule->base_register != RK_DWARF_SP)
        return;
    RkCodeLocation leaf = walker->stack->locations[0];
    RkCodeLocation location;
    RkRules *rules;
    uint64_t pc;
    uint64_t target;
    if (!rk_walker_read_return_address(
            walker, walker->registers.values[RK_DWARF_SP] + (uint64_t)rule->base_offset + 8, &pc) ||
        !walker->map->locate(walker->map, pc, &location, &rules) || rules != walker->rules ||
        rk_arch_call_before(walker->map, location, &target) != RK_CALL_DIRECT)
        return;
    uint64_t bias = pc - location.address;
    RkSpan owner = rk_rules_function(rules, target);
    if (owner.end - owner.start > LONGEST_WRAPPER)
        return;
    uint64_t link =
        only_call_of(walker->map, leaf.module, owner, rk_rules_function(rules, leaf.address).start);
    const RkCfiRow *row;
    location.address = link - 1;
    RkRule at_call = link ? rk_rules_at(rules, walker->map, location, &row) : (RkRule){0};
    if (at_call.kind == RK_RULE_COMPACT && at_call.base_register == RK_DWARF_SP &&
        at_call.base_offset - 8 * at_call.return_slot == 8)
        rk_register_set(&walker->registers, RK_DWARF_RETURN_ADDRESS, link + bias);
}

bool rk_link_leads_to_caller(const RkWalker *walker)
{
    const RkRegisters *registers = &walker->registers;
    uint64_t link = rk_arch_code_address(registers->values[RK_DWARF_RETURN_ADDRESS]);
    uint64_t saved;
    uint64_t target;
    RkCodeLocation location;
    RkRules *rules;
    if (!rk_walker_has_link_register(walker) ||
        (rk_walker_read_return_address(walker, registers->values[RK_DWARF_FP] + 8, &saved) &&
         saved == link))
        return false;
    return walker->map->locate(walker->map, link, &location, &rules) &&
           (rules != walker->rules ||
            (rules && rk_rules_function(rules, location.address - 1).end)) &&
           (!rules || rk_arch_call_before(walker->map, location, &target) != RK_CALL_NONE);
}
