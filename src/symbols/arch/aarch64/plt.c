/* The layout of aarch64's PLT stubs. Each has `adrp x16, page` and `ldr x17, [x16, #offset]`. With
 * branch protection, a landing pad comes before those, or an authentication after them. */
#include "symbols/arch.h"

enum {
    WORD = 4,
    LONGEST_STUB = 6 * WORD,
    LANDING_PAD = 0xd503245f, /* bti c */
};

static uint32_t word_at(const RkElf *module, uint64_t address)
{
    uint32_t word;
    return rk_elf_read_at(module, address, &word, sizeof word) ? word : 0;
}

uint64_t rk_arch_plt_slot(const RkElf *module, const GElf_Shdr *section, uint64_t address,
                          uint64_t *start)
{
    uint64_t last = address - address % WORD;
    if (word_at(module, last) == LANDING_PAD)
        last += WORD;
    for (uint64_t at = last; last - at < LONGEST_STUB && at >= section->sh_addr; at -= WORD) {
        uint32_t page = word_at(module, at);
        uint32_t load = word_at(module, at + WORD);
        if ((page & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211)
            continue;
        *start = word_at(module, at - WORD) == LANDING_PAD ? at - WORD : at;
        /* adrp counts in 4 KiB, whatever the size of pages. */
        int64_t pages = INT64_C(4) * ((int32_t)(page << 8) >> 13) + (page >> 29 & 3);
        return ((at >> 12) + (uint64_t)pages) * 4096 + UINT64_C(8) * (load >> 10 & 0xfff);
    }
    return 0;
}
