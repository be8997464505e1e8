#include "views/verdict/reason_labels.h"

#include "base/events.h"
#include "base/units.h"

static const double min_named_share = 0.25;

static const struct {
    const char *name;
    const char *words;
} kinds[RK_REASON_KINDS] = {
    [RK_REASON_INSTRUCTIONS] = {.name = "instructions", .words = "instructions"},
    [RK_REASON_ARITHMETIC] = {.name = "arithmetic", .words = "division or chains of dependencies"},
    [RK_REASON_CACHE] = {.name = "cache", .words = "cache misses"},
    [RK_REASON_BRANCH] = {.name = "branch", .words = "mispredicted branches"},
    [RK_REASON_ATOMIC] = {.name = "atomic", .words = "atomic operations or fences"},
    [RK_REASON_KERNEL] = {.name = "kernel", .words = "the kernel's work"},
    [RK_REASON_WAITING] = {.name = "waiting", .words = "waiting"},
    [RK_REASON_PLACEMENT] = {.name = "placement", .words = "placement"},
};

const char *rk_reason_name(RkReasonKind kind)
{
    return kinds[kind].name;
}

static void describe_reason(GString *text, const RkFinding *finding, const RkReason *reason)
{
    const char *words = kinds[reason->kind].words;
    if (reason->kind == RK_REASON_KERNEL && reason->metric)
        words = g_str_equal(reason->metric, rk_events[RK_PAGE_FAULTS].name) ? "page faults"
                                                                            : "system calls";
    if (reason->kind == RK_REASON_INSTRUCTIONS && finding->reasons.has_same_count)
        words = "other kinds of instructions";
    g_string_append(text, words);
    if (!reason->metric)
        return;
    g_autofree char *old = rk_format_average(reason->values[RK_OLD], finding->scale, RK_UNIT_COUNT);
    g_autofree char *new = rk_format_average(reason->values[RK_NEW], finding->scale, RK_UNIT_COUNT);
    g_string_append_printf(text, " (%s to %s%s)", old, new, finding->scale ? " a round" : "");
}

void rk_reasons_describe(GString *text, const RkFinding *finding, bool has_named_count)
{
    const RkReasons *reasons = &finding->reasons;
    unsigned count = MIN(reasons->count, 1);
    while (count < reasons->count && reasons->list[count].share >= min_named_share)
        count++;
    bool is_by_count = count && reasons->list->kind == RK_REASON_INSTRUCTIONS;
    if (count == 1 && is_by_count && has_named_count && !reasons->is_unexplained)
        return;
    /* Without an estimate, a change in CPU time has no reason, and waiting may be the lesser part.
     */
    bool is_partial = reasons->lacks_estimate && count == 1 && reasons->list->share < 0.5;
    const char *lead = is_partial ? ": partly " : ": ";
    for (unsigned i = 0; i < count; i++)
        describe_reason(g_string_append(text, i ? " and " : lead), finding, &reasons->list[i]);
    if (reasons->is_unexplained)
        g_string_append_printf(text, "%s estimated cycles do not explain %s", count ? ", and" : ":",
                               count ? "the rest" : "it");
    else if (count && !is_by_count && reasons->has_same_count)
        g_string_append(text, ", with the same instructions");
}
