/* Unwind rules. A rule says how to get from the registers of a frame to those of its caller, at one
 * instruction. Nothing here allocates, so it can run inside a measured process. */
#pragma once

#include "unwind/cfi.h"

typedef enum {
    RK_RULE_NONE,      /* The code has no call-frame information. */
    RK_RULE_COMPACT,   /* The fields of RkRule describe the step. */
    RK_RULE_GENERAL,   /* The step needs the whole RkCfiRow. */
    RK_RULE_SIGNAL,    /* The same, for a signal frame: its caller was interrupted. */
    RK_RULE_OUTERMOST, /* The entry point of a program or thread. */
} RkRuleKind;

enum {

    /* The dynamic loader's and musl's entry code have no unwind entry, and are shorter than this.
     */
    RK_ENTRY_CODE_SIZE = 128,
};

/** A compact rule stands for:
 *
 *   base = base_register + base_offset
 *   stack pointer = base
 *   program counter = *(base - 8 * return_slot), or the link register if return_slot is 0
 *   callee-saved register i = *(base - 8 * slots[i]), or unchanged if slots[i] is 0 */
typedef struct {
    int32_t base_offset;
    uint8_t kind;
    uint8_t base_register;
    RkFrameSlot return_slot;
    RkFrameSlot slots[RK_CALLEE_SAVED_COUNT];
    bool is_function_start : 1;
    bool is_function_end : 1;
    bool is_from_code : 1; /* The function has no tables. */
    uint8_t go_switch;     /* RkGoSwitch */
} RkRule;

/** The same as `rule->return_slot`, but a constant where every compact rule has the same. */
static inline RkFrameSlot rk_rule_return_slot(const RkRule *rule)
{
    return RK_LINK_REGISTER_MASK ? rule->return_slot : RK_ABI_RETURN_ADDRESS_SLOT;
}

/** Whether the frame has the saved frame pointer just below the return address. */
static inline bool rk_rule_has_frame_record(const RkRule *rule)
{
    return rule->slots[0] == rk_rule_return_slot(rule) + 1;
}

/** For a function that has set up its frame pointer. With a link register, the frame may go on
 * above the saved frame pointer, and the stack pointer that this gives is only a lower bound. */
extern const RkRule rk_rule_frame_pointer;
/** For code that has put nothing on the stack. */
extern const RkRule rk_rule_frameless;
/** For Python's trampolines, which only align the stack for their call. */
extern const RkRule rk_rule_trampoline;

/** The compact rule for a row if there is one, or else a rule that has only its `kind`. */
RkRule rk_rule_reduce(const RkCfiRow *row, bool is_signal_frame);

/* Both turn `registers` into the caller's, or return false and leave them unspecified. */
bool rk_rule_apply(const RkRule *rule, RkRegisters *registers, RkMemory *memory);
bool rk_rule_apply_row(const RkCfiRow *row, RkRegisters *registers, RkMemory *memory);
