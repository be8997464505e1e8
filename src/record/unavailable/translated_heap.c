/* What a build without the translator answers. */
#include "record/heap/translated/engine.h"

static bool prepare(G_GNUC_UNUSED RkHeapRun *run, GError **error)
{
    g_set_error(error, RK_ERROR, RK_ERROR_SYSTEM,
                "this needs the translator, which runs only on x86-64");
    return false;
}

static void clear(G_GNUC_UNUSED RkHeapRun *run)
{
}

const RkHeapEngine rk_heap_translated_engine = {.prepare = prepare, .clear = clear};

bool rk_translated_is_needed(G_GNUC_UNUSED const char *command)
{
    return false;
}
