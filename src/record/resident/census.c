#include "record/resident/census.h"

#include "base/child.h"
#include "base/fd.h"
#include "base/units.h"
#include "profile/timeline.h"
#include "record/proc.h"

#include <string.h>

enum {
    /* As fractions of the total: doubt that is let pass, and doubt that is ended at any cost. */
    SLIGHT_DOUBT = 256,
    GRAVE_DOUBT = 16,
    /* Between those, exact readings get this fraction of the time. */
    TIME_FOR_MEASURING = 20,
};

static void space_free(void *data)
{
    RkSpace *space = data;
    if (!--*space->family)
        g_free(space->family);
    g_array_unref(space->tids);
    rk_gauge_clear(&space->gauge);
    rk_charges_clear(&space->charges);
    rk_address_space_clear(&space->code);
    rk_close(&space->memory_fd);
    g_free(space);
}

void rk_census_init(RkCensus *census)
{
    *census = (RkCensus){.profile = rk_profile_new(),
                         .modules = rk_modules_new(),
                         .spaces = g_ptr_array_new_with_free_func(space_free),
                         .programs = g_ptr_array_new(),
                         .holdings = g_array_new(FALSE, FALSE, sizeof(RkHolding))};
    rk_stack_tree_init(&census->tree);
    rk_profile_add_metric(census->profile, RK_METRIC_RESIDENT_BYTES, RK_UNIT_BYTES, 0,
                          RK_METRIC_OWNED);
}

void rk_census_clear(RkCensus *census)
{
    g_ptr_array_unref(census->spaces);
    g_ptr_array_unref(census->programs);
    g_array_unref(census->holdings);
    rk_stack_tree_clear(&census->tree);
    rk_modules_free(census->modules);
    g_clear_pointer(&census->profile, rk_profile_free);
}

static uint32_t add_process(RkProfile *profile, pid_t pid, uint32_t parent)
{
    RkTaskState state = {0};
    rk_proc_state(pid, NULL, &state);
    g_auto(GStrv) words = rk_proc_arguments(pid);
    g_autofree char *command = words ? rk_command_line(words) : NULL;
    RkProcess process = {(uint32_t)pid, parent, rk_profile_add_string(profile, state.name)};
    process.command = rk_profile_add_string(profile, command);
    uint32_t id = rk_profile_add_process(profile, process);
    return rk_profile_add_thread(profile, (RkThread){process.pid, id, process.name});
}

/* Right after an exec, the program is the only file beside its loader. */
static void add_program(RkCensus *census, RkAddressSpace *code)
{
    rk_address_space_load(code, code->pid);
    for (guint i = 0; i < code->regions->len; i++) {
        RkCodeModule *module = g_array_index(code->regions, RkRegion, i).module;
        if (module && *module->path == '/' && !strstr(module->path, "/ld-") &&
            !g_ptr_array_find(census->programs, module, NULL))
            g_ptr_array_add(census->programs, module);
    }
}

RkSpace *rk_census_add(RkCensus *census, pid_t pid, RkSpace *origin, bool is_fork)
{
    RkSpace *space = g_new(RkSpace, 1);
    *space = (RkSpace){.process = add_process(census->profile, pid, origin ? origin->process : 0),
                       .tids = g_array_new(FALSE, FALSE, sizeof(pid_t)),
                       .family = origin && is_fork ? origin->family : g_new0(unsigned, 1),
                       .is_code_stale = true,
                       .memory_fd = -1};
    if (origin && is_fork) {
        rk_space_update(origin, 0);
        rk_space_charge(origin, origin->suspect);
        rk_gauge_share(&origin->gauge);
    }
    ++*space->family;
    rk_gauge_init(&space->gauge, pid, is_fork);
    rk_charges_init(&space->charges);
    rk_address_space_init(&space->code, census->modules, pid);
    if (!is_fork)
        add_program(census, &space->code);
    g_ptr_array_add(census->spaces, space);
    return space;
}

bool rk_census_leave(RkCensus *census, RkSpace *space, pid_t tid)
{
    for (guint i = space->tids->len; i--;)
        if (g_array_index(space->tids, pid_t, i) == tid)
            g_array_remove_index(space->tids, i);
    if (space->tids->len) {
        rk_gauge_set_reader(&space->gauge, g_array_index(space->tids, pid_t, 0));
        return false;
    }
    /* Its part of the pages that it shared passes to the others. */
    if (*space->family > 1 || space->gauge.shared || space->gauge.doubt)
        census->doubt += MAX(space->gauge.bytes + space->gauge.doubt, 0);
    g_ptr_array_remove(census->spaces, space);
    return true;
}

int64_t rk_space_update(RkSpace *space, uint64_t serial)
{
    int64_t growth = rk_gauge_update(&space->gauge, *space->family > 1);
    space->uncharged += growth;
    if (growth)
        space->idle_since_ns = 0;
    if (growth > 0 && space->candidate)
        rk_space_suspect(space, space->candidate, false);
    if (space->uncharged < 0) {
        rk_charges_release(&space->charges, serial, -space->uncharged);
        space->uncharged = 0;
    }
    return growth;
}

void rk_space_suspect(RkSpace *space, uint32_t node, bool is_mapper)
{
    space->suspect = node;
    space->is_suspect_mapper = is_mapper;
    space->candidate = 0;
    space->idle_since_ns = 0;
}

void rk_space_charge(RkSpace *space, uint32_t node)
{
    rk_charges_add(&space->charges, node, space->uncharged);
    space->uncharged = 0;
}

static int64_t sum_up(const RkCensus *census, int64_t *doubt)
{
    int64_t total = 0;
    *doubt = census->doubt;
    for (guint i = 0; i < census->spaces->len; i++) {
        const RkSpace *space = census->spaces->pdata[i];
        total += space->gauge.bytes;
        *doubt += space->gauge.doubt;
    }
    return total;
}

static void measure(RkCensus *census)
{
    int64_t start_ns = rk_now_ns();
    /* Those that are letting go of pages come last. Read first, they would have a part of pages
     * that the others are then found to have in full. */
    for (int pass = 0; pass < 2; pass++) {
        for (guint i = 0; i < census->spaces->len; i++) {
            RkSpace *space = census->spaces->pdata[i];
            if ((space->releases > 0) == pass) {
                rk_space_update(space, 0);
                rk_gauge_measure(&space->gauge);
            }
        }
    }
    if (!census->dying)
        census->doubt = 0;
    int64_t end_ns = rk_now_ns();
    census->next_measure_ns = end_ns + TIME_FOR_MEASURING * (end_ns - start_ns);
}

static void keep_holdings(RkCensus *census)
{
    g_array_set_size(census->holdings, 0);
    for (guint i = 0; i < census->spaces->len; i++) {
        const RkSpace *space = census->spaces->pdata[i];
        RkHolding holding = {space->process, space->suspect, space->uncharged};
        g_array_append_val(census->holdings, holding);
        for (guint k = 0; k < space->charges.list->len; k++) {
            const RkCharge *charge = &g_array_index(space->charges.list, RkCharge, k);
            holding = (RkHolding){space->process, charge->node, charge->bytes};
            g_array_append_val(census->holdings, holding);
        }
    }
}

void rk_census_note_peak(RkCensus *census, const RkSpace *space, bool is_ending)
{
    for (guint i = 0; i < census->spaces->len; i++)
        if (census->spaces->pdata[i] != space)
            rk_space_update(census->spaces->pdata[i], 0);
    int64_t doubt;
    int64_t total = sum_up(census, &doubt);
    if (total + doubt <= census->peak)
        return;
    /* Some kernels' counters lag by a few dozen pages for each processor or thread. */
    bool is_far_ahead = total - census->highest_measured > total / GRAVE_DOUBT;
    bool is_worth_it = is_ending || rk_now_ns() >= census->next_measure_ns;
    if (is_far_ahead || doubt > total / GRAVE_DOUBT ||
        (is_worth_it && doubt > total / SLIGHT_DOUBT)) {
        measure(census);
        total = sum_up(census, &doubt);
        census->highest_measured = MAX(census->highest_measured, total);
    }
    if (total > census->peak) {
        census->peak = total;
        keep_holdings(census);
    }
}

/* A program that needs next to no memory has no stack with a line, and could not be compared by
 * line with a version that needs more. So each `main` gets a frame, which has no cost. */
static void add_main_frames(RkCensus *census)
{
    for (guint i = 0; i < census->programs->len; i++)
        rk_module_rules(census->programs->pdata[i]);
    rk_modules_finish_loading(census->modules);
    for (guint i = 0; i < census->programs->len; i++) {
        RkCodeModule *module = census->programs->pdata[i];
        const RkSymbolTable *table = module->symbols ? rk_symbols_table(module->symbols) : NULL;
        const RkSymbol *symbol;
        for (size_t k = 0; table && (symbol = rk_symbol_table_at(table, k)); k++)
            if (g_str_equal(symbol->name, "main") || g_str_equal(symbol->name, "main.main"))
                rk_stack_tree_add_frame(&census->tree, 0, &(RkPlace){module, symbol->address});
    }
}

RkProfile *rk_census_take_profile(RkCensus *census)
{
    RkProfile *profile = g_steal_pointer(&census->profile);
    add_main_frames(census);
    uint32_t unattributed = rk_stack_tree_add_label(&census->tree, RK_NAME_UNATTRIBUTED);
    g_autofree uint32_t *stacks = rk_stack_tree_symbolise(&census->tree, profile);
    const RkHolding *holdings = (const RkHolding *)census->holdings->data;
    int64_t charged = 0;
    for (guint i = 0; i < census->holdings->len; i++)
        charged += holdings[i].bytes;
    /* Shared memory is charged to each process that touches it. */
    double scale = charged > census->peak ? (double)census->peak / (double)charged : 1;
    int64_t rest = census->peak;
    for (guint i = 0; i < census->holdings->len; i++) {
        int64_t bytes = MIN((int64_t)((double)holdings[i].bytes * scale), rest);
        uint32_t node = holdings[i].node ? holdings[i].node : unattributed;
        if (bytes)
            rk_profile_add_cost(profile, (RkRow){stacks[node], holdings[i].process}, &bytes);
        rest -= bytes;
    }
    if (rest)
        rk_profile_add_cost(profile, (RkRow){stacks[unattributed], holdings[0].process}, &rest);
    return profile;
}
