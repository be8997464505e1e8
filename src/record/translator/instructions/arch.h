/* What the recorder needs to know about the instructions that the translator has run. A processor
 * supplies it in record/translator/instructions/arch/PROCESSOR/, where defs.h defines:
 *
 *   RK_ARCH_CALLER_SAVED  the registers that a call may change, as a set of an RkOperation */
#pragma once

#include "base/arch.h"
#include "base/cursor.h"

/* clang-format off */
#include RK_ARCH_DEFS(record/translator/instructions)
/* clang-format on */

typedef struct {
    const char *mnemonic;
    const char *extension; /* Of the instruction set that has it; NULL if every processor does. */
} RkInstructionName;

/** For the message about an illegal instruction. Fails if it cannot be decoded. */
bool rk_arch_name_instruction(const uint8_t *bytes, size_t size, RkInstructionName *name);

/* What the estimate of cycles needs to know of an instruction. */

typedef enum {
    RK_FLOW_ONWARD,
    RK_FLOW_BRANCH, /* A conditional one. */
    RK_FLOW_JUMP,
    RK_FLOW_CALL,
    RK_FLOW_RETURN,
} RkFlow;

/** The kinds of work that have prices of their own. */
typedef enum {
    RK_WORK_NONE, /* Padding, which only takes its turn. */
    RK_WORK_MOVE,
    RK_WORK_SIMPLE,
    RK_WORK_MULTIPLY,
    RK_WORK_DIVIDE,
    RK_WORK_LONG_DIVIDE,
    RK_WORK_VECTOR,
    RK_WORK_SHUFFLE, /* Across lanes or between the kinds of registers. */
    RK_WORK_FLOAT_ADD,
    RK_WORK_FLOAT_MULTIPLY,
    RK_WORK_FLOAT_DIVIDE,
    RK_WORK_SQUARE_ROOT,
    RK_WORK_GATHER,
    RK_WORK_ATOMIC,
    RK_WORK_FENCE,
    RK_WORK_MICROCODE,
    RK_WORK_STRING, /* It repeats, and the translator prices it. */
    RK_WORK_SYSCALL,
    RK_WORK_KINDS,
} RkWork;

enum {
    RK_OPERATION_REGISTERS = 64
};

/** Sets of registers have a bit for each, and for the flags. They lack the stack pointer, for which
 * nothing waits. */
typedef struct {
    uint64_t target; /* Of a direct branch; otherwise 0. */
    uint64_t reads;
    uint64_t writes;
    /* Its operand in memory, other than that of a push or a pop; `size` is 0 if there is none. Two
     * with equal `address_reads` and `form` differ by their displacements. */
    uint64_t address_reads;
    int64_t displacement;
    uint32_t form;
    uint16_t size;
    uint8_t length;
    uint8_t flow;
    uint8_t work;
    bool loads;
    bool stores;
    bool is_vector;
    bool can_fuse; /* With a conditional branch that follows it. */
} RkOperation;

/** Fails if it cannot be decoded. `address` is that of the code. */
bool rk_arch_decode_operation(RkCursor code, uint64_t address, RkOperation *operation);
