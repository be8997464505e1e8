/* Hashes aarch64 instructions, less what depends on where they were linked. An address is built in
 * two steps: one instruction puts its upper part into a register, and a later one adds the rest. */
#include "record/arch.h"

#include "unwind/arch/aarch64/encodings.h"

#include <glib.h>
#include <xxhash.h>

enum {
    CONSTANT_12 = 0xfff << 10,
    CONSTANT_14 = 0x3fff << 5,
    CONSTANT_16 = 0xffff << 5,
    CONSTANT_19 = 0x7ffff << 5,
    CONSTANT_26 = 0x3ffffff,
    ADRP = 0x90000000,
    REGISTER = 0x1f,
};

/* Of the registers in `partial`, which hold the upper part of an address, those that do so after
 * the instruction. Thread-local variables move with the order of linking too. */
static uint32_t partial_after(uint32_t partial, uint32_t word)
{
    RkA64Instruction instruction = rk_a64_decode(word);
    uint32_t result = 1U << (word & REGISTER);
    bool reads_thread_pointer = (word & ~(uint32_t)REGISTER) == 0xd53bd040;
    bool passes_on =
        (instruction.kind == RK_A64_ADD && word >> 22 & 1 && partial >> instruction.base & 1) ||
        ((word & 0xffe0ffe0) == 0xaa0003e0 && partial >> rk_a64_bits(word, 16, 5) & 1);
    if (rk_a64_is_relative_address(word) || reads_thread_pointer || passes_on)
        return partial | result;
    if (rk_a64_is_call(instruction.kind))
        return partial & RK_CALLEE_SAVED_MASK;
    return partial & ~rk_a64_results(&instruction);
}

static bool add_to(uint32_t *set, uint32_t more)
{
    bool grows = more & ~*set;
    *set |= more;
    return grows;
}

/* Fills in those registers before each instruction, by a data-flow analysis. */
static void find_partial_addresses(const uint32_t *words, size_t count, uint32_t *partial)
{
    uint32_t at_tables = 0;
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        for (size_t i = 0; i < count; i++) {
            RkA64Instruction instruction = rk_a64_decode(words[i]);
            RkA64Kind kind = instruction.kind;
            uint32_t after = partial_after(partial[i], words[i]);
            size_t target = i + (size_t)(instruction.offset / RK_A64_SIZE);
            if ((kind == RK_A64_BRANCH || kind == RK_A64_JUMP) && target < count)
                has_grown |= add_to(&partial[target], after);
            if (kind == RK_A64_JUMP_INDIRECT)
                has_grown |= add_to(&at_tables, after);
            if (i + 1 < count)
                add_to(&partial[i + 1], rk_a64_falls_through(kind) ? after : at_tables);
        }
    }
}

static uint32_t without_addresses(uint32_t word, uint32_t partial)
{
    RkA64Instruction instruction = rk_a64_decode(word);
    if (rk_a64_is_relative_address(word)) /* A linker may turn adrp into adr. */
        return ADRP | (word & REGISTER);
    if (instruction.kind == RK_A64_JUMP || instruction.kind == RK_A64_CALL)
        return word & ~(uint32_t)CONSTANT_26;
    if ((word & 0x7e000000) == 0x36000000) /* tbz */
        return word & ~(uint32_t)CONSTANT_14;
    if (instruction.kind == RK_A64_BRANCH || rk_a64_is_literal_load(word))
        return word & ~(uint32_t)CONSTANT_19;
    if ((word & 0x1f800000) == 0x12800000) /* mov and movk of a constant */
        return word & ~(uint32_t)CONSTANT_16;
    bool has_offset = instruction.kind == RK_A64_ADD || (word & 0x3b000000) == 0x39000000;
    return has_offset && partial >> instruction.base & 1 ? word & ~(uint32_t)CONSTANT_12 : word;
}

uint64_t rk_arch_digest_code(RkCursor code, G_GNUC_UNUSED RkSpan absolute_addresses)
{
    size_t count = rk_cursor_left(&code) / RK_A64_SIZE;
    g_autofree uint32_t *words = g_memdup2(code.at, count * RK_A64_SIZE);
    g_autofree uint32_t *partial = g_new0(uint32_t, count);
    find_partial_addresses(words, count, partial);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (words[i] && words[i] != RK_A64_NOP)
            words[kept++] = without_addresses(words[i], partial[i]);
    return XXH3_64bits(words, kept * RK_A64_SIZE);
}
