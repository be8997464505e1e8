/* Writes aarch64 instructions in Arm's syntax. */
#include "record/arch.h"

#include "unwind/arch/aarch64/encodings.h"

#include <capstone.h>
#include <glib.h>
#include <stdlib.h>

/* Those of branch protection, which every hardened function has and Capstone 4 only numbers. */
static const char *name_of_hint(uint32_t word)
{
    static const char *const names[] = {
        [7] = "xpaclri",  [25] = "paciasp", [27] = "pacibsp", [29] = "autiasp",
        [31] = "autibsp", [34] = "bti c",   [36] = "bti j",   [38] = "bti jc"};
    uint32_t number = (word - RK_A64_NOP) / 32;
    return word % 32 == 31 && number < G_N_ELEMENTS(names) ? names[number] : NULL;
}

/* Capstone knows only the extensions that are older than itself. */
static void write_text(uint32_t word, uint64_t address, char *text, size_t capacity)
{
    static _Thread_local csh capstone;
    cs_insn *decoded;
    if (name_of_hint(word)) {
        g_strlcpy(text, name_of_hint(word), capacity);
    } else if ((capstone ||
                cs_open(CS_ARCH_ARM64, CS_MODE_LITTLE_ENDIAN, &capstone) == CS_ERR_OK) &&
               cs_disasm(capstone, (const uint8_t *)&word, sizeof word, address, 1, &decoded)) {
        g_snprintf(text, capacity, "%s %s", decoded->mnemonic, decoded->op_str);
        g_strchomp(text);
        cs_free(decoded, 1);
    } else {
        g_snprintf(text, capacity, ".inst 0x%08x", word);
    }
}

bool rk_arch_disassemble(RkCursor code, uint64_t address, RkDisassembled *result)
{
    uint32_t word = (uint32_t)rk_cursor_uint(&code, RK_A64_SIZE);
    if (code.failed || address % RK_A64_SIZE)
        return false;
    RkA64Instruction instruction = rk_a64_decode(word);
    RkA64Kind kind = instruction.kind;
    *result = (RkDisassembled){.size = RK_A64_SIZE,
                               .is_call = rk_a64_is_call(kind),
                               .falls_through = rk_a64_falls_through(kind),
                               .jumps_indirectly = kind == RK_A64_JUMP_INDIRECT};
    if (kind == RK_A64_BRANCH || kind == RK_A64_JUMP || kind == RK_A64_CALL)
        result->target = address + (uint64_t)(int64_t)instruction.offset;
    write_text(word, address, result->text, sizeof result->text);

    /* Capstone writes an address as the last constant. Debuggers leave out its mark. */
    bool is_relative = rk_a64_is_relative_address(word) || rk_a64_is_literal_load(word);
    char *mark = result->target || is_relative ? strrchr(result->text, '#') : NULL;
    if (mark) {
        result->operand = strtoull(mark + 1, NULL, 0);
        memmove(mark, mark + 1, strlen(mark));
    }
    return true;
}
