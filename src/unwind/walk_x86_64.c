/* Rules lead the way wherever they exist. Where they do not, or need a register that is unknown,
 * the walk guesses, and keeps a guess only if the stack then unwinds to its entry point. */
#include "unwind/walk.h"

#include "unwind/instructions_x86_64.h"

enum {
    MAX_SEARCH_BYTES = 1 << 20,
    MAX_GUESSES = 64,
};

typedef struct {
    RkCodeMap *map;
    RkMemory *memory;
    RkCallStack *stack;
    RkRegisters registers;
    bool is_interrupted;     /* rip is the next instruction to run, and no return address. */
    bool used_frame_pointer; /* The last step had no rule. */
    /* Of the frame that was reached last. */
    RkRules *rules;
    RkRule rule;
    const RkCfiRow *row;
} Walker;

typedef enum {
    WALK_COMPLETE,
    WALK_BROKEN,
    WALK_NEEDS_FRAME_POINTER,
} Outcome;

static bool reach_frame(Walker *walker)
{
    RkCallStack *stack = walker->stack;
    RkPlace *place = &stack->places[stack->count];
    uint64_t pc = walker->registers.values[RK_RIP] - !walker->is_interrupted;
    if (stack->count == stack->capacity ||
        !walker->map->locate(walker->map, pc, place, &walker->rules))
        return false;
    stack->count++;
    stack->end = walker->registers.values[RK_RSP];
    walker->rule = walker->rules ? rk_rules_at(walker->rules, place->address, &walker->row)
                                 : (RkRule){.kind = RK_RULE_NONE};
    /* A handler returns to the very start of the signal trampoline, which no call precedes. */
    if (walker->rule.kind == RK_RULE_SIGNAL && !walker->is_interrupted)
        place->address++;
    return true;
}

static bool needs_frame_pointer(const Walker *walker)
{
    bool uses_it = walker->rule.kind == RK_RULE_NONE ||
                   (walker->rule.kind == RK_RULE_COMPACT && walker->rule.base_register == RK_RBP);
    return uses_it && !rk_register_is_known(&walker->registers, RK_RBP);
}

static bool follow_frame_pointer(Walker *walker)
{
    uint64_t frame_pointer = walker->registers.values[RK_RBP];
    bool had_missed = walker->memory->missed;
    bool is_followed = frame_pointer % 8 == 0 &&
                       frame_pointer >= walker->registers.values[RK_RSP] &&
                       rk_rule_apply(&rk_rule_frame_pointer, &walker->registers, walker->memory);
    /* Only a chain that has held so far suggests that more memory would have helped. */
    if (!walker->used_frame_pointer)
        walker->memory->missed = had_missed;
    return is_followed;
}

static bool step(Walker *walker)
{
    RkRegisters *registers = &walker->registers;
    uint64_t pc = registers->values[RK_RIP];
    uint64_t stack_pointer = registers->values[RK_RSP];
    bool is_done;
    if (walker->rule.kind == RK_RULE_COMPACT)
        is_done = rk_rule_apply(&walker->rule, registers, walker->memory);
    else if (walker->rule.kind == RK_RULE_NONE)
        is_done = follow_frame_pointer(walker);
    else
        is_done = rk_rule_apply_row(walker->row, registers, walker->memory);
    walker->is_interrupted = walker->rule.kind == RK_RULE_SIGNAL;
    walker->used_frame_pointer = walker->rule.kind == RK_RULE_NONE;
    return is_done &&
           (registers->values[RK_RIP] != pc || registers->values[RK_RSP] != stack_pointer);
}

static bool is_outermost(const Walker *walker)
{
    /* No call is one byte long, so such a return address was planted, as at the root of a
     * goroutine. */
    if (walker->rule.kind == RK_RULE_COMPACT && walker->rule.is_function_start &&
        !walker->is_interrupted)
        return true;
    /* The ABI ends a chain of frame pointers with 0; elsewhere a 0 in rbp means nothing. */
    return walker->rule.kind == RK_RULE_OUTERMOST ||
           (walker->rule.kind == RK_RULE_NONE && walker->used_frame_pointer &&
            walker->registers.values[RK_RBP] == 0);
}

/* Goes on from the frame that was reached last, without guessing. */
static Outcome walk(Walker *walker)
{
    while (!is_outermost(walker)) {
        if (needs_frame_pointer(walker))
            return WALK_NEEDS_FRAME_POINTER;
        if (!step(walker) || !reach_frame(walker))
            return WALK_BROKEN;
    }
    return WALK_COMPLETE;
}

/* Whether the word at `slot` could be the return address of a call to `callee`. A callee with no
 * address matches every call. */
static bool returns_from(const Walker *walker, uint64_t slot, RkPlace callee)
{
    uint64_t pc;
    uint64_t target;
    RkPlace place;
    RkRules *rules;
    if (!rk_memory_read(walker->memory, slot, &pc) ||
        !walker->map->locate(walker->map, pc, &place, &rules))
        return false;
    RkCallKind kind = rules ? rk_call_before(walker->map, place, &target) : RK_CALL_INDIRECT;
    if (kind == RK_CALL_DIRECT && callee.address)
        return rk_leads_to(walker->map, (RkPlace){place.module, target}, rules, callee);
    return kind != RK_CALL_NONE;
}

/* Tries every word up the stack as the current frame's saved frame pointer. Uninitialised locals
 * may hold the frames of calls that ended long ago, and those unwind to the entry point too: so
 * start above the locals, and want a call that leads to this function. */
static bool search_frame_pointer(const Walker *walker)
{
    size_t count = walker->stack->count;
    RkPlace function = walker->stack->places[count - 1];
    function.address = walker->rules ? rk_rules_function(walker->rules, function.address).start : 0;
    uint64_t first = walker->registers.values[RK_RSP];
    if (function.address)
        first += rk_prologue_frame_size(walker->map, function);
    unsigned guesses = 0;
    uint64_t word;
    for (uint64_t slot = first; slot - first < MAX_SEARCH_BYTES && guesses < MAX_GUESSES &&
                                rk_memory_read(walker->memory, slot + 8, &word);
         slot += 8) {
        if (!returns_from(walker, slot + 8, function))
            continue;
        Walker guess = *walker;
        rk_register_set(&guess.registers, RK_RBP, slot);
        if (walk(&guess) == WALK_COMPLETE)
            return true;
        walker->stack->count = count;
        guesses++;
    }
    return false;
}

static bool finish(Walker *walker)
{
    Outcome outcome = walk(walker);
    return outcome == WALK_NEEDS_FRAME_POINTER ? search_frame_pointer(walker)
                                               : outcome == WALK_COMPLETE;
}

/* PLT stubs, small generated functions and prologues have their return address on top. */
static bool finish_as_frameless(const Walker *walker)
{
    if (!returns_from(walker, walker->registers.values[RK_RSP], (RkPlace){0}))
        return false;
    Walker guess = *walker;
    guess.rule = rk_rule_frameless;
    if (finish(&guess))
        return true;
    walker->stack->count = 1;
    return false;
}

/* glibc describes no frame just after clone, where a new thread has an empty stack and 0 in rax. */
static bool is_newborn(const Walker *walker)
{
    return walker->rules && rk_register_is_known(&walker->registers, RK_RAX) &&
           !walker->registers.values[RK_RAX] &&
           rk_tests_syscall_result(walker->map, walker->stack->places[0]);
}

void rk_walk(RkCodeMap *map, const RkRegisters *registers, RkMemory *memory, RkCallStack *stack)
{
    Walker walker = {.map = map,
                     .memory = memory,
                     .stack = stack,
                     .registers = *registers,
                     .is_interrupted = true};
    stack->count = 0;
    stack->is_complete =
        reach_frame(&walker) && ((walker.rule.kind == RK_RULE_NONE &&
                                  (is_newborn(&walker) || finish_as_frameless(&walker))) ||
                                 finish(&walker));
}
