#include "profile/conditions.h"

#include <string.h>
#include <unistd.h>

static size_t size_of_words(char *const *words)
{
    size_t size = 0;
    for (; *words; words++)
        size += strlen(*words) + 1;
    return size;
}

void rk_profile_add_launch_size(RkProfile *profile, char *const *argv)
{
    rk_profile_add_fact(profile, RK_FACT_VARIABLES, "%u", g_strv_length(environ));
    rk_profile_add_fact(profile, RK_FACT_LAUNCH_BYTES, "%zu",
                        size_of_words(argv) + size_of_words(environ));
}

static const char *libc_build(const RkProfile *profile)
{
    for (uint32_t id = 1; id < profile->modules.count; id++) {
        const RkModule *module = rk_profile_module(profile, id);
        const char *name = strrchr(rk_profile_string(profile, module->path), '/');
        if (name && g_str_has_prefix(name, "/libc.so") && module->build_id)
            return rk_profile_string(profile, module->build_id);
    }
    return NULL;
}

static const char *scope_of(const RkProfile *profile)
{
    const char *scope = rk_profile_fact(profile, RK_FACT_SCOPE);
    return scope ? scope : "the whole run";
}

static void compare(GPtrArray *notes, const char *what, const char *old, const char *new,
                    const char *advice)
{
    if (g_strcmp0(old, new) != 0)
        g_ptr_array_add(notes,
                        g_strdup_printf("the runs differ in %s (%s, then %s), which changes "
                                        "counts by itself%s",
                                        what, old ? old : "none", new ? new : "none", advice));
}

void rk_compare_conditions(const RkProfile *old, const RkProfile *new, GPtrArray *notes)
{
    const char *old_level = rk_profile_fact(old, RK_FACT_CPU_LEVEL);
    const char *new_level = rk_profile_fact(new, RK_FACT_CPU_LEVEL);
    if (!old_level || !new_level)
        return;
    compare(notes, "CPU level", old_level, new_level, "; record both with the same --cpu");
    if (g_str_equal(old_level, new_level))
        compare(notes, "processor", rk_profile_fact(old, RK_FACT_CPU_MODEL),
                rk_profile_fact(new, RK_FACT_CPU_MODEL), "; record both with --cpu x86-64-v3");
    compare(notes, "GLIBC_TUNABLES", rk_profile_fact(old, RK_FACT_CPU_TUNABLES),
            rk_profile_fact(new, RK_FACT_CPU_TUNABLES), "");
    compare(notes, "what was counted", scope_of(old), scope_of(new), "");
    const char *old_caches = rk_profile_fact(old, RK_FACT_CACHEGRIND_DESCRIPTION);
    const char *new_caches = rk_profile_fact(new, RK_FACT_CACHEGRIND_DESCRIPTION);
    if (old_caches && new_caches && !g_str_equal(old_caches, new_caches))
        g_ptr_array_add(
            notes,
            g_strdup("the runs differ in the simulated caches, which changes misses by itself"));
    if (libc_build(old) && libc_build(new))
        compare(notes, "the build of the C library", libc_build(old), libc_build(new), "");
}
