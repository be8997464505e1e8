#include "bench/same_work/programs.h"

#include "base/fd.h"
#include "bench/same_work/other_copies.h"
#include "record/code/code_digest.h"

#include <gelf.h>
#include <string.h>

enum {
    PIECE_BYTES = 1 << 16
};

typedef struct {
    GPtrArray *compilers;
    bool has_lines;
    bool has_symbols;
    bool is_rust;
    bool is_go;
} BuildInfo;

/* Each compiler and linker that had a part adds a line to .comment. */
static void add_compilers(BuildInfo *info, const Elf_Data *data)
{
    for (size_t at = 0; data && data->d_buf && at < data->d_size;) {
        g_autofree char *line = g_strndup((const char *)data->d_buf + at, data->d_size - at);
        at += strlen(line) + 1;
        info->is_rust |= g_str_has_prefix(line, "rustc");
        if (*line && !g_str_has_prefix(line, "Linker"))
            rk_add_note(info->compilers, "%s", line);
    }
}

static void read_build_info(const char *path, BuildInfo *info)
{
    elf_version(EV_CURRENT);
    rk_autofd int fd = rk_open_regular(path);
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    size_t names;
    for (Elf_Scn *section = NULL;
         elf && elf_getshdrstrndx(elf, &names) == 0 && (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        if (g_strcmp0(name, ".comment") == 0)
            add_compilers(info, elf_getdata(section, NULL));
        info->is_go |= g_strcmp0(name, ".go.buildinfo") == 0;
        info->has_symbols |= g_strcmp0(name, ".symtab") == 0;
        info->has_lines |=
            name && (g_str_has_suffix(name, "debug_line") || g_str_equal(name, ".gnu_debuglink"));
    }
    elf_end(elf);
}

void rk_programs_inspect(RkSide *side)
{
    g_autoptr(GPtrArray) compilers = g_ptr_array_new_with_free_func(g_free);
    side->runs_go = false;
    for (guint i = 0; i < side->uses->files->len; i++) {
        const RkFileUse *use = side->uses->files->pdata[i];
        if (!(use->flags & RK_USE_LOADED) || (use->flags & RK_USE_CREATED) ||
            !rk_file_uses_is_own_code(side->uses, use->path))
            continue;
        BuildInfo info = {.compilers = compilers};
        read_build_info(use->path, &info);
        g_autofree char *label = rk_path_map_label(&side->workspace->path_map, use->path);
        RkObservation *observation = &side->result->observation;
        if (!side->workspace->checkout && !observation->newer_source)
            observation->newer_source = rk_copies_find_newer_source(side, use->path);
        side->runs_go |= info.is_go && info.has_symbols;
        if (info.is_go && !info.has_lines)
            rk_add_note(side->result->notes,
                        "%s is stripped, so no line of it can be named%s; build it without the "
                        "linker's -s and -w",
                        label, info.has_symbols ? "" : " and its allocations are not judged");
        else if (!info.has_lines)
            rk_add_note(
                side->result->notes,
                "%s has no debug information, so no line of it can be named; build it with %s",
                label, info.is_rust ? "CARGO_PROFILE_RELEASE_DEBUG=true, or rustc's -g" : "-g");
    }
    g_ptr_array_add(compilers, NULL);
    if (compilers->len > 1)
        side->result->origin.compiler = g_strjoinv(" and ", (char **)compilers->pdata);
}

uint64_t rk_programs_digest_image(const RkSide *side, const char *path)
{
    elf_version(EV_CURRENT);
    rk_autofd int fd = rk_open_regular(path);
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    g_autoptr(RkDigester) digester = rk_digester_new(side->workspace->path_map.tree);
    bool has_any = false;
    for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_ALLOC) ||
            header.sh_type == SHT_NOTE)
            continue;
        const Elf_Data *data = header.sh_type == SHT_NOBITS ? NULL : elf_rawdata(section, NULL);
        const uint64_t place[] = {header.sh_addr, header.sh_size};
        rk_digester_add(digester, place, sizeof place);
        for (size_t at = 0; data && data->d_buf && at < data->d_size; at += PIECE_BYTES)
            rk_digester_add(digester, (const char *)data->d_buf + at,
                            MIN(data->d_size - at, PIECE_BYTES));
        has_any = true;
    }
    elf_end(elf);
    return has_any ? rk_digester_finish(digester) : rk_digest_file(path);
}

/* A digest of the addresses of all functions and variables; 0 if there are no symbols. */
static uint64_t digest_layout(const char *path)
{
    elf_version(EV_CURRENT);
    rk_autofd int fd = rk_open_regular(path);
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    uint64_t sum = 0;
    for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_SYMTAB)
            continue;
        Elf_Data *data = elf_getdata(section, NULL);
        GElf_Sym symbol;
        for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
            const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
            sum += symbol.st_value * g_str_hash(name ? name : "");
        }
    }
    elf_end(elf);
    return sum;
}

bool rk_programs_have_same_layout(const char *path, const char *other)
{
    return digest_layout(path) == digest_layout(other);
}

static void digest_module(const RkSide *side, const RkProfile *profile, uint32_t module,
                          const char *path)
{
    g_autoptr(GArray) addresses = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    g_autoptr(GPtrArray) keys = g_ptr_array_new_with_free_func(g_free);
    for (uint32_t id = 1; id < profile->functions.count; id++) {
        const RkFunction *function = rk_profile_function(profile, id);
        if (function->module == module && function->address) {
            g_array_append_val(addresses, function->address);
            g_ptr_array_add(keys, rk_function_key(profile, function));
        }
    }
    if (!keys->len)
        return;
    uint64_t layout = digest_layout(path);
    if (layout)
        g_hash_table_insert(side->result->code, g_path_get_basename(path),
                            GSIZE_TO_POINTER(layout));
    g_autofree uint64_t *digests = g_new(uint64_t, keys->len);
    rk_code_digest_functions(path, (const uint64_t *)addresses->data, digests, keys->len);
    for (guint i = 0; i < keys->len; i++)
        if (digests[i])
            g_hash_table_insert(side->result->code, g_strdup(keys->pdata[i]),
                                GSIZE_TO_POINTER(digests[i]));
}

void rk_programs_digest_functions(const RkSide *side, const RkProfile *profile)
{
    const RkPathMap *path_map = &side->workspace->path_map;
    for (uint32_t id = 1; id < profile->modules.count; id++) {
        const char *inner = rk_path_below(path_map->root, rk_profile_module_path(profile, id));
        g_autofree char *path = inner ? g_build_filename(path_map->tree, inner, NULL) : NULL;
        if (path)
            digest_module(side, profile, id, path);
    }
}
