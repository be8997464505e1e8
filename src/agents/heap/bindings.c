#include "agents/heap/bindings.h"

#include "agents/heap/agent.h"

#include <dlfcn.h>

#include <sys/mman.h>

const struct link_map *rk_object_of(const void *address)
{
    struct dl_find_object object;
    return _dl_find_object((void *)address, &object) == 0 ? object.dlfo_link_map : NULL;
}

const struct link_map *rk_libc(void)
{
    return rk_object_of(dlsym(RTLD_NEXT, "gnu_get_libc_version"));
}

void *rk_find_next(const char *name)
{
    void *address = dlsym(RTLD_NEXT, name);
    /* The second call frees the message. */
    if (!address && dlerror())
        dlerror();
    return address;
}

bool rk_is_defined_before_us(const char *name)
{
    const void *address = dlsym(RTLD_DEFAULT, name);
    if (rk_object_of(address) == rk_object_of(&rk_agent))
        return false;
    /* A program that takes a function's address lends it a stub, but leaves it undefined. */
    Dl_info info;
    const ElfW(Sym) *symbol = NULL;
    dladdr1(address, &info, (void **)&symbol, RTLD_DL_SYMENT);
    return symbol && symbol->st_shndx != SHN_UNDEF;
}

typedef struct {
    uint64_t address;
    int protection;
} Page;

static int find_protection(struct dl_phdr_info *object, size_t size, void *data)
{
    (void)size;
    Page *page = data;
    uint64_t address = page->address - object->dlpi_addr;
    bool is_protected = false;
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        uint64_t end = segment->p_vaddr + segment->p_memsz;
        if (address < segment->p_vaddr || address >= end)
            continue;
        if (segment->p_type == PT_LOAD)
            page->protection = PROT_READ | (segment->p_flags & PF_W ? PROT_WRITE : 0) |
                               (segment->p_flags & PF_X ? PROT_EXEC : 0);
        is_protected |= segment->p_type == PT_GNU_RELRO && address < end - end % RK_PAGE_SIZE;
    }
    if (is_protected)
        page->protection = PROT_READ;
    return page->protection;
}

static void overwrite(const uint64_t *word, uint64_t value)
{
    Page page = {.address = (uintptr_t)word};
    uint64_t start = page.address - page.address % RK_PAGE_SIZE;
    if (dl_iterate_phdr(find_protection, &page) &&
        rk_syscall(SYS_mprotect, start, RK_PAGE_SIZE, page.protection | PROT_WRITE) == 0) {
        *(uint64_t *)word = value;
        rk_syscall(SYS_mprotect, start, RK_PAGE_SIZE, page.protection);
    }
}

typedef struct {
    const ElfW(Sym) * symbols;
    const char *names;
    const ElfW(Rela) * relocations[2];
    size_t relocation_counts[2];
} Tables;

static Tables tables_of(const struct link_map *object)
{
    Tables tables = {0};
    for (const ElfW(Dyn) *entry = object->l_ld; entry && entry->d_tag != DT_NULL; entry++) {
        /* The loader relocates these unless the segment is read-only. */
        uint64_t value = entry->d_un.d_val;
        const void *address =
            (const void *)(value < object->l_addr ? value + object->l_addr : value);
        if (entry->d_tag == DT_SYMTAB)
            tables.symbols = address;
        else if (entry->d_tag == DT_STRTAB)
            tables.names = address;
        else if (entry->d_tag == DT_RELA || entry->d_tag == DT_JMPREL)
            tables.relocations[entry->d_tag == DT_JMPREL] = address;
        else if (entry->d_tag == DT_RELASZ || entry->d_tag == DT_PLTRELSZ)
            tables.relocation_counts[entry->d_tag == DT_PLTRELSZ] = value / sizeof(ElfW(Rela));
    }
    return tables;
}

/* Not strcmp, which may still be bound to a replacement. */
static bool is_same_name(const char *a, const char *b)
{
    while (*a && *a == *b)
        a++, b++;
    return *a == *b;
}

/* The symbol table has no length of its own, but `name` is known to be in it. */
static const ElfW(Sym) * symbol_in(const struct link_map *object, const char *name)
{
    Tables tables = tables_of(object);
    const ElfW(Sym) *symbol = tables.symbols;
    while (tables.names && symbol && !is_same_name(tables.names + symbol->st_name, name))
        symbol++;
    return symbol;
}

typedef void ImportVisitor(uint64_t *slot, const char *name, const ElfW(Sym) * symbol,
                           const void *data);

static void visit_imports(const struct link_map *object, ImportVisitor *visit, const void *data)
{
    Tables tables = tables_of(object);
    for (size_t table = 0;
         tables.symbols && tables.names && table < RK_LENGTH(tables.relocation_counts); table++) {
        for (size_t i = 0; tables.relocations[table] && i < tables.relocation_counts[table]; i++) {
            const ElfW(Rela) *relocation = &tables.relocations[table][i];
            const ElfW(Sym) *symbol = &tables.symbols[ELF64_R_SYM(relocation->r_info)];
            if (symbol->st_name && symbol->st_shndx == SHN_UNDEF)
                visit((uint64_t *)(object->l_addr + relocation->r_offset),
                      tables.names + symbol->st_name, symbol, data);
        }
    }
}

/* The agent is linked so that its own slots stay writable. */
static void bind_to_libc(uint64_t *slot, const char *name, const ElfW(Sym) * import,
                         const void *data)
{
    const struct link_map *libc = data;
    const struct link_map *object = rk_object_of((const void *)*slot);
    if (ELF64_ST_TYPE(import->st_info) != STT_FUNC || object == libc)
        return;
    const ElfW(Sym) *symbol = symbol_in(libc, name);
    uint64_t address = libc->l_addr + symbol->st_value;
    if (symbol->st_shndx != SHN_UNDEF)
        *slot = ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC ? ((uint64_t(*)(void))address)()
                                                                : address;
}

void rk_bind_agent_to_libc(void)
{
    visit_imports(rk_object_of(&rk_agent), bind_to_libc, rk_libc());
}

/* The loader passes over a symbol whose value is 0. */
void rk_withdraw(const char *name)
{
    overwrite(&symbol_in(rk_object_of(&rk_agent), name)->st_value, 0);
}

static void bind_to_hook(uint64_t *slot, const char *name, const ElfW(Sym) * import,
                         const void *rebindings)
{
    (void)import;
    for (const RkRebinding *wanted = rebindings; wanted->name; wanted++)
        if (is_same_name(name, wanted->name))
            overwrite(slot, (uintptr_t)wanted->hook);
}

void rk_rebind(const struct link_map *library, const RkRebinding *rebindings)
{
    for (const RkRebinding *wanted = rebindings; wanted->name; wanted++)
        overwrite(&symbol_in(library, wanted->name)->st_value,
                  (uintptr_t)wanted->hook - library->l_addr);
    for (const struct link_map *object = _r_debug.r_map; object; object = object->l_next)
        visit_imports(object, bind_to_hook, rebindings);
}
