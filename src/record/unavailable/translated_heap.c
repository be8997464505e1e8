/* What a build without the translator answers. */
#include "record/heap/translated/engine.h"

static bool prepare(RkHeapRun *run, GError **error)
{
    const RkHeapOptions *options = run->options;
    const char *cause = "--translate";
    const char *instead = "for a program whose allocator is not seen, use --pages or --resident";
    if (options->translator.poses_as_valgrind) {
        cause = "--tool=massif";
        instead = "use `reckon heap`, and then `reckon convert --to massif`";
    } else if (options->clock == RK_CLOCK_INSTRUCTIONS) {
        cause = "--time-unit i";
        instead = "--time-unit B is also the same in every run";
    } else if (options->translator.measures_stack_size) {
        cause = "--stack-size";
        instead = "--resident includes the stacks";
    }
    g_set_error(error, RK_ERROR, RK_ERROR_SYSTEM,
                "%s needs the translator, which runs only on x86-64; %s", cause, instead);
    return false;
}

static void clear(G_GNUC_UNUSED RkHeapRun *run)
{
}

const RkHeapEngine rk_heap_translated_engine = {.prepare = prepare, .clear = clear};
