#include "analysis/gate/comparable.h"

#include "analysis/align.h"
#include "profile/conditions.h"
#include "profile/timeline.h"

bool rk_are_paired(RkResult *const results[2])
{
    return results[RK_OLD]->pairing &&
           g_strcmp0(results[RK_OLD]->pairing, results[RK_NEW]->pairing) == 0;
}

static bool differ_in(const RkProfile *old, const RkProfile *new, const char *fact)
{
    return g_strcmp0(rk_profile_fact(old, fact), rk_profile_fact(new, fact)) != 0;
}

char *rk_explain_mismatch(RkResult *const results[2], RkMeasure measure, GPtrArray *notes)
{
    const RkProfile *old = rk_series_run(&results[RK_OLD]->series[measure], 0)->profile;
    const RkProfile *new = rk_series_run(&results[RK_NEW]->series[measure], 0)->profile;
    if (!old || !new)
        return NULL;
    if (differ_in(old, new, RK_FACT_PAGES))
        return g_strdup("one side measured mapped pages and the other the heap's blocks");
    if (differ_in(old, new, "recorder"))
        return g_strdup("the two sides were measured by different tools");
    g_autoptr(GPtrArray) differences = g_ptr_array_new_with_free_func(g_free);
    rk_compare_conditions(old, new, differences);
    /* On one machine, another C library is the change's own doing. */
    if (rk_are_paired(results) && !differ_in(old, new, RK_FACT_SCOPE)) {
        g_ptr_array_extend_and_steal(notes, g_steal_pointer(&differences));
        return NULL;
    }
    g_ptr_array_add(differences, NULL);
    return differences->len > 1 ? g_strjoinv("; ", (char **)differences->pdata) : NULL;
}
