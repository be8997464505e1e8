/* What the translator needs to know of an instruction. Only this file's source knows Zydis, so it
 * runs under rk_with_libraries(). */
#pragma once

#include "agents/count/thread.h"

typedef enum {
    RK_PLAIN,
    RK_NOTHING, /* It is counted, but need not run. */
    /* The rest end a block. After these, a trace goes on: */
    RK_BRANCH,
    RK_LOOP, /* loop and jrcxz, which reach only 128 bytes. */
    RK_CALL,
    RK_INDIRECT_CALL,
    RK_REPEAT, /* A string instruction with a rep prefix. */
    /* After these, it does not: */
    RK_JUMP,
    RK_INDIRECT_JUMP,
    RK_RETURN,
    RK_TRANSACTION,
    RK_TRAP,
    RK_UNDECODABLE,
    /* These are left to the dispatcher: */
    RK_SYSCALL,
    RK_CPUID,
    RK_KERNEL_FUNCTION, /* A whole function of the vDSO. */
    RK_UNSUPPORTED,
} RkInstructionKind;

typedef enum {
    RK_NO_EXTENSION,
    RK_EXTENDED_BY_REX,
    RK_EXTENDED_BY_VEX, /* Of three bytes, or XOP or EVEX: X and B are stored inverted. */
} RkExtension;

typedef struct {
    uint64_t pc;
    uint64_t target; /* Of a branch or of an operand relative to rip; what a return pops besides. */
    const uint8_t *bytes;
    uint8_t length;
    uint8_t kind;
    uint8_t condition; /* Of a branch; the opcode of a loop; for a repeat, to go on. */
    uint8_t modrm_offset;
    uint8_t extension; /* Which prefix has the high bits of its address registers, and where. */
    uint8_t extension_offset;
    uint8_t third_register; /* VEX's. */
    int8_t dead_register;   /* One that it overwrites without reading or faulting, or -1. */
    bool is_rip_relative;
    bool has_short_address;
    bool uses_fs;
    bool can_fault;
    bool kills_flags; /* It sets all that `inc` does, and reads none of them. */
    bool may_store;   /* Other than on the stack. Known only if it was asked for. */
    bool starts_block;
} RkInstruction;

/** Fails if the instruction is longer than `size`. */
bool rk_decode(RkInstruction *instruction, uint64_t pc, const uint8_t *bytes, size_t size,
               bool asks_about_stores);
