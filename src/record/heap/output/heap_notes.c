#include "record/heap/output/heap_notes.h"

#include "base/units.h"
#include "profile/conditions.h"
#include "profile/timeline.h"
#include "record/count/recorder.h"
#include "record/heap/collect/engine.h"

#include <inttypes.h>
#include <string.h>
#include <sys/wait.h>

enum {
    MAX_NAMED = 3
};

/* Code, stacks and static data account for this much in ordinary programs. */
static const int64_t usual_private_bytes = 12 << 20;
static const int64_t usual_file_bytes = 64 << 20;

#define TRY_PAGES "`reckon heap --pages` shows who maps memory"
#define INSTEAD_OF_TRANSLATOR                                                               \
    "finding such an allocator takes the translator, which runs only on x86-64. " TRY_PAGES \
    ", and `--resident` who uses it"
#define NOT_NATIVE "it is not an " RK_PROCESSOR_NAME " program that uses glibc"
#define HAS_OWN_MALLOC \
    "it has a malloc of its own linked in, and only what that passes on is counted; "

static const RkHeapProcess *process_at(const RkHeapRun *run, guint index)
{
    return run->processes->pdata[index];
}

static char *format_bytes(int64_t bytes)
{
    return rk_format_quantity(bytes, 0, RK_UNIT_BYTES);
}

static void append_names(GString *text, const char *option, const GPtrArray *names)
{
    for (guint i = 0; i < names->len; i++)
        g_string_append_printf(text, " %s=%s", option, (const char *)names->pdata[i]);
}

static void add_facts(RkProfile *profile, const RkHeapRun *run)
{
    static const char *const units[] = RK_HEAP_CLOCK_NAMES;
    const RkHeapOptions *options = run->options;
    g_autofree char *command = rk_command_line(options->argv);
    rk_profile_add_fact(profile, "recorder", "heap");
    rk_profile_add_fact(profile, "command", "%s", command);
    rk_profile_add_fact(profile, "duration_ns", "%" PRId64, run->duration_ns);
    rk_profile_add_exit_status(profile, run->wait_status);
    rk_profile_add_launch_size(profile, options->argv);
    rk_profile_add_fact(profile, RK_FACT_TIME_UNIT, "%s", units[options->clock]);
    if (options->clock == RK_CLOCK_TIME)
        rk_profile_add_fact(profile, RK_FACT_TIME_SCALE, "6");
    if (options->measures_pages)
        rk_profile_add_fact(profile, RK_FACT_PAGES, "yes");
    g_autoptr(GString) text = g_string_new(NULL);
    if (options->clock != RK_CLOCK_TIME)
        g_string_append_printf(text, " --time-unit=%s", units[options->clock]);
    g_string_append(text, options->translator.measures_stack_size ? " --stack-size" : "");
    g_string_append(text, options->measures_pages ? " --pages" : "");
    append_names(text, "--alloc-fn", options->wrappers);
    append_names(text, "--ignore-fn", options->ignored);
    if (text->len)
        rk_profile_add_fact(profile, RK_FACT_HEAP_OPTIONS, "%s", text->str + 1);
    if (run->engine->fact)
        rk_profile_add_fact(profile, "engine", "%s", run->engine->fact);
    if (!run->engine->measures_resident_size)
        return;
    int64_t resident = 0;
    for (guint i = 0; i < run->processes->len; i++)
        resident = MAX(resident, process_at(run, i)->resident_series.peak);
    if (resident || run->highest_resident)
        rk_profile_add_fact(profile, RK_FACT_RESIDENT, "%" PRId64,
                            resident ? resident : run->highest_resident);
}

static bool explain_unseen_programs(RkProfile *profile, const RkHeapRun *run)
{
    const char *const reasons[RK_PRELOAD_STATUS_COUNT] = {
        [RK_PRELOAD_STATIC] =
            rk_can_count() ? "it is linked statically; if it has symbols, record with --translate, "
                             "or else " TRY_PAGES
                           : "it is linked statically, and " INSTEAD_OF_TRANSLATOR,
        [RK_PRELOAD_FOREIGN] = rk_can_count() ? NOT_NATIVE
                                              : NOT_NATIVE
                                   "; if it is a 64-bit one, " INSTEAD_OF_TRANSLATOR,
        [RK_PRELOAD_PRIVILEGED] = "it is set-user-id or set-group-id; try a copy that is not",
        [RK_PRELOAD_NO_ACCESS] =
            ("it was started as another user or without our /proc; put `reckon "
             "heap` after the command that changes those"),
    };
    bool has_any = false;
    for (RkPreloadStatus preload = RK_PRELOAD_STATIC; preload < RK_PRELOAD_STATUS_COUNT;
         preload++) {
        g_autoptr(GString) names = g_string_new(NULL);
        unsigned count = 0;
        for (const RkUnseenProgram *program = run->unseen;
             program < run->unseen + RK_MAX_UNSEEN_PROGRAMS; program++) {
            if (program->preload != preload || program->starts <= 0)
                continue;
            count++;
            if (count <= MAX_NAMED)
                g_string_append_printf(names, "%s%.*s", names->len ? ", " : "",
                                       (int)sizeof program->name, program->name);
        }
        if (count)
            rk_profile_add_note(profile, RK_ALLOCATOR_NOT_SEEN " in %s%s: %s", names->str,
                                count > MAX_NAMED ? " and more" : "", reasons[preload]);
        has_any |= count > 0;
    }
    return has_any;
}

static bool explain_own_allocators(RkProfile *profile, const RkHeapRun *run)
{
    const char *const reasons[] = {
        [RK_OWN_MALLOC] = rk_can_count() ? HAS_OWN_MALLOC "record with --translate, or " TRY_PAGES
                                         : HAS_OWN_MALLOC INSTEAD_OF_TRANSLATOR,
        [RK_GO_RUNTIME] = "it is written in Go, so only its C code's allocations are counted, and "
                          "not the programs that it starts; " TRY_PAGES,
        [RK_ALLOCATOR_WITHOUT_SYMBOLS] =
            "it has no symbol for a malloc, as when it is stripped or written in Go; " TRY_PAGES,
    };
    bool has_any = false;
    for (guint i = 0; i < run->processes->len; i++) {
        const RkHeapProcess *process = process_at(run, i);
        if (process->own_allocator)
            rk_profile_add_note(profile, RK_ALLOCATOR_NOT_SEEN " in %s: %s", process->name,
                                reasons[process->own_allocator]);
        has_any |= process->own_allocator != RK_NO_OWN_ALLOCATOR;
    }
    return has_any;
}

/* The part of `resident` that neither a fragmented heap of twice the peak nor the `usual` bytes can
 * explain. A forked process also starts with its parent's memory. */
static int64_t excess_of(const RkHeapProcess *process, int64_t resident, int64_t usual)
{
    int64_t inherited = 0;
    for (const RkHeapProcess *fork = process; fork->is_fork; fork = fork->parent)
        inherited = MAX(inherited, fork->parent->resident_series.peak);
    return resident - inherited - usual - 2 * (process->peak.useful + process->peak.overhead);
}

static int64_t private_excess_of(const RkHeapProcess *process)
{
    const RkResidentSeries *resident_series = &process->resident_series;
    /* Each thread touches a page or two, which adds up where pages are large. */
    int64_t for_threads =
        2 * (int64_t)(process->threads->len * (rk_page_size() - RK_MIN_PAGE_SIZE));
    return excess_of(process, resident_series->peak - resident_series->peak_of_files,
                     usual_private_bytes + for_threads);
}

/* Returns whether the program seems to have an allocator that we do not see. */
static bool explain_resident_size(RkProfile *profile, const RkHeapRun *run)
{
    const RkHeapProcess *worst = NULL;
    int64_t largest_excess = 0;
    for (guint i = 0; i < run->processes->len; i++) {
        const RkHeapProcess *process = process_at(run, i);
        int64_t excess = MAX(private_excess_of(process),
                             excess_of(process, process->resident_series.peak, usual_file_bytes));
        if (excess > largest_excess && !process->own_allocator) {
            worst = process;
            largest_excess = excess;
        }
    }
    if (!worst)
        return false;
    g_autofree char *resident = format_bytes(worst->resident_series.peak);
    g_autofree char *files = format_bytes(worst->resident_series.peak_of_files);
    g_autofree char *heap = format_bytes(worst->peak.useful);
    g_autofree char *data = format_bytes(worst->static_bytes);
    bool is_private = private_excess_of(worst) > worst->static_bytes;
    if (is_private)
        rk_profile_add_note(profile,
                            RK_ALLOCATOR_NOT_SEEN
                            " for most of the memory of %s: %s was resident, but the "
                            "heap peaked at %s. The rest may be an arena from mmap, "
                            "or stacks; " TRY_PAGES,
                            worst->name, resident, heap);
    else
        rk_profile_add_note(profile,
                            "%s had %s resident, far more than its heap of %s: mapped files and "
                            "shared memory took %s, and static data up to %s; " TRY_PAGES,
                            worst->name, resident, heap, files, data);
    return is_private;
}

/* The kernel's highest resident size also covers processes that ended between two samples, and
 * programs that were started in a way that the agent did not see. */
static bool explain_unseen_memory(RkProfile *profile, const RkHeapRun *run)
{
    int64_t explained = 0;
    for (guint i = 0; i < run->processes->len; i++) {
        const RkHeapProcess *process = process_at(run, i);
        explained =
            MAX(explained, process->resident_series.peak + process->resident_series.agent_bytes);
        explained = MAX(explained, process->peak.useful + process->peak.overhead);
    }
    if (run->highest_resident / 2 <= explained + usual_private_bytes)
        return false;
    g_autofree char *resident = format_bytes(run->highest_resident);
    rk_profile_add_note(profile,
                        RK_ALLOCATOR_NOT_SEEN
                        ": a process had %s%s resident, far more than any heap that was "
                        "seen; " TRY_PAGES,
                        run->engine->measures_resident_size ? "" : "at least ", resident);
    return true;
}

static void explain_allocators(RkProfile *profile, const RkHeapRun *run)
{
    bool has_unseen = explain_unseen_programs(profile, run);
    if (!run->options->measures_pages) {
        has_unseen |= explain_own_allocators(profile, run);
        /* If calls were missed, that already explains a large resident size. */
        if (!rk_profile_fact(profile, RK_FACT_INCOMPLETE)) {
            has_unseen |= explain_resident_size(profile, run);
            has_unseen = has_unseen || explain_unseen_memory(profile, run);
        }
    }
    if (!has_unseen && !run->processes->len && !run->engine->explains_processes &&
        !run->is_damaged && !run->lost_processes) {
        rk_profile_add_note(profile, RK_ALLOCATOR_NOT_SEEN
                            ": the program did not load reckon's agent, as happens "
                            "with file capabilities and in some sandboxes; " TRY_PAGES);
        has_unseen = true;
    }
    if (has_unseen)
        rk_profile_mark_incomplete(profile, RK_ALLOCATOR_NOT_SEEN);
    else if (!profile->rows.count && !rk_profile_fact(profile, RK_FACT_INCOMPLETE))
        rk_profile_add_note(profile,
                            "no allocation was recorded: the program called neither "
                            "malloc nor new; if it has an allocator of its own, " TRY_PAGES);
}

static void explain_missed_calls(RkProfile *profile, const RkHeapRun *run)
{
    if (run->is_damaged) {
        rk_profile_mark_incomplete(profile, "damaged");
        rk_profile_add_note(profile, "incomplete: the program wrote over reckon's counters, as a "
                                     "stray pointer does; the figures cannot be trusted");
        return; /* That includes those of what was missed. */
    }
    if (run->missed_for_memory || run->lost_processes) {
        rk_profile_mark_incomplete(profile, "out of memory");
        rk_profile_add_note(profile,
                            "incomplete: %" PRIu64 " allocation(s) and %u process(es) are missing, "
                            "because no memory was left to record them, as under `ulimit -v`",
                            run->missed_for_memory, run->lost_processes);
    }
    if (run->missed_in_handlers) {
        rk_profile_mark_incomplete(profile, "signal handlers");
        rk_profile_add_note(profile,
                            "incomplete: at least %" PRIu64
                            " call(s) are missing, because a signal handler "
                            "made them in the middle of another, or jumped out of one",
                            run->missed_in_handlers);
    }
}

static void explain_outcomes(RkProfile *profile, const RkHeapRun *run)
{
    unsigned counts[RK_PROCESS_SURVIVED + 1] = {0};
    const RkHeapProcess *killed = NULL;
    for (guint i = 0; i < run->processes->len; i++) {
        const RkHeapProcess *process = process_at(run, i);
        /* Go's runtime and daemon() exit by ways that the agent does not see. */
        if (process->outcome == RK_PROCESS_KILLED && process->pid == run->pid &&
            WIFEXITED(run->wait_status))
            continue;
        counts[process->outcome]++;
        if (!killed && process->outcome == RK_PROCESS_KILLED)
            killed = process;
    }
    if (WIFSIGNALED(run->wait_status))
        rk_profile_mark_incomplete(profile, "killed");
    g_autofree char *others = g_strdup_printf(" and %u more", counts[RK_PROCESS_KILLED] - 1);
    if (killed)
        rk_profile_add_note(profile,
                            "incomplete run: %s (%d)%s did not reach exit. Everything until then "
                            "is counted%s",
                            killed->name, killed->pid, counts[RK_PROCESS_KILLED] > 1 ? others : "",
                            run->options->measures_pages
                                ? ""
                                : ", and what was still allocated is in leaked_bytes");
    if (counts[RK_PROCESS_SURVIVED] && !run->engine->explains_processes)
        rk_profile_add_note(profile,
                            "%u process(es) outlived the program and were recorded only until it "
                            "ended",
                            counts[RK_PROCESS_SURVIVED]);
}

static void explain_stacks(RkProfile *profile, const RkHeapRun *run)
{
    g_autofree bool *is_cut = g_new0(bool, profile->stacks.count);
    for (uint32_t id = 1; id < profile->stacks.count; id++) {
        uint32_t parent = rk_profile_stack(profile, id)->parent;
        const RkFunction *function =
            rk_profile_function(profile, rk_profile_leaf(profile, id)->function);
        is_cut[id] =
            parent ? is_cut[parent]
                   : g_str_equal(rk_profile_string(profile, function->name), RK_NAME_TRUNCATED);
    }
    int64_t total = 0;
    int64_t truncated = 0;
    for (uint32_t row = 0; row < profile->rows.count; row++) {
        int64_t allocations = rk_profile_values(profile, row)[RK_HEAP_ALLOCATIONS];
        total += allocations;
        if (is_cut[rk_profile_row(profile, row)->stack])
            truncated += allocations;
    }
    if (truncated)
        rk_profile_add_note(profile,
                            "the stacks of %" PRId64 " allocation(s) (%.1f%%) do not reach the "
                            "entry point; they are under " RK_NAME_TRUNCATED,
                            truncated, rk_percent(truncated, total));
    if (run->is_folded)
        rk_profile_add_note(profile, RK_NOTE_OF_FOLDING);
}

static void explain_names(RkProfile *profile, const RkHeapRun *run, const char *option,
                          const GPtrArray *names)
{
    for (guint i = 0; i < names->len; i++)
        if (!g_hash_table_contains(run->matched_names, names->pdata[i]))
            rk_profile_add_note(profile,
                                "%s %s changed nothing: no function of that name allocates, by "
                                "itself or through a function named with --alloc-fn",
                                option, (const char *)names->pdata[i]);
}

void rk_heap_notes_add(RkProfile *profile, const RkHeapRun *run)
{
    add_facts(profile, run);
    explain_missed_calls(profile, run);
    explain_allocators(profile, run);
    explain_outcomes(profile, run);
    explain_stacks(profile, run);
    explain_names(profile, run, "--alloc-fn", run->options->wrappers);
    explain_names(profile, run, "--ignore-fn", run->options->ignored);
}
