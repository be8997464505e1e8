#include "symbols/elf/symbol_table.h"

#include "base/sorted.h"
#include "symbols/elf/mini_debug_info.h"

#include <string.h>

struct RkSymbolTable {
    GArray *symbols;        /* RkSymbol, one for each address, sorted. */
    GArray *aliases;        /* The other names of those addresses, sorted too. */
    RkElf *mini_debug_info; /* Or NULL. */
};

/* Goes by the flags alone, since the code sections of a debug file have no content. */
static bool is_code_section(const RkElf *file, size_t index)
{
    GElf_Shdr header;
    return gelf_getshdr(elf_getscn(file->elf, index), &header) && (header.sh_flags & SHF_EXECINSTR);
}

/* Arm's assemblers mark where code and data begin with $x and $d, perhaps with a suffix. */
static bool is_mapping_symbol(const char *name)
{
    return name[0] == '$' && (name[1] == 'x' || name[1] == 'd') && (!name[2] || name[2] == '.');
}

static void add_symbols(GArray *symbols, const RkElf *file, Elf_Data *entries,
                        const Elf_Data *names)
{
    const char *last_end = names && names->d_buf ? memrchr(names->d_buf, 0, names->d_size) : NULL;
    if (!entries || !last_end)
        return;
    GElf_Sym entry;
    uint32_t object = 0;
    for (int i = 0; gelf_getsym(entries, i, &entry); i++) {
        int type = GELF_ST_TYPE(entry.st_info);
        object += type == STT_FILE;
        if (entry.st_shndx == SHN_UNDEF || !entry.st_name || entry.st_name >= names->d_size ||
            !(type == STT_FUNC || type == STT_GNU_IFUNC ||
              (type == STT_NOTYPE && is_code_section(file, entry.st_shndx))))
            continue;
        RkSymbol symbol = {.address = entry.st_value,
                           .size = entry.st_size,
                           .name = (const char *)names->d_buf + entry.st_name,
                           .object = object,
                           .is_exported = GELF_ST_BIND(entry.st_info) != STB_LOCAL};
        if (symbol.name <= last_end && !(type == STT_NOTYPE && is_mapping_symbol(symbol.name)))
            g_array_append_val(symbols, symbol);
    }
}

static bool add_section(GArray *symbols, const RkElf *file, const char *name)
{
    GElf_Shdr header;
    Elf_Scn *section = file ? rk_elf_section(file, name, &header) : NULL;
    if (section)
        add_symbols(symbols, file, elf_getdata(section, NULL),
                    elf_getdata(elf_getscn(file->elf, header.sh_link), NULL));
    return section != NULL;
}

/* For a module with no section headers, such as one that was read out of a process's memory. */
static void add_dynamic_segment(GArray *symbols, const RkElf *file)
{
    GElf_Phdr segment;
    if (!rk_elf_find_segment(file, PT_DYNAMIC, &segment))
        return;
    Elf_Data *dynamic = rk_elf_data_at(file, segment.p_vaddr, segment.p_filesz, ELF_T_DYN);
    uint64_t values[DT_STRSZ + 1] = {0};
    GElf_Dyn entry;
    for (int i = 0; gelf_getdyn(dynamic, i, &entry) && entry.d_tag != DT_NULL; i++)
        if ((uint64_t)entry.d_tag < G_N_ELEMENTS(values))
            values[entry.d_tag] = entry.d_un.d_val;
    /* The table has no size of its own, but ends where the next one starts. */
    uint64_t end = values[DT_STRTAB];
    for (int i = 0; gelf_getdyn(dynamic, i, &entry) && entry.d_tag != DT_NULL; i++)
        if ((entry.d_tag == DT_HASH || entry.d_tag == DT_GNU_HASH || entry.d_tag == DT_VERSYM) &&
            entry.d_un.d_ptr > values[DT_SYMTAB])
            end = MIN(end, entry.d_un.d_ptr);
    if (end > values[DT_SYMTAB])
        add_symbols(symbols, file,
                    rk_elf_data_at(file, values[DT_SYMTAB], end - values[DT_SYMTAB], ELF_T_SYM),
                    rk_elf_data_at(file, values[DT_STRTAB], values[DT_STRSZ], ELF_T_BYTE));
}

/* Of several names for one function, the one that a programmer would call comes first. */
static bool is_better(const RkSymbol *a, const RkSymbol *b)
{
    int order = RK_COMPARE(b->size != 0, a->size != 0);
    if (!order)
        order = RK_COMPARE(b->is_exported, a->is_exported);
    /* Most are the same symbol from two tables. */
    if (!order && g_str_equal(a->name, b->name))
        return false;
    if (!order)
        order = RK_COMPARE(strspn(a->name, "_"), strspn(b->name, "_"));
    if (!order) /* name@OLD is kept for old programs, name@@NEW is current. */
        order = RK_COMPARE(strchr(a->name, '@') && !strstr(a->name, "@@"),
                           strchr(b->name, '@') && !strstr(b->name, "@@"));
    if (!order)
        order = RK_COMPARE(strcspn(a->name, "@"), strcspn(b->name, "@"));
    return (order ? order : strcmp(a->name, b->name)) < 0;
}

static void keep_best(GArray *all, GArray *aliases)
{
    rk_sort_by_address(all->data, all->len, sizeof(RkSymbol));
    RkSymbol *symbols = (RkSymbol *)all->data;
    guint kept = 0;
    for (guint i = 0; i < all->len; i++) {
        RkSymbol *last = kept ? &symbols[kept - 1] : NULL;
        if (last && symbols[i].address == last->address) {
            bool replaces = is_better(&symbols[i], last);
            g_array_append_vals(aliases, replaces ? last : &symbols[i], 1);
            if (replaces)
                *last = symbols[i];
        } else if (!last || symbols[i].address + symbols[i].size > last->address + last->size ||
                   symbols[i].address == last->address + last->size) {
            symbols[kept++] = symbols[i]; /* Not a label or second entry inside the last one. */
        }
    }
    g_array_set_size(all, kept);
}

RkSymbolTable *rk_symbol_table_new(const RkElf *module, const RkElf *debug_file)
{
    RkSymbolTable *table = g_new0(RkSymbolTable, 1);
    table->symbols = g_array_new(FALSE, FALSE, sizeof(RkSymbol));
    table->aliases = g_array_new(FALSE, FALSE, sizeof(RkSymbol));
    if (!add_section(table->symbols, module, ".symtab") &&
        !add_section(table->symbols, debug_file, ".symtab")) {
        table->mini_debug_info = rk_mini_debug_info_open(module);
        add_section(table->symbols, table->mini_debug_info, ".symtab");
    }
    if (!add_section(table->symbols, module, ".dynsym"))
        add_dynamic_segment(table->symbols, module);
    keep_best(table->symbols, table->aliases);
    return table;
}

void rk_symbol_table_free(RkSymbolTable *table)
{
    g_array_unref(table->symbols);
    g_array_unref(table->aliases);
    g_clear_pointer(&table->mini_debug_info, rk_elf_free);
    g_free(table);
}

const RkSymbol *rk_symbol_table_find(const RkSymbolTable *table, uint64_t address,
                                     uint64_t unwind_start)
{
    size_t count =
        rk_count_up_to(table->symbols->data, table->symbols->len, sizeof(RkSymbol), address);
    if (!count)
        return NULL;
    const RkSymbol *symbol = &g_array_index(table->symbols, RkSymbol, count - 1);
    bool holds =
        symbol->size ? address - symbol->address < symbol->size : unwind_start <= symbol->address;
    return holds ? symbol : NULL;
}

size_t rk_symbol_whole_name_length(const RkSymbol *symbol)
{
    /* Compilers may add a number. Go's functions can be called so too, but are not local. */
    const char *suffix = symbol->is_exported ? NULL : strstr(symbol->name, ".cold");
    bool is_part = suffix && (!suffix[strlen(".cold")] || suffix[strlen(".cold")] == '.');
    return is_part ? (size_t)(suffix - symbol->name) : strlen(symbol->name);
}

const RkSymbol *rk_symbol_table_whole(const RkSymbolTable *table, const RkSymbol *symbol)
{
    size_t length = rk_symbol_whole_name_length(symbol);
    if (!symbol->name[length])
        return symbol;
    const RkSymbol *found = NULL;
    const RkSymbol *other;
    for (size_t i = 0; (other = rk_symbol_table_at(table, i)); i++) {
        if (strncmp(other->name, symbol->name, length) != 0 || other->name[length])
            continue;
        /* Static functions of other files may have the same name. */
        if (!found || other->object == symbol->object ||
            (other->is_exported && found->object != symbol->object))
            found = other;
    }
    found = found ? rk_symbol_table_find(table, found->address, 0) : NULL;
    return found ? found : symbol;
}

const RkSymbol *rk_symbol_table_next_alias(const RkSymbolTable *table, const RkSymbol *symbol)
{
    const RkSymbol *aliases = (const RkSymbol *)table->aliases->data;
    size_t left = ((uintptr_t)symbol - (uintptr_t)aliases) / sizeof *aliases;
    if (left >= table->aliases->len)
        left = rk_count_up_to(aliases, table->aliases->len, sizeof *aliases, symbol->address);
    return left && aliases[left - 1].address == symbol->address ? &aliases[left - 1] : NULL;
}

/* Keeps the side that `address` is on. */
static void cut(RkSpan *span, uint64_t address, uint64_t border)
{
    if (border <= address)
        span->start = MAX(span->start, border);
    else
        span->end = MIN(span->end, border);
}

bool rk_symbol_table_cut(const RkSymbolTable *table, uint64_t address, RkSpan *span)
{
    const RkSymbol *symbols = (const RkSymbol *)table->symbols->data;
    size_t next = rk_count_up_to(symbols, table->symbols->len, sizeof *symbols, address);
    if (next) {
        cut(span, address, symbols[next - 1].address);
        cut(span, address, symbols[next - 1].address + symbols[next - 1].size);
    }
    if (next < table->symbols->len)
        cut(span, address, symbols[next].address);
    return next && address - symbols[next - 1].address < symbols[next - 1].size;
}

const RkSymbol *rk_symbol_table_at(const RkSymbolTable *table, size_t index)
{
    if (index < table->symbols->len)
        return &g_array_index(table->symbols, RkSymbol, index);
    index -= table->symbols->len;
    return index < table->aliases->len ? &g_array_index(table->aliases, RkSymbol, index) : NULL;
}

size_t rk_symbol_table_function_count(const RkSymbolTable *table)
{
    return table->symbols->len;
}

bool rk_symbol_table_defines(const RkSymbolTable *table, const char *name)
{
    for (guint i = 0; i < table->symbols->len; i++)
        if (g_str_equal(g_array_index(table->symbols, RkSymbol, i).name, name))
            return true;
    return false;
}
