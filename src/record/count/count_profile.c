#include "record/count/count_profile.h"

#include "base/units.h"
#include "record/stack_tree.h"

enum {
    INSTRUCTIONS,
    SYSCALLS,
    METRIC_COUNT
};

/* Successive instructions of a block that are at one place. */
typedef struct {
    uint32_t node;
    uint32_t count;
} Part;

typedef struct {
    RkStackTree tree;
    GArray *parts;
    uint32_t *first_parts; /* For each block, and one more. */
    /* The last place. */
    const RkCodeModule *module;
    RkSpan span;
    uint32_t node;
} Places;

/* Where a whole function has one answer, only its start is looked up. */
static uint32_t node_at(Places *places, RkCodeModule *module, uint64_t address)
{
    if (module != places->module || address < places->span.start || address >= places->span.end) {
        places->module = module;
        places->span = rk_module_span(module, address);
        places->node =
            rk_stack_tree_add_frame(&places->tree, 0, &(RkPlace){module, places->span.start});
    }
    return places->node;
}

static void add_parts(Places *places, const RkPlacedBlock *placed)
{
    const RkCountedBlock *block = &placed->block;
    uint64_t address = block->position;
    Part part = {node_at(places, placed->module, address)};
    for (unsigned i = 0; i < block->count; address += rk_length_in_block(block, i++)) {
        /* Generated code has names at most. */
        uint32_t node =
            placed->module->jit_pid ? part.node : node_at(places, placed->module, address);
        if (node != part.node) {
            g_array_append_val(places->parts, part);
            part = (Part){node};
        }
        part.count++;
    }
    g_array_append_val(places->parts, part);
}

static uint32_t add_process(RkProfile *profile, const RkCountedProcess *process)
{
    RkProcess entry = {(uint32_t)process->pid, process->parent ? process->parent->id : 0,
                       rk_profile_add_string(profile, process->name)};
    entry.command = rk_profile_add_string(profile, process->command);
    return rk_profile_add_process(profile, entry);
}

typedef struct {
    int64_t (*sums)[METRIC_COUNT]; /* For each stack; zero between threads. */
    GArray *stacks;                /* Those that have any. */
    int64_t total;
} Sums;

/* Fails on an overflow. */
static bool add_up(Sums *sums, const RkCountRun *run, const Places *places, const uint32_t *stacks,
                   const RkCountedThread *thread)
{
    for (RkCountReader reader = rk_thread_counts(thread); rk_next_count(&reader);) {
        const RkPlacedBlock *placed = rk_table_at(&run->blocks, reader.block);
        int64_t runs = (int64_t)reader.count;
        if (runs * placed->block.count > INT64_MAX - sums->total)
            return false;
        sums->total += runs * placed->block.count;
        for (uint32_t i = places->first_parts[reader.block];
             i < places->first_parts[reader.block + 1]; i++) {
            const Part *part = &g_array_index(places->parts, Part, i);
            int64_t *sum = sums->sums[stacks[part->node]];
            if (!sum[INSTRUCTIONS])
                g_array_append_val(sums->stacks, stacks[part->node]);
            sum[INSTRUCTIONS] += runs * part->count;
            sum[SYSCALLS] += placed->block.is_syscall ? runs : 0;
        }
    }
    return true;
}

static void add_threads(RkProfile *profile, RkCountRun *run, const Places *places,
                        const uint32_t *stacks)
{
    Sums sums = {g_malloc0_n(profile->stacks.count, sizeof *sums.sums),
                 g_array_new(FALSE, FALSE, sizeof(uint32_t))};
    for (guint i = 0; i < run->threads->len; i++) {
        const RkCountedThread *thread = run->threads->pdata[i];
        if (!thread->counts)
            continue;
        uint32_t id = rk_profile_add_thread(
            profile, (RkThread){(uint32_t)thread->tid, thread->process->id,
                                rk_profile_add_string(profile, thread->name)});
        run->is_damaged |= !add_up(&sums, run, places, stacks, thread);
        for (guint j = 0; j < sums.stacks->len; j++) {
            uint32_t stack = g_array_index(sums.stacks, uint32_t, j);
            rk_profile_add_cost(profile, (RkRow){stack, id}, sums.sums[stack]);
            memset(sums.sums[stack], 0, sizeof *sums.sums);
        }
        g_array_set_size(sums.stacks, 0);
    }
    g_free(sums.sums);
    g_array_unref(sums.stacks);
}

RkProfile *rk_count_profile(RkCountRun *run)
{
    RkProfile *profile = rk_profile_new();
    rk_profile_add_metric(profile, "Ir", RK_UNIT_COUNT, 0, 0);
    rk_profile_add_metric(profile, "syscalls", RK_UNIT_COUNT, 0, 0);
    for (guint i = 0; i < run->processes->len; i++) {
        RkCountedProcess *process = run->processes->pdata[i];
        process->id = process->thread_count ? add_process(profile, process) : 0;
    }
    rk_modules_finish_loading(run->modules);
    Places places = {.parts = g_array_new(FALSE, FALSE, sizeof(Part)),
                     .first_parts = g_new0(uint32_t, (size_t)run->blocks.count + 1)};
    rk_stack_tree_init(&places.tree);
    places.tree.joins_lines = true;
    for (uint32_t block = 0; block < run->blocks.count; block++) {
        add_parts(&places, rk_table_at(&run->blocks, block));
        places.first_parts[block + 1] = places.parts->len;
    }
    RkCountProblem *problems = (RkCountProblem *)run->problems->data;
    for (guint i = 0; i < run->problems->len; i++)
        if (problems[i].place.module)
            problems[i].stack =
                node_at(&places, problems[i].place.module, problems[i].place.address);
    g_autofree uint32_t *stacks = rk_stack_tree_symbolise(&places.tree, run->modules, profile);
    for (guint i = 0; i < run->problems->len; i++)
        problems[i].stack = stacks[problems[i].stack];
    add_threads(profile, run, &places, stacks);
    rk_stack_tree_clear(&places.tree);
    g_array_unref(places.parts);
    g_free(places.first_parts);
    return profile;
}
