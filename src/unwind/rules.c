#include "unwind/rules.h"

#include "base/intern.h"
#include "base/sorted.h"

typedef struct {
    uint64_t address;
    RkRule rule;
    uint32_t row; /* In `rows`, if the rule needs one. */
} Cached;

struct RkRules {
    uint64_t entry_point;
    GArray *sections;   /* RkCfi */
    GPtrArray *indexes; /* The indexes that we built, for sections that had none. */
    RkTable cache;      /* Cached */
    GArray *rows;       /* RkCfiRow */
    GHashTable *stack_depths;
    GHashTable *go_switches; /* RkGoSwitch, by the start of its function. */
};

RkRules *rk_rules_new(uint64_t entry_point)
{
    RkRules *rules = g_new(RkRules, 1);
    rules->entry_point = entry_point;
    rules->sections = g_array_new(FALSE, FALSE, sizeof(RkCfi));
    rules->indexes = g_ptr_array_new_with_free_func(g_free);
    rules->rows = g_array_new(FALSE, FALSE, sizeof(RkCfiRow));
    rules->stack_depths = g_hash_table_new(NULL, NULL);
    rules->go_switches = g_hash_table_new(NULL, NULL);
    rk_table_init(&rules->cache, sizeof(Cached), sizeof(uint64_t));
    return rules;
}

void rk_rules_free(RkRules *rules)
{
    g_array_unref(rules->sections);
    g_ptr_array_unref(rules->indexes);
    g_array_unref(rules->rows);
    g_hash_table_unref(rules->stack_depths);
    g_hash_table_unref(rules->go_switches);
    rk_table_clear(&rules->cache);
    g_free(rules);
}

static int compare_starts(const void *a, const void *b)
{
    return RK_COMPARE(((const RkCfiIndexEntry *)a)->start, ((const RkCfiIndexEntry *)b)->start);
}

/* Tracks the code sections of one object file that the linker has removed. */
typedef struct {
    const uint8_t *object; /* Identifies the object file, by its CIE. */
    uint64_t main_end;     /* The end so far of the section that last had a second function. */
    uint64_t other_end;    /* The same for one more section. */
} Removed;

static bool follows_after_padding(uint64_t start, uint64_t end)
{
    static const uint64_t largest_alignment = 64;
    return end && start - end < MIN(start & -start, largest_alignment);
}

/* Linkers leave the entries of removed functions in .debug_frame, at address 0. gold adds each
 * one's offset in its section, so that they follow one another from there into live code. */
static bool is_removed(Removed *removed, const RkFde *fde)
{
    if (removed->object != fde->initial_instructions.at)
        *removed = (Removed){.object = fde->initial_instructions.at};
    if (!fde->start) {
        if (removed->main_end)
            removed->other_end = fde->end;
        else
            removed->main_end = fde->end;
        return true;
    }
    if (follows_after_padding(fde->start, removed->other_end))
        removed->other_end = removed->main_end;
    else if (!follows_after_padding(fde->start, removed->main_end))
        return false;
    removed->main_end = fde->end;
    return true;
}

static void build_index(RkRules *rules, RkCfi *section)
{
    GArray *index = g_array_new(FALSE, FALSE, sizeof(RkCfiIndexEntry));
    Removed removed = {0};
    RkFde fde;
    for (size_t offset = 0, next; rk_cfi_next(section, &offset, &next, &fde); offset = next) {
        int64_t start = (int64_t)(fde.start - section->address);
        RkCfiIndexEntry entry = {.start = (int32_t)start, .entry = (int32_t)offset};
        if (!is_removed(&removed, &fde) && fde.start < fde.end && start == entry.start)
            g_array_append_val(index, entry);
    }
    g_array_sort(index, compare_starts);
    section->index_base = section->address;
    section->index_count = index->len;
    void *entries = g_array_free(index, FALSE);
    section->index = entries;
    g_ptr_array_add(rules->indexes, entries);
}

void rk_rules_add_section(RkRules *rules, RkCfi section)
{
    if (!section.index_count)
        build_index(rules, &section);
    g_array_append_val(rules->sections, section);
}

void rk_rules_add_go_switch(RkRules *rules, uint64_t address, RkGoSwitch how)
{
    g_hash_table_insert(rules->go_switches, GSIZE_TO_POINTER(address), GUINT_TO_POINTER(how));
}

const RkCfi *rk_rules_indexed_section(const RkRules *rules, size_t number)
{
    for (guint i = 0; i < rules->sections->len; i++) {
        const RkCfi *section = &g_array_index(rules->sections, RkCfi, i);
        if (!section->index_count || !g_ptr_array_find(rules->indexes, section->index, NULL))
            continue;
        if (!number)
            return section;
        number--;
    }
    return NULL;
}

static bool find_entry(const RkRules *rules, uint64_t address, RkFde *fde)
{
    for (guint i = 0; i < rules->sections->len; i++)
        if (rk_cfi_find(&g_array_index(rules->sections, RkCfi, i), address, fde))
            return true;
    return false;
}

static bool needs_row(RkRule rule)
{
    return rule.kind == RK_RULE_GENERAL || rule.kind == RK_RULE_SIGNAL;
}

static const Cached *learn(RkRules *rules, const RkCodeMap *map, RkCodeLocation location)
{
    uint64_t address = location.address;
    Cached cached = {.address = address, .rule.kind = RK_RULE_NONE, .row = rules->rows->len};
    RkFde fde;
    RkCfiRow row;
    bool has_row = find_entry(rules, address, &fde) && rk_cfi_row(&fde, address, &row);
    RkRowSource source = rk_arch_row_from_code(map, location, has_row ? &fde : NULL, &row);
    if (has_row || source != RK_ROW_UNCHANGED)
        cached.rule =
            rk_rule_reduce(&row, source == RK_ROW_OF_SIGNAL || (has_row && fde.is_signal_frame));
    else if (rules->entry_point && address - rules->entry_point < RK_ENTRY_CODE_SIZE)
        cached.rule.kind = RK_RULE_OUTERMOST;
    cached.rule.is_from_code = !has_row && source == RK_ROW_FROM_CODE;
    cached.rule.is_function_start = has_row && address == fde.start;
    cached.rule.is_function_end = has_row && address + 1 == fde.end;
    if (has_row && cached.rule.kind == RK_RULE_COMPACT)
        cached.rule.go_switch =
            GPOINTER_TO_UINT(g_hash_table_lookup(rules->go_switches, GSIZE_TO_POINTER(fde.start)));
    if (cached.rule.go_switch == RK_GO_STARTS_STACK)
        cached.rule.kind = RK_RULE_OUTERMOST;
    if (needs_row(cached.rule))
        g_array_append_val(rules->rows, row);
    return rk_table_at(&rules->cache, rk_table_intern(&rules->cache, &cached));
}

RkRule rk_rules_at(RkRules *rules, const RkCodeMap *map, RkCodeLocation location,
                   const RkCfiRow **row)
{
    const Cached *cached = rk_table_find(&rules->cache, &location.address);
    if (!cached)
        cached = learn(rules, map, location);
    if (needs_row(cached->rule))
        *row = &g_array_index(rules->rows, RkCfiRow, cached->row);
    return cached->rule;
}

RkSpan rk_rules_function(const RkRules *rules, uint64_t address)
{
    RkFde fde;
    return find_entry(rules, address, &fde) ? (RkSpan){.start = fde.start, .end = fde.end}
                                            : (RkSpan){0};
}

void rk_rules_list_starts(const RkRules *rules, GArray *starts)
{
    for (guint i = 0; i < rules->sections->len; i++) {
        const RkCfi *section = &g_array_index(rules->sections, RkCfi, i);
        for (size_t j = 0; j < section->index_count; j++) {
            uint64_t start = section->index_base + (uint64_t)(int64_t)section->index[j].start;
            g_array_append_val(starts, start);
        }
    }
}

GHashTable *rk_rules_stack_depths(RkRules *rules)
{
    return rules->stack_depths;
}
