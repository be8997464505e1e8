#include "bench/run/programs.h"

#include "base/fd.h"
#include "bench/run/stand_ins.h"

#include <gelf.h>
#include <string.h>

typedef struct {
    GPtrArray *compilers;
    bool has_lines;
    bool is_rust;
} Marks;

/* Each compiler and linker that had a part adds a line to .comment. */
static void add_compilers(Marks *marks, const Elf_Data *data)
{
    for (size_t at = 0; data && data->d_buf && at < data->d_size;) {
        g_autofree char *line = g_strndup((const char *)data->d_buf + at, data->d_size - at);
        at += strlen(line) + 1;
        marks->is_rust |= g_str_has_prefix(line, "rustc");
        if (*line && !g_str_has_prefix(line, "Linker"))
            rk_add_note(marks->compilers, "%s", line);
    }
}

static void read_marks(const char *path, Marks *marks)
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
            add_compilers(marks, elf_getdata(section, NULL));
        marks->has_lines |=
            name && (g_str_has_suffix(name, "debug_line") || g_str_equal(name, ".gnu_debuglink"));
    }
    elf_end(elf);
}

void rk_inspect_programs(RkSide *side)
{
    g_autoptr(GPtrArray) compilers = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < side->uses->files->len; i++) {
        const RkFileUse *use = side->uses->files->pdata[i];
        if (!(use->flags & RK_USE_LOADED) || (use->flags & RK_USE_CREATED) ||
            !rk_is_own_code(side->uses, use->path))
            continue;
        Marks marks = {compilers};
        read_marks(use->path, &marks);
        g_autofree char *label = rk_mirror_label(&side->workspace->mirror, use->path);
        RkObservation *observation = &side->result->observation;
        if (!side->workspace->checkout && !observation->newer_source)
            observation->newer_source = rk_find_newer_source(side, use->path);
        if (!marks.has_lines)
            rk_add_note(
                side->result->notes,
                "%s has no debug information, so no line of it can be named; build it with %s",
                label, marks.is_rust ? "CARGO_PROFILE_RELEASE_DEBUG=true, or rustc's -g" : "-g");
    }
    g_ptr_array_add(compilers, NULL);
    if (compilers->len > 1)
        side->result->origin.compiler = g_strjoinv(" and ", (char **)compilers->pdata);
}
