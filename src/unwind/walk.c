/* The walk follows unwind rules wherever the code has them, and frame pointers elsewhere. A guess
 * that is made without a rule is checked against the code, because a stack that is cut short is
 * better than a wrong one. */
#include "unwind/walk.h"

#include "unwind/link_register.h"
#include "unwind/stack_depth.h"

enum {
    MAX_SEARCHED_BYTES = 4096
};

/* makecontext gives a coroutine the start of a function as its return address. */
static bool returns_to_start(const RkWalker *walker, RkCodeLocation location)
{
    uint64_t target;
    location.address++;
    return walker->rules && !walker->is_interrupted &&
           (walker->rule.kind == RK_RULE_NONE || walker->rule.is_function_end) &&
           rk_rules_function(walker->rules, location.address).start == location.address &&
           rk_arch_call_before(walker->map, location, &target) == RK_CALL_NONE;
}

/* Generated code cannot be read, so the frame's shape must tell. A trampoline that keeps a frame
 * pointer is left by that. */
static bool is_in_trampoline(const RkWalker *walker)
{
    if (walker->rules || !walker->map->has_trampolines || rk_walker_has_link_register(walker))
        return false;
    const RkRegisters *registers = &walker->registers;
    uint64_t sp = registers->values[RK_DWARF_SP];
    uint64_t base = sp + (uint64_t)rk_rule_trampoline.base_offset;
    return !(rk_register_is_known(registers, RK_DWARF_FP) &&
             registers->values[RK_DWARF_FP] == sp) &&
           rk_walker_is_return_address(walker, base - UINT64_C(8) * RK_ABI_RETURN_ADDRESS_SLOT);
}

/* Appends the frame that the registers describe to the stack, and looks up its rule. */
static bool reach_frame(RkWalker *walker)
{
    RkCallStack *stack = walker->stack;
    RkCodeLocation *location = &stack->locations[stack->count];
    uint64_t pc = walker->registers.values[RK_DWARF_PC];
    if (!walker->is_interrupted)
        pc--; /* From the return address into the call instruction. */
    bool was_based_on_sp =
        walker->rule.kind == RK_RULE_COMPACT && walker->rule.base_register == RK_DWARF_SP;
    RkRules *callee_rules = was_based_on_sp && !walker->rule.go_switch ? walker->rules : NULL;
    if (stack->count == stack->capacity ||
        !walker->map->locate(walker->map, pc, location, &walker->rules))
        return false;
    stack->count++;
    walker->callee_rules = callee_rules;
    stack->end = walker->registers.values[RK_DWARF_SP];
    walker->rule = walker->rules ? rk_rules_at(walker->rules, walker->map, *location, &walker->row)
                                 : (RkRule){.kind = RK_RULE_NONE};
    /* A handler returns to the very start of the signal trampoline, which no call precedes. */
    if (walker->rule.kind == RK_RULE_SIGNAL && !walker->is_interrupted) {
        location->address++;
    } else if (returns_to_start(walker, *location)) {
        walker->rule.kind = RK_RULE_OUTERMOST;
        location->address++;
    } else if (is_in_trampoline(walker)) {
        walker->rule = rk_rule_trampoline;
    }
    return true;
}

/* rk_stack_depth() at `location`, cached in its module. */
static int32_t stack_depth(const RkCodeMap *map, RkRules *rules, RkCodeLocation location)
{
    GHashTable *known = rk_rules_stack_depths(rules);
    void *depth;
    if (g_hash_table_lookup_extended(known, GSIZE_TO_POINTER(location.address), NULL, &depth))
        return GPOINTER_TO_INT(depth);
    RkSpan function = rk_rules_function(rules, location.address);
    const RkCfiRow *row;
    RkCodeLocation start = {.module = location.module, .address = function.start};
    RkRule first = rk_rules_at(rules, map, start, &row);
    /* The cold part of a function has its own unwind entry, which begins with the frame already set
     * up. Such a part cannot be analysed. */
    bool is_whole = first.kind == RK_RULE_COMPACT && first.base_register == RK_DWARF_SP &&
                    first.base_offset == rk_rule_frameless.base_offset;
    RkRule rule = rk_rules_at(rules, map, location, &row);
    int32_t frame_depth = rule.base_register == RK_DWARF_FP
                              ? rule.base_offset - RK_ABI_CALL_PUSH_SIZE
                              : RK_DEPTH_UNKNOWN;
    size_t size = function.end - function.start;
    g_autofree uint8_t *code = is_whole ? g_try_malloc(size) : NULL;
    int32_t result = RK_DEPTH_UNKNOWN;
    if (code && map->read(start, code, size))
        result =
            rk_stack_depth(rk_cursor(code, size), location.address - function.start, frame_depth);
    g_hash_table_insert(known, GSIZE_TO_POINTER(location.address), GINT_TO_POINTER(result));
    return result;
}

/* The frame pointer of a function that has `rule` and is `depth` bytes deep at `stack_pointer`. */
static uint64_t frame_pointer_of(RkRule rule, uint64_t stack_pointer, int32_t depth)
{
    return stack_pointer + (uint64_t)(depth + RK_ABI_CALL_PUSH_SIZE - rule.base_offset);
}

/* Computes the frame pointer if the next step needs it and it is not known. Returns false if it is
 * needed and cannot be computed. */
static bool provide_frame_pointer(RkWalker *walker)
{
    if (rk_register_is_known(&walker->registers, RK_DWARF_FP))
        return true;
    if (walker->rule.kind != RK_RULE_COMPACT || walker->rule.base_register != RK_DWARF_FP)
        return walker->rule.kind != RK_RULE_NONE;
    int32_t depth =
        stack_depth(walker->map, walker->rules, walker->stack->locations[walker->stack->count - 1]);
    if (depth < 0)
        return false;
    rk_register_set(&walker->registers, RK_DWARF_FP,
                    frame_pointer_of(walker->rule, walker->registers.values[RK_DWARF_SP], depth));
    return true;
}

static bool follow_frame_pointer(RkWalker *walker)
{
    uint64_t frame_pointer = walker->registers.values[RK_DWARF_FP];
    bool had_missed = walker->memory->missed;
    bool is_followed =
        frame_pointer % 8 == 0 &&
        frame_pointer + RK_FRAME_POINTER_BELOW_SP >= walker->registers.values[RK_DWARF_SP] &&
        rk_rule_apply(&rk_rule_frame_pointer, &walker->registers, walker->memory);
    /* A read out of range suggests a deep stack only if the previous frame pointer was valid. */
    if (!walker->used_frame_pointer)
        walker->memory->missed = had_missed;
    return is_followed;
}

/* Turns the registers into the caller's. Fails if it cannot, or if that makes no progress. */
static bool step(RkWalker *walker)
{
    RkRegisters *registers = &walker->registers;
    uint64_t pc = registers->values[RK_DWARF_PC];
    uint64_t stack_pointer = registers->values[RK_DWARF_SP];
    bool is_done;
    if (walker->rule.kind == RK_RULE_COMPACT)
        is_done = rk_rule_apply(&walker->rule, registers, walker->memory);
    else if (walker->rule.kind == RK_RULE_NONE)
        is_done = follow_frame_pointer(walker);
    else
        is_done = rk_rule_apply_row(walker->row, registers, walker->memory);
    walker->is_interrupted = walker->rule.kind == RK_RULE_SIGNAL;
    const RkRule *rule = &walker->rule;
    walker->has_rough_sp = RK_LINK_REGISTER_MASK && rule->kind == RK_RULE_NONE;
    walker->used_frame_pointer =
        rule->kind == RK_RULE_NONE || (rule->is_from_code && rk_rule_has_frame_record(rule));
    return is_done && (registers->values[RK_DWARF_PC] != pc ||
                       registers->values[RK_DWARF_SP] != stack_pointer);
}

static bool is_outermost(const RkWalker *walker)
{
    /* The return address is one byte into a function. No call is that short, so a runtime wrote it
     * there, as Go does at the root of a goroutine. */
    if (walker->rule.kind == RK_RULE_COMPACT && walker->rule.is_function_start &&
        !walker->is_interrupted)
        return true;
    /* The ABI ends a chain of frame pointers with 0. Outside such a chain, 0 means nothing. */
    return walker->rule.kind == RK_RULE_OUTERMOST ||
           (walker->rule.kind == RK_RULE_NONE && walker->used_frame_pointer &&
            walker->registers.values[RK_DWARF_FP] == 0);
}

/* Whether the word at `slot` is a return address into a function whose frame pointer would have the
 * value that the register has now. */
static bool returns_to_owner_of_frame(const RkWalker *walker, uint64_t slot)
{
    uint64_t pc;
    RkCodeLocation location;
    RkRules *rules;
    const RkCfiRow *row;
    if (!rk_walker_read_return_address(walker, slot, &pc) ||
        !walker->map->locate(walker->map, pc - 1, &location, &rules) || !rules)
        return false;
    RkRule rule = rk_rules_at(rules, walker->map, location, &row);
    int32_t depth = rule.kind == RK_RULE_COMPACT && rule.base_register == RK_DWARF_FP
                        ? stack_depth(walker->map, rules, location)
                        : RK_DEPTH_UNKNOWN;
    return depth >= 0 &&
           frame_pointer_of(rule, slot + 8, depth) == walker->registers.values[RK_DWARF_FP];
}

/* `callee` has no rule, so the last step followed the frame pointer. If `callee` never set that
 * register, the step has skipped the function that did. This goes back to the skipped function if
 * it is the direct caller of `callee`, and fails if it is a more distant one. */
static bool recover_skipped_caller(RkWalker *walker, const RkWalker *callee)
{
    RkCodeLocation caller = walker->stack->locations[walker->stack->count - 1];
    uint64_t target;
    caller.address++;
    bool is_direct = rk_arch_call_before(walker->map, caller, &target) == RK_CALL_DIRECT;
    if (is_direct && !rk_rules_function(walker->rules, target).end)
        return true;
    uint64_t bottom = callee->registers.values[RK_DWARF_SP];
    uint64_t top = MIN(callee->registers.values[RK_DWARF_FP], bottom + MAX_SEARCHED_BYTES);
    uint64_t slot = bottom;
    unsigned others = 0;
    for (; slot < top; slot += 8) {
        if (!rk_walker_is_return_address(callee, slot))
            continue;
        if (returns_to_owner_of_frame(callee, slot))
            break;
        others++;
    }
    if (!is_direct && slot >= top)
        return true;
    walker->stack->count--;
    if (!is_direct || slot >= top || others)
        return false;
    *walker = *callee;
    walker->registers.values[RK_DWARF_SP] = slot;
    walker->rule = (RkRule){
        .kind = RK_RULE_COMPACT, .base_register = RK_DWARF_SP, .base_offset = 8, .return_slot = 1};
    return step(walker) && reach_frame(walker);
}

/* Whether the frame's function is one of Go's, and may have left the goroutine's stack by now. */
static bool is_on_system_stack(const RkWalker *walker)
{
    const RkCallStack *stack = walker->stack;
    return walker->rule.go_switch &&
           stack_depth(walker->map, walker->rules, stack->locations[stack->count - 1]) < 0;
}

static RkGoroutineSearch step_to_goroutine(RkWalker *walker)
{
    bool knows_goroutine = rk_register_is_known(&walker->registers, RK_DWARF_GOROUTINE);
    RkGoroutineSearch search = rk_go_stacks_step(&walker->rule, &walker->registers, walker->memory);
    walker->stack->spans_stacks |= search == RK_GOROUTINE_FOUND;
    walker->stack->lacks_registers |= search == RK_GOROUTINE_UNKNOWN && !knows_goroutine;
    walker->is_interrupted = false;
    walker->used_frame_pointer = false;
    walker->has_rough_sp = false;
    return search;
}

/* Goes on from the frame that was reached last. Returns whether it gets to the entry point. */
static bool finish(RkWalker *walker)
{
    while (!is_outermost(walker)) {
        if (is_on_system_stack(walker)) {
            RkGoroutineSearch search = step_to_goroutine(walker);
            if (search != RK_GOROUTINE_FOUND || !reach_frame(walker))
                return search == RK_GOROUTINE_NONE;
            continue;
        }
        uint64_t needed = RK_FRAME_BASE_MASK | (walker->is_interrupted ? RK_LINK_REGISTER_MASK : 0);
        bool is_given_all = (walker->registers.known & needed) == needed;
        bool is_guess = walker->rule.kind == RK_RULE_NONE && walker->rules;
        RkWalker callee;
        if (is_guess)
            callee = *walker;
        if (!rk_link_provide_stack_pointer(walker) || !provide_frame_pointer(walker) ||
            !step(walker)) {
            walker->stack->lacks_registers |= !is_given_all;
            return false;
        }
        if (!reach_frame(walker) || (is_guess && walker->rule.kind == RK_RULE_COMPACT &&
                                     !recover_skipped_caller(walker, &callee)))
            return false;
    }
    return true;
}

/* PLT stubs, small generated functions and prologues have their return address where the call put
 * it. This guess is kept only if the stack then unwinds to its entry point. */
static bool finish_as_frameless(const RkWalker *walker)
{
    if (RK_LINK_REGISTER_MASK
            ? !rk_link_leads_to_caller(walker)
            : !rk_walker_is_return_address(walker, walker->registers.values[RK_DWARF_SP]))
        return false;
    RkWalker guess = *walker;
    guess.rule = rk_rule_frameless;
    if (step(&guess) && reach_frame(&guess)) {
        guess.has_rough_sp = RK_LINK_REGISTER_MASK;
        if (finish(&guess))
            return true;
    }
    walker->stack->count = 1;
    return false;
}

/* Just after clone, a new thread has an empty stack and sees the result 0. */
static bool is_new_thread(const RkWalker *walker)
{
    return walker->rules && rk_register_is_known(&walker->registers, RK_DWARF_SYSCALL_RESULT) &&
           !walker->registers.values[RK_DWARF_SYSCALL_RESULT] &&
           rk_arch_follows_clone(walker->map, walker->stack->locations[0],
                                 walker->rule.kind != RK_RULE_NONE);
}

/* Go's runtime also changes stacks in ways that are not followed. What then looks like the caller
 * is left over from another call, and is removed. */
static void drop_false_root(const RkWalker *walker)
{
    RkCallStack *stack = walker->stack;
    if (stack->count > 1 && stack->count < stack->capacity && walker->callee_rules &&
        stack_depth(walker->map, walker->callee_rules, stack->locations[stack->count - 2]) ==
            RK_DEPTH_SWITCHED)
        stack->count--;
}

static bool finish_from_innermost(RkWalker *walker)
{
    rk_link_provide_register(walker);
    return is_new_thread(walker) ||
           (walker->rule.kind == RK_RULE_NONE && finish_as_frameless(walker)) || finish(walker);
}

void rk_walk(RkCodeMap *map, const RkRegisters *registers, RkMemory *memory, RkCallStack *stack)
{
    RkWalker walker = {.map = map,
                       .memory = memory,
                       .stack = stack,
                       .registers = *registers,
                       .is_interrupted = true};
    stack->count = 0;
    stack->lacks_registers = false;
    stack->spans_stacks = false;
    stack->is_complete = reach_frame(&walker) && finish_from_innermost(&walker);
    if (!stack->is_complete)
        drop_false_root(&walker);
}
