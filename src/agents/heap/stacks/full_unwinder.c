#include "agents/heap/stacks/full_unwinder.h"

#include "agents/heap/stacks/frame_guess.h"

enum {
    MAX_AGENT_FRAMES = 32
};

static void move_window(RkMemory *memory, uint64_t address)
{
    memory->start = rk_page_down(address);
    memory->data = (const uint8_t *)memory->start;
    memory->size = rk_is_readable(address) ? rk_page_size() : 0;
}

static bool step(const RkRule *rule, uint64_t address, RkRegisters *registers, RkMemory *memory)
{
    if (rule->kind == RK_RULE_COMPACT)
        return rk_rule_apply(rule, registers, memory);
    if (rule->kind == RK_RULE_NONE)
        return registers->values[RK_DWARF_FP] - registers->values[RK_DWARF_SP] <=
                   RK_LARGEST_GUESSED_FRAME &&
               rk_rule_apply(&rk_rule_frame_pointer, registers, memory);
    RkCfiRow row;
    return rk_code_find_row(address, &row) && rk_rule_apply_row(&row, registers, memory);
}

/* A rule that needs the stack pointer gets its lower bound, if a return address confirms that. */
static bool step_from_rough_sp(RkRule rule, uint64_t address, RkRegisters *registers,
                               RkMemory *memory)
{
    bool is_safe = rk_frame_rule_avoid_sp(&rule) && rule.kind != RK_RULE_GENERAL;
    return rule.kind != RK_RULE_SIGNAL && step(&rule, address, registers, memory) &&
           (is_safe || rk_arch_is_after_call(registers->values[RK_DWARF_PC]));
}

static bool is_outermost(const RkRule *rule, uint8_t previous_kind, const RkRegisters *registers)
{
    /* The ABI ends a chain of frame pointers with 0. */
    bool ends_chain = rule->kind == RK_RULE_NONE && previous_kind == RK_RULE_NONE &&
                      !registers->values[RK_DWARF_FP];
    return rule->kind == RK_RULE_OUTERMOST || ends_chain;
}

/* It starts from its own frame, since the agent's frames have saved the program's registers. */
bool rk_full_unwinder_run(RkUnwindCache *cache, RkHookFrame frame, RkFrameList *list)
{
    RkMemory memory = {.move = move_window};
    RkRegisters registers = {0};
    rk_arch_capture_registers(&registers);
    bool is_in_program = false;
    bool is_rough = false;
    uint8_t previous_kind = RK_RULE_COMPACT;
    for (unsigned agent_frames = 0; agent_frames < MAX_AGENT_FRAMES;) {
        uint64_t pc = registers.values[RK_DWARF_PC];
        uint64_t sp = registers.values[RK_DWARF_SP];
        bool is_interrupted = previous_kind == RK_RULE_SIGNAL;
        RkFrameInfo info = *rk_unwind_cache_find(cache, pc, is_interrupted);
        if (!is_in_program && sp == rk_arch_caller_sp(frame)) {
            is_in_program = true;
            list->count = 0;
        }
        if (is_in_program) {
            if (list->count == RK_MAX_HEAP_DEPTH || !rk_frame_list_reserve(list, list->count + 1))
                return false;
            list->frames[list->count++] = (RkUnwoundFrame){.info = info};
            if (is_outermost(&info.rule, previous_kind, &registers))
                return true;
        } else {
            agent_frames++;
        }
        uint64_t address = rk_code_address(pc, is_interrupted);
        if (is_rough ? !step_from_rough_sp(info.rule, address, &registers, &memory)
                     : !step(&info.rule, address, &registers, &memory))
            return false;
        is_rough = rk_frame_step_is_rough(&info.rule);
        uint64_t caller_pc = registers.values[RK_DWARF_PC];
        uint64_t caller_sp = registers.values[RK_DWARF_SP];
        /* A function that has made no call yet may share its caller's stack pointer. */
        bool may_share_sp = RK_LINK_REGISTER_MASK != 0 && is_interrupted;
        if ((caller_sp == sp && !may_share_sp) ||
            (rk_frame_guess_is_needed(&info) &&
             rk_frame_guess_verify(cache, pc, sp, caller_pc, caller_sp) == RK_GUESS_WRONG))
            return false;
        previous_kind = info.rule.kind;
    }
    return false;
}
