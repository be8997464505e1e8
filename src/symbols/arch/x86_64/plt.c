/* The layout of x86-64's PLT stubs. */
#include "symbols/arch.h"

#include "base/cursor.h"

#include <string.h>

enum {
    STUB_SIZE = 16,
    SHORT_STUB_SIZE = 8, /* For stubs that are never bound lazily. */
    JUMP_SIZE = 6,       /* jmp *offset(%rip) */
};

uint64_t rk_arch_plt_slot(const RkElf *module, const GElf_Shdr *section, uint64_t address,
                          uint64_t *start)
{
    bool is_short =
        section->sh_entsize == SHORT_STUB_SIZE || section->sh_addralign == SHORT_STUB_SIZE;
    size_t size = is_short ? SHORT_STUB_SIZE : STUB_SIZE;
    *start = address - (address - section->sh_addr) % size;
    uint8_t code[STUB_SIZE];
    const uint8_t *jump =
        rk_elf_read_at(module, *start, code, size) ? memmem(code, size, "\xff\x25", 2) : NULL;
    if (!jump || jump + JUMP_SIZE > code + size)
        return 0;
    RkCursor operand = rk_cursor(jump + 2, 4);
    return *start + (uint64_t)(jump - code) + JUMP_SIZE + (uint64_t)rk_cursor_int(&operand, 4);
}
