#include "record/heap/collect/own_allocator.h"

#include "agents/heap/protocol/preload_check.h"
#include "record/code/allocator_symbols.h"
#include "symbols/elf/debug_files.h"
#include "symbols/elf/debuginfod.h"

static bool defines_allocator(const RkSymbolTable *table)
{
    for (size_t i = 0; rk_symbol_table_at(table, i); i++) {
        const char *name = rk_symbol_table_at(table, i)->name;
        /* An operator new does not count, since it usually calls malloc. */
        if (!g_str_has_prefix(name, "_Z") &&
            rk_allocator_is_like_malloc(rk_allocator_symbol_find(table, name)))
            return true;
    }
    return false;
}

bool rk_command_has_own_allocator(const char *command)
{
    RkPreloadStatus preload = rk_preload_check_command(command);
    bool can_run = preload != RK_PRELOAD_PRIVILEGED && preload != RK_PRELOAD_NO_ACCESS;
    g_autofree char *path = g_find_program_in_path(command);
    g_autoptr(RkElf) file = path && can_run ? rk_elf_open(path) : NULL;
    GElf_Ehdr header;
    if (!file || !gelf_getehdr(file->elf, &header) || header.e_machine != RK_ELF_MACHINE ||
        gelf_getclass(file->elf) != ELFCLASS64)
        return false;
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    rk_debuginfod_begin_wait();
    g_autoptr(RkElf) debug_file =
        preload == RK_PRELOAD_STATIC ? rk_debug_files_find(file, notes) : NULL;
    rk_debuginfod_end_wait();
    RkSymbolTable *table = rk_symbol_table_new(file, debug_file);
    bool has_allocator = defines_allocator(table);
    rk_symbol_table_free(table);
    return has_allocator || preload == RK_PRELOAD_FOREIGN;
}
