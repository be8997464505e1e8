#include "targets.h"

#include <stdlib.h>
#include <unistd.h>

static const struct {
    const char *name;
    Target *run;
} targets[] = {
    {"reckon", fuzz_reckon_body}, {"massif", fuzz_profile},    {"cachegrind", fuzz_profile},
    {"callgrind", fuzz_profile},  {"vtune", fuzz_profile},     {"perf-script", fuzz_profile},
    {"folded", fuzz_profile},     {"pprof", fuzz_profile},     {"tcwg", fuzz_table},
    {"suite", fuzz_suite},        {"result", fuzz_result},     {"perf-map", fuzz_perf_map},
    {"symbols", fuzz_symbols},    {"unwinder", fuzz_unwinder},
};

Target *find_target(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(targets); i++)
        if (g_strcmp0(name, targets[i].name) == 0)
            return targets[i].run;
    g_printerr("there is no such target; each has a folder in tests/fuzz/cases\n");
    exit(EXIT_FAILURE);
}

static char *scratch;
static char *scratch_file;

static void remove_scratch(void)
{
    unlink(scratch_file);
    rmdir(scratch);
}

const char *put_in_scratch(const char *name, GBytes *bytes)
{
    if (!scratch) {
        scratch = g_dir_make_tmp("reckon-fuzz-XXXXXX", NULL);
        atexit(remove_scratch);
    } else {
        unlink(scratch_file);
    }
    g_free(scratch_file);
    scratch_file = g_build_filename(scratch, name, NULL);
    g_assert_true(g_file_set_contents_full(scratch_file, g_bytes_get_data(bytes, NULL),
                                           (gssize)g_bytes_get_size(bytes),
                                           G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    return scratch;
}

FILE *nowhere(void)
{
    static FILE *out;
    return out = out ? out : fopen("/dev/null", "we");
}
