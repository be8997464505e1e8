#include "record/code/module_rules.h"

#include "record/arch.h"
#include "symbols/elf/debug_files.h"
#include "symbols/elf/symbol_table.h"

static void add_eh_frame(RkRules *rules, const RkElf *file)
{
    RkCfi cfi = {0};
    GElf_Phdr segment;
    Elf_Data *index = rk_elf_find_segment(file, PT_GNU_EH_FRAME, &segment)
                          ? rk_elf_data_at(file, segment.p_vaddr, segment.p_filesz, ELF_T_BYTE)
                          : NULL;
    if (index)
        rk_cfi_read_header(&cfi, index->d_buf, index->d_size, segment.p_vaddr);
    /* A static program may have no such segment, and a stripped one no section headers. */
    GElf_Shdr section;
    if (!rk_elf_section(file, ".eh_frame", &section))
        section = (GElf_Shdr){.sh_addr = cfi.address, .sh_size = UINT64_MAX};
    Elf_Data *data =
        section.sh_addr ? rk_elf_data_at(file, section.sh_addr, section.sh_size, ELF_T_BYTE) : NULL;
    if (!data)
        return;
    cfi.address = section.sh_addr;
    cfi.data = data->d_buf;
    cfi.size = data->d_size;
    rk_rules_add_section(rules, cfi);
}

/* Where Go and -fno-asynchronous-unwind-tables put the information. */
static GBytes *copy_debug_frame(const RkElf *file)
{
    GElf_Shdr header;
    g_autoptr(RkElf) debug_file =
        rk_elf_section(file, ".debug_info", &header) ? NULL : rk_debug_files_find(file, NULL);
    g_autoptr(GBytes) bytes = rk_elf_section_bytes(debug_file ? debug_file : file, ".debug_frame");
    return bytes ? g_bytes_new(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)) : NULL;
}

/* The suffix has been there since Go 1.17, which is when the goroutine got its register. */
static void add_go_switches(RkRules *rules, const RkElf *file)
{
    static const struct {
        const char *symbol;
        RkGoSwitch how;
    } switches[] = {
        {.symbol = "runtime.systemstack.abi0", .how = RK_GO_SWITCHES_FOR_CALL},
        {.symbol = "runtime.asmcgocall.abi0", .how = RK_GO_SWITCHES_FOR_CALL},
        {.symbol = "runtime.morestack.abi0", .how = RK_GO_SWITCHES_TO_GROW},
        {.symbol = "runtime.nanotime1.abi0", .how = RK_GO_SWITCHES_IN_FRAME},
        {.symbol = "runtime.walltime.abi0", .how = RK_GO_SWITCHES_IN_FRAME},
        {.symbol = "runtime.vgetrandom1", .how = RK_GO_SWITCHES_IN_FRAME},
        {.symbol = "time.now", .how = RK_GO_SWITCHES_IN_FRAME},
        {.symbol = "time.now.abi0", .how = RK_GO_SWITCHES_IN_FRAME},
        {.symbol = "runtime.mcall", .how = RK_GO_SWITCHES_FOR_GOOD},
        {.symbol = "gogo", .how = RK_GO_SWITCHES_FOR_GOOD},
        {.symbol = "runtime.goexit.abi0", .how = RK_GO_STARTS_STACK},
        {.symbol = "runtime.mstart.abi0", .how = RK_GO_STARTS_STACK},
        {.symbol = "runtime.rt0_go.abi0", .how = RK_GO_STARTS_STACK},
    };
    GElf_Shdr header;
    if (!rk_elf_section(file, ".go.buildinfo", &header))
        return;
    RkSymbolTable *table = rk_symbol_table_new(file, NULL);
    const RkSymbol *symbol;
    for (size_t i = 0; (symbol = rk_symbol_table_at(table, i)); i++)
        for (size_t row = 0; row < G_N_ELEMENTS(switches); row++)
            if (g_str_equal(symbol->name, switches[row].symbol))
                rk_rules_add_go_switch(rules, symbol->address, switches[row].how);
    rk_symbol_table_free(table);
}

RkRules *rk_module_rules_load(const RkElf *file, GBytes **debug_frame)
{
    GElf_Ehdr header;
    if (!gelf_getehdr(file->elf, &header) || header.e_machine != RK_ARCH_ELF_MACHINE)
        return rk_rules_new(0);
    /* Some linkers give a library the start of its code as an entry point. */
    GElf_Shdr text;
    bool is_library = header.e_type == ET_DYN && rk_elf_section(file, ".text", &text) &&
                      text.sh_addr == header.e_entry && g_strrstr(file->path, ".so") &&
                      !g_strrstr(file->path, "/ld-");
    RkRules *rules = rk_rules_new(is_library ? 0 : header.e_entry);
    add_eh_frame(rules, file);
    add_go_switches(rules, file);
    *debug_frame = copy_debug_frame(file);
    if (*debug_frame)
        rk_rules_add_section(rules, (RkCfi){.data = g_bytes_get_data(*debug_frame, NULL),
                                            .size = g_bytes_get_size(*debug_frame),
                                            .is_debug_frame = true});
    return rules;
}
