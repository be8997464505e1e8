#include "record/code/allocator_symbols.h"

#include <string.h>

static bool is_called(const char *name, const char *wanted)
{
    size_t length = strlen(wanted);
    return strncmp(name, wanted, length) == 0 && (!name[length] || name[length] == '@');
}

#define AS_NAME(name, ...) #name,
static const char *const operators_new[] = {RK_OPERATORS_NEW(AS_NAME) NULL};
static const char *const operators_delete[] = {RK_OPERATORS_DELETE(AS_NAME) NULL};

static bool is_one_of(const char *name, const char *const *operators)
{
    if (!g_str_has_prefix(name, "_Zn") && !g_str_has_prefix(name, "_Zd"))
        return false;
    for (; *operators; operators++)
        if (is_called(name, *operators))
            return true;
    return false;
}

static bool defines_malloc(const RkSymbolTable *table, const char *prefix)
{
    const RkSymbol *symbol;
    for (size_t i = 0; (symbol = rk_symbol_table_at(table, i)); i++)
        if (g_str_has_prefix(symbol->name, prefix) &&
            is_called(symbol->name + strlen(prefix), "malloc"))
            return true;
    return false;
}

const RkAllocatorFunction *rk_allocator_symbol_find(const RkSymbolTable *table, const char *name)
{
    if (is_one_of(name, operators_new))
        name = "malloc";
    else if (is_one_of(name, operators_delete))
        name = "free";
    bool is_telling = strstr(name, "alloc") || strstr(name, "free") || strstr(name, "memalign");
    for (size_t i = !is_telling; i < G_N_ELEMENTS(rk_allocator_prefixes); i++) {
        const char *prefix = rk_allocator_prefixes[i];
        if (!g_str_has_prefix(name, prefix))
            continue;
        for (unsigned row = 0; *rk_allocator_functions[row].name; row++) {
            const char *rest = rk_allocator_name_after_prefix(&rk_allocator_functions[row], prefix);
            /* Any program may have a tc_new. */
            if (rest && is_called(name + strlen(prefix), rest) &&
                (is_telling || defines_malloc(table, prefix)))
                return &rk_allocator_functions[row];
        }
    }
    return NULL;
}
