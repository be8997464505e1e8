#include "symbols/elf/plt.h"

#include "base/demangle.h"
#include "symbols/arch.h"

static const char *relocation_name(const RkElf *module, const RkSymbolTable *symbols,
                                   const GElf_Shdr *relocations, const GElf_Rela *relocation)
{
    if (GELF_R_TYPE(relocation->r_info) == RK_PLT_IRELATIVE) {
        const RkSymbol *resolver = rk_symbol_table_find(symbols, (uint64_t)relocation->r_addend, 0);
        return resolver ? resolver->name : NULL;
    }
    Elf_Scn *table = elf_getscn(module->elf, relocations->sh_link);
    GElf_Shdr header;
    GElf_Sym symbol;
    if (!gelf_getshdr(table, &header) ||
        !gelf_getsym(elf_getdata(table, NULL), (int)GELF_R_SYM(relocation->r_info), &symbol))
        return NULL;
    return elf_strptr(module->elf, header.sh_link, symbol.st_name);
}

/* The function whose address the loader puts into `slot`. */
static const char *slot_name(const RkElf *module, const RkSymbolTable *symbols, uint64_t slot)
{
    static const char *const sections[] = {".rela.plt", ".rela.dyn"};
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++) {
        GElf_Shdr header;
        Elf_Data *data = elf_getdata(rk_elf_section(module, sections[i], &header), NULL);
        GElf_Rela relocation;
        for (int entry = 0; gelf_getrela(data, entry, &relocation); entry++)
            if (relocation.r_offset == slot)
                return relocation_name(module, symbols, &header, &relocation);
    }
    return NULL;
}

static const char *const stub_sections[] = {".plt", ".plt.sec", ".plt.got", ".iplt"};

RkSpan rk_plt_span(const RkElf *module)
{
    RkSpan span = {.start = UINT64_MAX};
    GElf_Shdr header;
    for (size_t i = 0; i < G_N_ELEMENTS(stub_sections); i++)
        if (rk_elf_section(module, stub_sections[i], &header))
            span = (RkSpan){.start = MIN(span.start, header.sh_addr),
                            .end = MAX(span.end, header.sh_addr + header.sh_size)};
    return span;
}

char *rk_plt_stub_name(const RkElf *module, const RkSymbolTable *symbols, uint64_t address,
                       uint64_t *start)
{
    for (size_t i = 0; i < G_N_ELEMENTS(stub_sections); i++) {
        GElf_Shdr header;
        if (!rk_elf_section(module, stub_sections[i], &header) ||
            address - header.sh_addr >= header.sh_size)
            continue;
        uint64_t slot = rk_arch_plt_slot(module, &header, address, start);
        const char *symbol = slot ? slot_name(module, symbols, slot) : NULL;
        if (!symbol || !*symbol) {
            *start = header.sh_addr;
            return g_strdup("[plt]");
        }
        g_autofree char *name = rk_demangle(symbol);
        return g_strconcat(name, "@plt", NULL);
    }
    return NULL;
}
