#include "agents/count/probes/collection.h"

#include "agents/count/cache.h"
#include "agents/count/probes/allocations.h"
#include "agents/count/probes/simulation.h"
#include "agents/count/probes/tallies.h"
#include "agents/count/report.h"

enum {
    RUNNING_ON_VALGRIND = 0x1001,
    DISCARD_TRANSLATIONS = 0x1002,
    MALLOCLIKE_BLOCK = 0x1301,
    FREELIKE_BLOCK = 0x1302,
    CACHEGRIND_START = 0x43470000,
    CACHEGRIND_STOP = 0x43470001,
    CALLGRIND_DUMP_STATS = 0x43540000,
    CALLGRIND_ZERO_STATS = 0x43540001,
    CALLGRIND_TOGGLE_COLLECT = 0x43540002,
    CALLGRIND_DUMP_STATS_AT = 0x43540003,
    CALLGRIND_START = 0x43540004,
    CALLGRIND_STOP = 0x43540005,
};

static bool has_met_mark;
static bool has_met_toggle;
static uint32_t open_regions; /* Once there has been a mark. */
static uint32_t epoch;
/* Harnesses put each benchmark between these two. */
static bool has_zeroed;
static bool has_dumped;

static bool is_on(void)
{
    return has_met_mark ? open_regions : rk_plan.marks != RK_MARKS_OF_CACHEGRIND_FROM_OFF;
}

bool rk_uses_weights(void)
{
    return has_met_mark || has_met_toggle || !is_on();
}

bool rk_uses_probes(void)
{
    return rk_uses_weights() || rk_plan_needs_tallies(&rk_plan);
}

/* Cachegrind leaves the caches as they are meanwhile. Otherwise a region finds them warm. */
static bool is_simulating(void)
{
    return rk_plan.marks == RK_MARKS_ALL || is_on();
}

bool rk_simulates_caches(void)
{
    return rk_plan.simulates_caches && is_simulating();
}

bool rk_simulates_branches(void)
{
    return rk_plan.simulates_branches && is_simulating();
}

static void weigh(RkThread *thread)
{
    rk_task(thread)->weight = is_on() && !thread->probes.is_toggled_off;
}

void rk_collection_admit(RkThread *thread, const RkThread *parent)
{
    thread->probes.is_toggled_off =
        parent ? parent->probes.is_toggled_off : has_met_toggle && !rk_plan.toggles_from_on;
    rk_task(thread)->epoch = epoch;
    weigh(thread);
}

void rk_collection_catch_up(RkThread *thread)
{
    uint32_t now = __atomic_load_n(&epoch, __ATOMIC_RELAXED);
    if (RK_LIKELY(rk_task(thread)->epoch == now))
        return;
    rk_settle_simulations(thread);
    memset(rk_counters(thread), 0, __atomic_load_n(&thread->counter_bytes, __ATOMIC_ACQUIRE));
    rk_tallies_discard(thread);
    __atomic_store_n(&rk_task(thread)->epoch, now, __ATOMIC_RELEASE);
}

void rk_count_weighed(RkThread *thread, uint32_t counter, int64_t runs, uint64_t weight)
{
    uint64_t *count = rk_plan.subject != RK_SUBJECT_INSTRUCTIONS ? &rk_task(thread)->instructions
                      : rk_plan.counts_by_stack
                          ? &rk_tally(thread, thread->probes.first_tag, counter)->count
                          : &rk_counters(thread)[counter];
    *count += (uint64_t)runs * weight;
}

void rk_help_count(RkThread *thread, RkHelperCall *call)
{
    rk_count(thread, (uint32_t)call->arguments[0], 1);
}

typedef enum {
    OPEN,
    CLOSE,
    SWITCH_ON,
    SWITCH_OFF,
    TOGGLE,
    FORGET,
} Change;

static void change(RkThread *thread, Change wanted)
{
    rk_lock();
    bool used_weights = rk_uses_weights();
    bool was_simulating = is_simulating();
    bool is_first = wanted == TOGGLE ? !has_met_toggle && !rk_plan.toggles_from_on : !has_met_mark;
    bool forgets = wanted == FORGET || (is_first && rk_plan.marks == RK_MARKS_ALL &&
                                        wanted != CLOSE && wanted != SWITCH_OFF);
    if (wanted == TOGGLE) {
        for (RkThread *other = rk_threads; is_first && other; other = other->next)
            other->probes.is_toggled_off = true;
        has_met_toggle = true;
        thread->probes.is_toggled_off ^= true;
    } else if (wanted != FORGET) {
        has_met_mark = true;
        open_regions = wanted == OPEN    ? open_regions + 1
                       : wanted == CLOSE ? open_regions - (open_regions > 0)
                                         : wanted == SWITCH_ON;
    }
    __atomic_store_n(&epoch, epoch + forgets, __ATOMIC_RELAXED);
    /* This also makes every thread pass the dispatcher, and catch up. */
    if (forgets || !used_weights ||
        (was_simulating != is_simulating() && rk_plan_needs_tallies(&rk_plan)))
        rk_cache_empty();
    for (RkThread *other = rk_threads; other; other = other->next)
        if (other->record && !__atomic_load_n(&other->is_free, __ATOMIC_RELAXED))
            weigh(other);
    rk_session->has_regions = true;
    rk_unlock();
}

void rk_obey_region_mark(RkThread *thread, bool is_start)
{
    if (rk_plan.marks == RK_MARKS_ALL)
        change(thread, is_start ? OPEN : CLOSE);
}

void rk_answer_client_request(RkThread *thread)
{
    uint64_t words[3];
    if (!rk_copy_from_program(words, thread->registers[RK_RAX], sizeof words))
        return;
    bool obeys_all = rk_plan.marks == RK_MARKS_ALL;
    uint64_t code = words[0];
    if (code == RUNNING_ON_VALGRIND && rk_plan.poses_as_valgrind) {
        thread->registers[RK_RDX] = 1;
    } else if (code == MALLOCLIKE_BLOCK || code == FREELIKE_BLOCK) {
        rk_note_own_block(thread, code == FREELIKE_BLOCK, words[1],
                          code == FREELIKE_BLOCK ? 0 : words[2]);
    } else if (code == DISCARD_TRANSLATIONS) {
        rk_lock();
        rk_cache_discard_range(words[1], words[1] + words[2]);
        rk_unlock();
    } else if ((code == CACHEGRIND_START && rk_plan.marks) ||
               (code == CALLGRIND_START && obeys_all)) {
        change(thread, SWITCH_ON);
    } else if ((code == CACHEGRIND_STOP && rk_plan.marks) ||
               (code == CALLGRIND_STOP && obeys_all)) {
        change(thread, SWITCH_OFF);
    } else if (code == CALLGRIND_TOGGLE_COLLECT && obeys_all) {
        change(thread, TOGGLE);
    } else if (code == CALLGRIND_ZERO_STATS && obeys_all) {
        change(thread, has_dumped ? SWITCH_ON : FORGET);
        has_zeroed = true;
    } else if ((code == CALLGRIND_DUMP_STATS || code == CALLGRIND_DUMP_STATS_AT) && has_zeroed) {
        change(thread, SWITCH_OFF);
        has_dumped = true;
    }
}
