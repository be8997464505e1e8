/* Runs a command under a filter and an analyzer of its own, and reports each second how much CPU
 * time went to each of its modules.
 *
 *     cc custom.c $(pkg-config --cflags --libs reckon) -o custom
 *     ./custom COMMAND [ARGUMENTS...]
 */
#include <reckon/reckon.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_MODULES = 64,
    NAME_SIZE = 256,
};

struct tally {
    char names[MOST_MODULES][NAME_SIZE]; /* A sample's texts last only for the call. */
    int64_t cpu_ns[MOST_MODULES];
    size_t count;
};

/* Gives the C library's time to whatever called it, and drops time that has no module. */
static bool skip_libc(struct reckon_sample *sample, void *data)
{
    (void)data;
    while (sample->depth > 1 && strstr(sample->frames[0]->module, "/libc.so")) {
        sample->frames++;
        sample->depth--;
    }
    return sample->frames[0]->module[0] != '\0';
}

static void count_module(const struct reckon_sample *sample, void *data)
{
    struct tally *tally = data;
    size_t i = 0;
    while (i < tally->count &&
           strncmp(tally->names[i], sample->frames[0]->module, NAME_SIZE - 1) != 0)
        i++;
    if (i == MOST_MODULES)
        return;
    if (i == tally->count)
        snprintf(tally->names[tally->count++], NAME_SIZE, "%s", sample->frames[0]->module);
    tally->cpu_ns[i] += sample->cpu_ns;
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        fprintf(stderr, "usage: %s COMMAND [ARGUMENTS...]\n", argv[0]);
        return EXIT_FAILURE;
    }
    static struct tally tally;
    struct reckon_profiler *profiler = NULL;
    int status = reckon_profiler_for_command(argv + 1, NULL, &profiler);
    if (status == 0) {
        reckon_profiler_add_filter(profiler, skip_libc, NULL);
        reckon_profiler_add_analyzer(profiler, count_module, &tally);
        status = reckon_profiler_start(profiler);
    }
    for (int second = 1; status == 0 && !reckon_profiler_has_ended(profiler, NULL); second++) {
        status = reckon_profiler_collect(profiler, 1);
        for (size_t i = 0; i < tally.count; i++)
            printf("second %d: %6.0f ms in %s\n", second, (double)tally.cpu_ns[i] / 1e6,
                   tally.names[i]);
        memset(&tally, 0, sizeof tally);
    }
    if (status != 0)
        fprintf(stderr, "%s\n", reckon_last_error());
    reckon_profiler_free(profiler);
    return status == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
