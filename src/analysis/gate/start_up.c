#include "analysis/gate/start_up.h"

#include "profile/conditions.h"
#include "profile/runtime.h"
#include "profile/timeline.h"

/* A few times what the loader, a shell and Python take together. */
static const struct {
    const char *metric;
    double per_variable;
    double per_byte;
} prices[] = {{"Ir", 5000, 100}, {RK_METRIC_PEAK_BYTES, 400, 8}};

static double growth_of(const RkProfile *old, const RkProfile *new, const char *fact)
{
    if (!rk_profile_fact(old, fact) || !rk_profile_fact(new, fact))
        return 0;
    return (double)rk_profile_number_fact(new, fact) - (double)rk_profile_number_fact(old, fact);
}

double rk_start_up_bound(const RkProfile *old, const RkProfile *new, const char *metric)
{
    bool adds_up = !g_str_equal(metric, RK_METRIC_PEAK_BYTES);
    for (size_t i = 0; i < G_N_ELEMENTS(prices); i++)
        if (g_str_equal(metric, prices[i].metric))
            return (adds_up ? MAX(new->processes->len - 1, 1) : 1) *
                   (prices[i].per_variable * growth_of(old, new, RK_FACT_VARIABLES) +
                    prices[i].per_byte * growth_of(old, new, RK_FACT_LAUNCH_BYTES));
    return 0;
}

double rk_start_up_change(const RkDiff *diff, double bound)
{
    g_autoptr(RkRuntimeTest) test = rk_runtime_test_new();
    double change = 0;
    for (guint i = 0; i < diff->rows->len; i++)
        if (!rk_is_own_source(test, diff, rk_diff_row(diff, i)))
            change += (double)rk_diff_change(diff, rk_diff_row(diff, i));
    return CLAMP(change, MIN(bound, 0), MAX(bound, 0));
}

bool rk_is_own_source(RkRuntimeTest *test, const RkDiff *diff, const RkDiffRow *row)
{
    RkSideId side = rk_diff_row_side(row);
    const RkSubject *subject = &row->subjects[side];
    RkFrame frame = {subject->function, subject->file, subject->line};
    return subject->file && !rk_is_runtime_frame(test, rk_diff_profile(diff, side), &frame);
}
