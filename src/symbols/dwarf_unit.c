#include "symbols/dwarf_unit.h"

#include "symbols/dwarf_checksums.h"

#include <dwarf.h>

enum {
    MAX_NESTING = 1000 /* Protects our own stack from damaged input. */
};

/* A function or inlined call that holds at least one of the addresses. */
typedef struct Scope {
    Dwarf_Die die;
    const struct Scope *caller; /* NULL unless it is inlined. */
    uint64_t address;
} Scope;

typedef struct {
    RkUnit *unit;
    RkUnitNames *names;
    uint64_t split_base;
    GPtrArray *scopes;
    GHashTable *innermost; /* RkLookup -> Scope */
} Walk;

static ptrdiff_t next_range(const Walk *walk, Dwarf_Die *die, ptrdiff_t position, Dwarf_Addr *base,
                            Dwarf_Addr *start, Dwarf_Addr *end)
{
    position = dwarf_ranges(die, position, base, start, end);
    /* libdw had to take the unit's base address for 0, since it is in the skeleton. */
    if (position > 0 && walk->split_base && dwarf_hasattr(die, DW_AT_ranges) && *base == 0) {
        *start += walk->split_base;
        *end += walk->split_base;
    }
    return position;
}

/* Makes `die` the innermost scope of the addresses in it. Returns NULL if there are none. */
static const Scope *claim(Walk *walk, Dwarf_Die *die, const Scope *caller)
{
    Scope *scope = NULL;
    Dwarf_Addr base = 0;
    Dwarf_Addr start;
    Dwarf_Addr end;
    uint64_t entry = 0;
    for (ptrdiff_t at = 0; (at = next_range(walk, die, at, &base, &start, &end)) > 0;) {
        if (start < walk->unit->code_start)
            continue;
        /* The first range is the one that is entered; a cold part may lie lower. */
        entry = entry ? entry : start;
        RkLookup *lookup;
        for (RkLookup *last = rk_resolution_range(walk->unit->resolution, start, end, &lookup);
             lookup < last; lookup++) {
            if (caller && g_hash_table_lookup(walk->innermost, lookup) != caller)
                continue;
            if (!scope) {
                scope = g_new(Scope, 1);
                *scope = (Scope){.die = *die, .caller = caller, .address = caller ? 0 : entry};
                g_ptr_array_add(walk->scopes, scope);
            }
            g_hash_table_insert(walk->innermost, lookup, scope);
        }
    }
    const RkSymbol *symbol =
        entry && !caller ? rk_symbol_table_find(walk->unit->symbols, entry, 0) : NULL;
    if (symbol && symbol->address == entry)
        rk_unit_offer_symbol(walk->names, die, symbol->name, symbol->is_exported);
    return scope;
}

/* `scope` is NULL outside functions and in functions that hold none of the addresses. Those are
 * searched all the same, since lambdas and local classes are defined inside them. */
static void visit_children(Walk *walk, Dwarf_Die *parent, const Scope *scope, unsigned depth)
{
    Dwarf_Die die;
    if (depth > MAX_NESTING || dwarf_child(parent, &die) != 0)
        return;
    do {
        const Scope *inlined;
        switch (dwarf_tag(&die)) {
        case DW_TAG_subprogram:
            if (!dwarf_hasattr(&die, DW_AT_declaration))
                visit_children(walk, &die, claim(walk, &die, NULL), depth + 1);
            break;
        case DW_TAG_inlined_subroutine:
            inlined = scope ? claim(walk, &die, scope) : NULL;
            if (inlined)
                visit_children(walk, &die, inlined, depth + 1);
            break;
        case DW_TAG_lexical_block:
        case DW_TAG_try_block:
        case DW_TAG_catch_block:
        case DW_TAG_namespace:
        case DW_TAG_module:
        case DW_TAG_class_type:
        case DW_TAG_structure_type:
        case DW_TAG_union_type:
        case DW_TAG_enumeration_type:
            visit_children(walk, &die, scope, depth + 1);
            break;
        default:
            break;
        }
    } while (dwarf_siblingof(&die, &die) == 0);
}

/* Adds the frames of `scope` and its callers; `scope` itself is executing `file` and `line`. */
static void add_frames(Walk *walk, RkLookup *lookup, const Scope *scope, const char *file,
                       uint32_t line)
{
    Dwarf_Die die = scope->die;
    if (scope->caller) {
        Dwarf_Attribute attribute;
        Dwarf_Word call_line = 0;
        dwarf_formudata(dwarf_attr(&die, DW_AT_call_line, &attribute), &call_line);
        add_frames(walk, lookup, scope->caller,
                   rk_unit_file(walk->names, dwarf_attr(&die, DW_AT_call_file, &attribute)),
                   (uint32_t)call_line);
    }
    RkSourceFrame frame = rk_unit_describe(walk->names, &die);
    frame.function_address = scope->address;
    /* A row with line 0 merely inherits whatever file came before it. */
    frame.file = line || !frame.function_file ? file : frame.function_file;
    frame.line = line;
    /* -g1 and -gline-tables-only do not say where a function is defined. */
    if (!frame.function_file)
        frame.function_file = frame.file;
    rk_resolution_add_frame(walk->unit->resolution, lookup, frame);
}

static void answer(Walk *walk, RkLookup *lookup)
{
    Dwarf_Line *row = dwarf_getsrc_die(&walk->unit->lines, lookup->address);
    int line = 0;
    const char *file = NULL;
    if (row && dwarf_lineno(row, &line) == 0)
        file = rk_unit_path(walk->names, dwarf_linesrc(row, NULL, NULL));
    const Scope *scope = g_hash_table_lookup(walk->innermost, lookup);
    if (scope)
        add_frames(walk, lookup, scope, file, (uint32_t)line);
    else if (file)
        rk_resolution_add_frame(walk->unit->resolution, lookup,
                                (RkSourceFrame){.file = file, .line = (uint32_t)line});
}

void rk_unit_resolve(RkUnit *unit, const GPtrArray *lookups)
{
    g_autoptr(RkUnitNames) names =
        rk_unit_names_new(unit->resolution, &unit->lines, &unit->functions);
    g_autoptr(GPtrArray) scopes = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) innermost = g_hash_table_new(NULL, NULL);
    Walk walk = {.unit = unit, .names = names, .scopes = scopes, .innermost = innermost};
    if (unit->functions.cu != unit->lines.cu)
        dwarf_lowpc(&unit->lines, &walk.split_base);
    rk_unit_read_checksums(unit, names);
    visit_children(&walk, &unit->functions, NULL, 0);
    for (guint i = 0; i < lookups->len; i++) {
        RkLookup *lookup = g_ptr_array_index(lookups, i);
        if (!lookup->frame_count)
            answer(&walk, lookup);
    }
}
