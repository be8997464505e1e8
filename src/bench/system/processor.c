#include "bench/system/processor.h"

#include "record/count/recorder.h"

#include <sys/utsname.h>
#include <unistd.h>

enum {
    USUAL_PAGE_KIB = 4
};

const char *rk_processor_architecture(void)
{
    struct utsname system = {0};
    uname(&system);
    long page_kib = sysconf(_SC_PAGESIZE) / 1024;
    g_autofree char *name = page_kib == USUAL_PAGE_KIB ? g_strdup(system.machine)
                                                       : g_strdup_printf("%s with %ld KiB pages",
                                                                         system.machine, page_kib);
    return g_intern_string(name);
}

bool rk_processor_can_measure(RkMeasure measure)
{
    return !rk_measures[measure].needs_translator || rk_can_count();
}
