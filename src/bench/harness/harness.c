#include "bench/harness/harness.h"

#include "bench/system/processor.h"

#include <string.h>

/* The first that is detected counts. CodSpeed's harnesses are forks of the others, and a program of
 * Criterion or divan may have libtest as well. */
const RkHarness *const rk_harnesses[] = {
    &rk_codspeed_harness,   &rk_google_benchmark_harness,
    &rk_catch2_harness,     &rk_criterion_harness,
    &rk_divan_harness,      &rk_libtest_harness,
    &rk_go_testing_harness, &rk_pytest_harness,
    &rk_regions_harness,    NULL,
};

/* Programs that execute one of their arguments. */
static const char *const wrappers[] = {"chrt",    "env",    "ionice",  "nice",    "numactl",
                                       "setarch", "stdbuf", "taskset", "timeout", "uv",
                                       "poetry",  "pdm",    "hatch",   NULL};

const RkHarness *rk_harness_named(const char *name)
{
    const RkHarness *const *harness = rk_harnesses;
    while (*harness && !g_str_equal((*harness)->name, name))
        harness++;
    return *harness;
}

static char *path_of(const char *word, const char *folder)
{
    char *found = strchr(word, '/') ? NULL : g_find_program_in_path(word);
    return found ? found : g_canonicalize_filename(word, folder);
}

/* Only the translator sees the regions that a program marks. */
static bool is_usable(const RkHarness *harness)
{
    return harness && (harness->prepare || rk_processor_can_count());
}

RkHarnessUse rk_harness_find(char *const *words, const char *folder, const RkHarness *forced)
{
    guint count = g_strv_length((char **)words);
    guint candidates = g_strv_contains(wrappers, basename(words[0])) ? count : 1;
    for (guint i = 0; i < candidates; i++) {
        g_autofree char *path = path_of(words[i], folder);
        for (const RkHarness *const *harness = rk_harnesses; *harness; harness++) {
            guint first = i + 1;
            if ((!forced || *harness == forced) && is_usable(*harness) &&
                (*harness)->detect(path, words + i, &first))
                return (RkHarnessUse){
                    .harness = *harness, .program = g_steal_pointer(&path), .first = first};
        }
    }
    return (RkHarnessUse){.harness = is_usable(forced) ? forced : NULL, .first = count};
}

bool rk_harness_has_bench_flag(char *const *arguments)
{
    return g_strv_contains((const char *const *)arguments, "--bench") &&
           !g_strv_contains((const char *const *)arguments, "--test") &&
           !g_strv_contains((const char *const *)arguments, "--list");
}
