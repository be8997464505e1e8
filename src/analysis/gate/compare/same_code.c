#include "analysis/gate/compare/same_code.h"

typedef enum {
    FOREIGN, /* It has no digest, being the kernel's, or in an installed or stripped file. */
    SAME,
    CHANGED,
} Kind;

static Kind *classify_functions(const RkProfile *profile, const RkResult *own,
                                const RkResult *other)
{
    g_autoptr(GHashTable) of_other = g_hash_table_new(NULL, NULL);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, other->code);
    for (void *digest; g_hash_table_iter_next(&iterator, NULL, &digest);)
        g_hash_table_add(of_other, digest);
    Kind *kinds = g_new0(Kind, profile->functions.count);
    for (uint32_t id = 1; id < profile->functions.count; id++) {
        g_autofree char *key = rk_function_key(profile, rk_profile_function(profile, id));
        const void *digest = g_hash_table_lookup(own->code, key);
        if (digest)
            kinds[id] = g_hash_table_contains(of_other, digest) ? SAME : CHANGED;
    }
    return kinds;
}

static uint32_t function_at(const RkProfile *profile, uint32_t stack)
{
    return rk_profile_frame(profile, rk_profile_called_frame(profile, stack))->function;
}

double rk_same_code_share(RkResult *const results[2], RkSideId side, RkSameCode extent)
{
    const RkProfile *profile = results[side]->series[RK_MEASURE_TIME].detail.profile;
    g_autofree Kind *kinds = classify_functions(profile, results[side], results[!side]);
    g_autofree bool *has_change = g_new0(bool, profile->stacks.count);
    for (uint32_t id = 1; extent == RK_SAME_STACK && id < profile->stacks.count; id++)
        has_change[id] = has_change[rk_profile_stack(profile, id)->parent] ||
                         kinds[function_at(profile, id)] == CHANGED;
    int metric = rk_profile_metric_named(profile, "cpu_ns");
    double total = 0;
    double same = 0;
    for (uint32_t row = 0; metric >= 0 && row < profile->rows.count; row++) {
        uint32_t stack = rk_profile_row(profile, row)->stack;
        const char *name = rk_profile_function_name(profile, function_at(profile, stack));
        /* These samples could be of any code. */
        if (g_str_equal(name, RK_NAME_LOST) || g_str_equal(name, RK_NAME_UNATTRIBUTED))
            continue;
        double cost = (double)rk_profile_values(profile, row)[metric];
        total += cost;
        same += kinds[function_at(profile, stack)] == SAME && !has_change[stack] ? cost : 0;
    }
    return total > 0 ? same / total : 0;
}
