/* Decoding what an instruction does to the flow of control, the stack and the general registers.
 * It needs no library. Register 31 is always the stack pointer here, and never the zero register.
 */
#pragma once

#include "unwind/arch.h"

enum {
    RK_A64_SIZE = 4,
    RK_A64_NOP = 0xd503201f,
    RK_A64_SVC = 0xd4000001,
    RK_A64_NO_REGISTER = RK_REGISTER_COUNT,
};

typedef enum {
    RK_A64_OTHER,
    RK_A64_ADD,   /* first = base + offset */
    RK_A64_LOAD,  /* first and second, from base + offset. Then base += step. */
    RK_A64_STORE, /* The same the other way. */
    /* The rest end a run of straight code. A direct one goes to its own address + offset. */
    RK_A64_BRANCH,
    RK_A64_JUMP,
    RK_A64_CALL,
    RK_A64_JUMP_INDIRECT, /* To base. */
    RK_A64_CALL_INDIRECT,
    RK_A64_RETURN,
    RK_A64_TRAP,
} RkA64Kind;

typedef struct {
    RkA64Kind kind;
    uint8_t first;
    uint8_t second;
    uint8_t base;
    int32_t offset;
    int32_t step;
    uint32_t clobbers; /* Registers that get a value of which nothing is known, one bit each. */
} RkA64Instruction;

/** The registers that it gives a result, one bit each. A base that it only steps is not one. */
static inline uint32_t rk_a64_results(const RkA64Instruction *instruction)
{
    uint64_t results = instruction->clobbers;
    if (instruction->kind == RK_A64_ADD || instruction->kind == RK_A64_LOAD)
        results |= UINT64_C(1) << instruction->first;
    if (instruction->kind == RK_A64_LOAD)
        results |= UINT64_C(1) << instruction->second;
    return (uint32_t)results;
}

static inline uint32_t rk_a64_bits(uint32_t word, unsigned lowest, unsigned count)
{
    return word >> lowest & ((1U << count) - 1);
}

static inline int32_t rk_a64_signed_bits(uint32_t word, unsigned lowest, unsigned count)
{
    return (int32_t)(word << (32 - lowest - count)) >> (32 - count);
}

/** The encoding of `mov x8, #number`, which chooses a system call. */
static inline uint32_t rk_a64_set_syscall(uint32_t number)
{
    return 0xd2800008 | number << 5;
}

static inline bool rk_a64_is_call(RkA64Kind kind)
{
    return kind == RK_A64_CALL || kind == RK_A64_CALL_INDIRECT;
}

static inline bool rk_a64_falls_through(RkA64Kind kind)
{
    return kind <= RK_A64_BRANCH || rk_a64_is_call(kind);
}

/** adr or adrp. */
static inline bool rk_a64_is_relative_address(uint32_t word)
{
    return (word & 0x1f000000) == 0x10000000;
}

static inline bool rk_a64_is_literal_load(uint32_t word)
{
    return (word & 0x3b000000) == 0x18000000;
}

static inline RkA64Instruction rk_a64_decode_flow(uint32_t word)
{
    if ((word & 0x7c000000) == 0x14000000) /* b, bl */
        return (RkA64Instruction){.kind = word >> 31 ? RK_A64_CALL : RK_A64_JUMP,
                                  .offset = RK_A64_SIZE * rk_a64_signed_bits(word, 0, 26)};
    if (word >> 24 == 0x54 || (word & 0x7c000000) == 0x34000000) { /* b.cond, cbz, tbz */
        unsigned width = (word & 0x7e000000) == 0x36000000 ? 14 : 19;
        return (RkA64Instruction){.kind = RK_A64_BRANCH,
                                  .offset = RK_A64_SIZE * rk_a64_signed_bits(word, 5, width)};
    }
    if ((word & 0xfe000000) == 0xd6000000) { /* br, blr, ret, and their authenticating forms */
        unsigned operation = rk_a64_bits(word, 21, 3);
        uint8_t target = (uint8_t)rk_a64_bits(word, 5, 5);
        if (operation == 2 && target >= RK_X30)
            return (RkA64Instruction){.kind = RK_A64_RETURN};
        return (RkA64Instruction){
            .kind = operation == 1 ? RK_A64_CALL_INDIRECT : RK_A64_JUMP_INDIRECT, .base = target};
    }
    bool is_trap = (word & 0xffe0001f) == 0xd4200000 || word >> 16 == 0; /* brk, udf */
    return (RkA64Instruction){.kind = is_trap ? RK_A64_TRAP : RK_A64_OTHER};
}

static inline RkA64Instruction rk_a64_decode_arithmetic(uint32_t word)
{
    uint8_t result = (uint8_t)rk_a64_bits(word, 0, 5);
    if ((word & 0xbf800000) == 0x91000000) { /* add and sub of a constant, and mov with sp */
        int32_t constant = (int32_t)rk_a64_bits(word, 10, 12) << 12 * rk_a64_bits(word, 22, 1);
        return (RkA64Instruction){.kind = RK_A64_ADD,
                                  .first = result,
                                  .base = (uint8_t)rk_a64_bits(word, 5, 5),
                                  .offset = word >> 30 & 1 ? -constant : constant};
    }
    bool can_write_sp = (word & 0x3f000000) == 0x11000000 || /* The other additions of constants */
                        (word & 0x3f200000) == 0x0b200000 || /* add and sub of a register */
                        (word & 0xffa0f000) == 0x04205000 || /* addvl */
                        ((word & 0x1f800000) == 0x12000000 && rk_a64_bits(word, 29, 2) != 3);
    bool only_compares = (word & 0x1fe00000) == 0x1a400000 || (result == RK_SP && !can_write_sp);
    return (RkA64Instruction){.clobbers = only_compares ? 0 : 1U << result};
}

/* Only whole general registers get into `first` and `second`. */
static inline void rk_a64_add_operand(RkA64Instruction *transfer, uint8_t *operand, uint32_t number,
                                      bool is_whole)
{
    if (number != RK_SP && is_whole)
        *operand = (uint8_t)number;
    else if (number != RK_SP && transfer->kind == RK_A64_LOAD)
        transfer->clobbers |= 1U << number;
}

/* With no operands yet. `mode` says when the base is changed. */
static inline RkA64Instruction rk_a64_transfer(uint32_t word, bool is_load, int32_t offset,
                                               unsigned mode)
{
    enum {
        AFTER = 1,
        BEFORE = 3
    };
    return (RkA64Instruction){.kind = is_load ? RK_A64_LOAD : RK_A64_STORE,
                              .first = RK_A64_NO_REGISTER,
                              .second = RK_A64_NO_REGISTER,
                              .base = (uint8_t)rk_a64_bits(word, 5, 5),
                              .offset = mode == AFTER ? 0 : offset,
                              .step = mode == AFTER || mode == BEFORE ? offset : 0};
}

static inline RkA64Instruction rk_a64_decode_pair(uint32_t word)
{
    unsigned size = word >> 30;
    bool is_vector = word >> 26 & 1;
    bool is_load = word >> 22 & 1;
    int32_t scale = is_vector ? 4 << size : 4 << size / 2;
    if (!is_vector && size == 1 && !is_load) /* stgp */
        scale = 16;
    RkA64Instruction result = rk_a64_transfer(
        word, is_load, scale * rk_a64_signed_bits(word, 15, 7), rk_a64_bits(word, 23, 2));
    if (!is_vector) {
        rk_a64_add_operand(&result, &result.first, rk_a64_bits(word, 0, 5), size == 2);
        rk_a64_add_operand(&result, &result.second, rk_a64_bits(word, 10, 5), size == 2);
    }
    return result;
}

static inline RkA64Instruction rk_a64_decode_transfer(uint32_t word)
{
    if ((word & 0x3a000000) == 0x28000000)
        return rk_a64_decode_pair(word);
    unsigned size = word >> 30;
    unsigned operation = rk_a64_bits(word, 22, 2);
    bool has_index = (word & 0x3b200c00) == 0x38200800;
    RkA64Instruction result;
    if ((word & 0x3b000000) == 0x39000000) {
        result = rk_a64_transfer(word, operation, (int32_t)rk_a64_bits(word, 10, 12) << size, 0);
    } else if ((word & 0x3b200000) == 0x38000000) {
        result = rk_a64_transfer(word, operation, rk_a64_signed_bits(word, 12, 9),
                                 rk_a64_bits(word, 10, 2));
    } else if (has_index) {
        result = rk_a64_transfer(word, operation, 0, 0);
    } else { /* Structures of vectors and memory tags can move their base too. */
        bool moves_base = (word & 0xbe800000) == 0x0c800000 || (word & 0xff200400) == 0xd9200400;
        return (RkA64Instruction){.clobbers = moves_base ? 1U << rk_a64_bits(word, 5, 5) : 0};
    }
    bool is_vector = word >> 26 & 1;
    bool is_prefetch = size == 3 && operation == 2;
    if (!is_vector && !is_prefetch)
        rk_a64_add_operand(&result, &result.first, rk_a64_bits(word, 0, 5),
                           size == 3 && !has_index);
    return result;
}

static inline RkA64Instruction rk_a64_decode(uint32_t word)
{
    if ((word & 0x0a000000) == 0x08000000)
        return rk_a64_decode_transfer(word);
    if ((word & 0x1c000000) == 0x10000000 || (word & 0x0e000000) == 0x0a000000 ||
        (word & 0xffa0f000) == 0x04205000)
        return rk_a64_decode_arithmetic(word);
    return rk_a64_decode_flow(word);
}

enum {
    RK_LONGEST_PLT_OPENING = 3 * RK_A64_SIZE
};

/** What an adrp at `address` computes, or 0 for another instruction. It counts in 4 KiB, whatever
 * the size of pages. */
static inline uint64_t rk_a64_adrp_target(uint32_t word, uint64_t address)
{
    int64_t pages = INT64_C(4) * rk_a64_signed_bits(word, 5, 19) + rk_a64_bits(word, 29, 2);
    return (word & 0x9f000000) == 0x90000000 ? ((address >> 12) + (uint64_t)pages) * 4096 : 0;
}

/** The address of the slot that a PLT stub at `address` jumps through, or 0 if `code` is no stub.
 */
static inline uint64_t rk_a64_plt_slot(RkCursor code, uint64_t address)
{
    uint32_t page = (uint32_t)rk_cursor_uint(&code, RK_A64_SIZE);
    if (page == 0xd503245f) { /* bti c */
        page = (uint32_t)rk_cursor_uint(&code, RK_A64_SIZE);
        address += RK_A64_SIZE;
    }
    uint32_t load = (uint32_t)rk_cursor_uint(&code, RK_A64_SIZE);
    /* adrp x16, page; ldr x17, [x16, #offset] */
    if ((page & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211)
        return 0;
    return rk_a64_adrp_target(page, address) + UINT64_C(8) * rk_a64_bits(load, 10, 12);
}
