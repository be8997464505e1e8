#include "record/translator/function_map.h"

#include "agents/translator/protocol/records.h"
#include "base/demangle.h"
#include "profile/function_names.h"
#include "profile/python.h"
#include "profile/runtime.h"
#include "record/code/allocator_symbols.h"
#include "record/translator/go_functions.h"
#include "symbols/elf/plt.h"

#include <string.h>

static RkCodeKind kind_of(const RkSymbolTable *table, const char *name)
{
    const RkAllocatorFunction *function = rk_allocator_symbol_find(table, name);
    return function ? RK_CODE_ALLOCATOR + (function - rk_allocator_functions) : RK_CODE_FUNCTION;
}

bool rk_function_map_is_like_malloc(RkCodeKind kind)
{
    return kind >= RK_CODE_ALLOCATOR &&
           rk_allocator_is_like_malloc(&rk_allocator_functions[kind - RK_CODE_ALLOCATOR]);
}

typedef struct {
    const RkCodeModule *module;
    GArray *found;
    const RkTranslatedRun *run;
    uint32_t site_flags;
    RkSpan go_code;
    GElf_Phdr segment;
} Search;

static void add(Search *search, uint64_t address, RkFunctionMapEntry entry)
{
    GElf_Phdr *segment = &search->segment;
    if (address - segment->p_vaddr >= segment->p_filesz &&
        !rk_elf_segment_at(search->module->file, address, segment)) {
        *segment = (GElf_Phdr){0};
        return;
    }
    entry.position = address - segment->p_vaddr + segment->p_offset;
    entry.site_flags |= search->site_flags;
    uint64_t size = rk_module_span(search->module, address).end - address;
    entry.size_without_lines = size > 1 ? (uint32_t)MIN(size, UINT32_MAX) : 0;
    g_array_append_val(search->found, entry);
}

/* An entry with what the options say about a function of this name. */
static RkFunctionMapEntry entry_by_name(const RkTranslatedRun *run, const RkSymbol *symbol)
{
    RkFunctionMapEntry entry = {0};
    if (!run->options.has_triggers && !(run->collected_functions && run->collected_functions->len))
        return entry;
    g_autofree char *whole = g_strndup(symbol->name, rk_symbol_whole_name_length(symbol));
    g_autofree char *function = rk_demangle(whole);
    if (rk_function_name_matches_any(run->collected_functions, function))
        entry.site_flags = RK_SITE_IS_COLLECTED;
    for (RkTrigger trigger = 0; run->options.has_triggers && trigger < RK_TRIGGERS; trigger++)
        if (rk_function_name_matches_any(run->trigger_functions[trigger], function))
            entry.triggers |= 1 << trigger;
    return entry;
}

static void add_symbol(Search *search, const RkSymbolTable *table, const RkSymbol *symbol)
{
    RkFunctionMapEntry entry = entry_by_name(search->run, symbol);
    /* A jump to a cold part stays within its function, but the part ends the code before it. */
    if (!symbol->name[rk_symbol_whole_name_length(symbol)])
        entry.kind = kind_of(table, symbol->name);
    if (symbol->address >= search->go_code.start && symbol->address < search->go_code.end) {
        entry.go_role = rk_go_functions_role(symbol->name);
        if (g_str_has_prefix(symbol->name, "runtime."))
            entry.site_flags |= RK_SITE_IS_IN_RUNTIME;
    }
    add(search, symbol->address, entry);
}

static void add_functions(Search *search, const RkCodeModule *module)
{
    g_autoptr(RkCodeClassifier) runtime = rk_code_classifier_new();
    if (rk_is_runtime_code(
            runtime,
            (RkCodeNames){.module = module->path, .module_flags = 0, .file = "", .function = ""}))
        search->site_flags = RK_SITE_IS_IN_RUNTIME;
    const RkSymbolTable *table = rk_symbols_table(module->symbols);
    search->go_code = rk_go_functions_span(table);
    const RkSymbol *symbol;
    for (size_t i = 0; (symbol = rk_symbol_table_at(table, i)); i++) {
        /* A jump to a label stays within the function. */
        if (symbol->size || symbol->is_exported)
            add_symbol(search, table, symbol);
    }
    RkSpan stubs = rk_plt_span(module->file);
    g_autoptr(GArray) starts = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    rk_rules_list_starts(module->rules, starts);
    for (guint i = 0; i < starts->len; i++) {
        uint64_t start = g_array_index(starts, uint64_t, i);
        symbol = rk_symbol_table_find(table, start, start);
        if ((start < stubs.start || start >= stubs.end) && !(symbol && symbol->size))
            add(search, start, (RkFunctionMapEntry){.kind = RK_CODE_FUNCTION});
    }
    if (stubs.end) {
        add(search, stubs.start, (RkFunctionMapEntry){.kind = RK_CODE_STUBS});
        add(search, stubs.end, (RkFunctionMapEntry){.kind = RK_CODE_UNKNOWN});
    }
}

/* The loader jumps to what it has bound, and has a malloc of its own while it starts. So its
 * functions count as stubs, and only their starts are of use. */
static void mark_as_loader(GArray *found)
{
    g_array_append_vals(found, &(RkFunctionMapEntry){.kind = RK_CODE_FUNCTION}, 1);
    RkFunctionMapEntry *all = (RkFunctionMapEntry *)found->data;
    guint kept = 0;
    for (guint i = 0; i < found->len; i++)
        if (all[i].kind != RK_CODE_UNKNOWN && all[i].kind != RK_CODE_STUBS)
            all[kept++] = (RkFunctionMapEntry){.position = all[i].position,
                                               .kind = RK_CODE_STUBS,
                                               .is_loader = true,
                                               .triggers = all[i].triggers};
    g_array_set_size(found, kept);
}

/* Of several at one place, a hook stands. */
static GArray *join_aliases(GArray *found)
{
    g_array_sort(found, rk_compare_addresses);
    RkFunctionMapEntry *all = (RkFunctionMapEntry *)found->data;
    guint kept = 0;
    for (guint i = 0; i < found->len && kept < RK_MAX_FUNCTION_MAP_ENTRIES; i++) {
        if (!kept || all[kept - 1].position != all[i].position)
            all[kept++] = all[i];
        all[kept - 1].kind = MAX(all[kept - 1].kind, all[i].kind);
        all[kept - 1].go_role = MAX(all[kept - 1].go_role, all[i].go_role);
        all[kept - 1].site_flags |= all[i].site_flags;
        all[kept - 1].triggers |= all[i].triggers;
    }
    return g_array_set_size(found, kept);
}

GArray *rk_function_map_build(const RkCodeModule *module, const RkTranslatedRun *run)
{
    Search search = {.module = module,
                     .found = g_array_new(FALSE, FALSE, sizeof(RkFunctionMapEntry)),
                     .run = run};
    if (module && module->symbols)
        add_functions(&search, module);
    if (module && strstr(module->path, "/ld-linux"))
        mark_as_loader(search.found);
    bool is_interpreter = module && rk_python_is_interpreter(module->path);
    for (guint i = 0; is_interpreter && i < search.found->len; i++)
        g_array_index(search.found, RkFunctionMapEntry, i).is_interpreter = true;
    return join_aliases(search.found);
}
