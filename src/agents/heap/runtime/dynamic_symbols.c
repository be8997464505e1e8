#include "agents/heap/runtime/dynamic_symbols.h"
#include "agents/common/text.h"
#include "agents/heap/arch.h"

#include <dlfcn.h>
#include <stddef.h>
#include <stdint.h>

enum {
    HIDDEN_VERSION = 0x8000
};

const struct link_map *rk_object_at(const void *address)
{
    struct dl_find_object object;
    return _dl_find_object((void *)address, &object) == 0 ? object.dlfo_link_map : NULL;
}

const struct link_map *rk_object_of_agent(void)
{
    return rk_object_at(rk_object_of_agent);
}

const struct link_map *rk_object_of_libc(void)
{
    return rk_object_at(rk_object_find_next("gnu_get_libc_version"));
}

static uint64_t value_of(const struct link_map *object, int64_t tag)
{
    const ElfW(Dyn) *entry = object->l_ld;
    while (entry && entry->d_tag != DT_NULL && entry->d_tag != tag)
        entry++;
    return entry && entry->d_tag == tag ? entry->d_un.d_val : 0;
}

/* The loader has relocated the address, unless the dynamic segment is read-only. */
static const void *table_of(const struct link_map *object, int64_t tag)
{
    uint64_t value = value_of(object, tag);
    return (const void *)(value && value < object->l_addr ? value + object->l_addr : value);
}

typedef struct {
    uint32_t first;
    uint32_t end;
} Candidates;

static Candidates candidates_by_hash(const uint32_t *table, const char *name)
{
    uint32_t hash = 5381;
    for (; *name; name++)
        hash = hash * 33 + (unsigned char)*name;
    uint32_t bucket_count = table[0];
    uint32_t first_hashed = table[1];
    const uint32_t *buckets = table + 4 + 2 * (size_t)table[2];
    const uint32_t *chain = buckets + bucket_count;
    uint32_t first = bucket_count ? buckets[hash % bucket_count] : 0;
    if (!first)
        return (Candidates){0};
    /* The last of a bucket's symbols has the low bit set. */
    uint32_t last = first;
    while (!(chain[last - first_hashed] & 1))
        last++;
    return (Candidates){.first = first, .end = last + 1};
}

const ElfW(Sym) * rk_object_find_symbol(const struct link_map *object, const char *name)
{
    const uint32_t *gnu_hash = table_of(object, DT_GNU_HASH);
    /* From the older DT_HASH table, only the number of symbols is used. */
    const uint32_t *hash = gnu_hash ? NULL : table_of(object, DT_HASH);
    Candidates range = gnu_hash ? candidates_by_hash(gnu_hash, name) : (Candidates){0};
    if (hash)
        range.end = hash[1];
    if (range.first == range.end)
        return NULL;
    const ElfW(Sym) *symbols = table_of(object, DT_SYMTAB);
    const char *names = table_of(object, DT_STRTAB);
    const uint16_t *versions = table_of(object, DT_VERSYM);
    const ElfW(Sym) *found = NULL;
    for (uint32_t i = range.first; symbols && names && i < range.end; i++) {
        if (symbols[i].st_shndx == SHN_UNDEF || !symbols[i].st_value ||
            !rk_text_equals(names + symbols[i].st_name, name))
            continue;
        /* Prefer the default version, but accept a hidden one: glibc's debugging allocator has no
         * other. */
        if (!found || !versions || !(versions[i] & HIDDEN_VERSION))
            found = &symbols[i];
    }
    return found;
}

void *rk_object_find_address(const struct link_map *object, const char *name)
{
    const ElfW(Sym) *symbol = rk_object_find_symbol(object, name);
    if (!symbol)
        return NULL;
    void *address = (void *)(object->l_addr + symbol->st_value);
    if (ELF64_ST_TYPE(symbol->st_info) != STT_GNU_IFUNC)
        return address;
    return rk_arch_call_resolver(address);
}

void *rk_object_find_next(const char *name)
{
    for (const struct link_map *object = rk_object_of_agent()->l_next; object;
         object = object->l_next) {
        void *address = rk_object_find_address(object, name);
        if (address)
            return address;
    }
    return NULL;
}

bool rk_object_program_defines(const char *name)
{
    return rk_object_find_symbol(_r_debug.r_map, name);
}

static void visit_table(const struct link_map *object, int64_t tag, int64_t size_tag,
                        RkImportVisitor *visit, const void *data)
{
    const ElfW(Sym) *symbols = table_of(object, DT_SYMTAB);
    const char *names = table_of(object, DT_STRTAB);
    const ElfW(Rela) *relocations = table_of(object, tag);
    size_t count =
        symbols && names && relocations ? value_of(object, size_tag) / sizeof *relocations : 0;
    for (size_t i = 0; i < count; i++) {
        const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];
        if (symbol->st_name && symbol->st_shndx == SHN_UNDEF)
            visit((uint64_t *)(object->l_addr + relocations[i].r_offset), names + symbol->st_name,
                  symbol, data);
    }
}

void rk_object_visit_imports(const struct link_map *object, RkImportVisitor *visit,
                             const void *data)
{
    visit_table(object, DT_RELA, DT_RELASZ, visit, data);
    visit_table(object, DT_JMPREL, DT_PLTRELSZ, visit, data);
}
