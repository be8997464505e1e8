/* Attaches to a process by name, and prints the functions that are seen most often.
 *
 *     cc frequency.c $(pkg-config --cflags --libs reckon) -o frequency
 *     ./frequency NAME MILLISECONDS
 */
#include <reckon/reckon.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MOST_ROWS = 100
};

static void print_ranking(const char *kind, struct reckon_table *table, bool is_inclusive)
{
    size_t count = reckon_table_size(table) < MOST_ROWS ? reckon_table_size(table) : MOST_ROWS;
    printf("top %zu %s symbol names:\nNo. Overhead Samples SymbolName\n", count, kind);
    for (size_t i = 0; i < count; i++) {
        const struct reckon_row *row = reckon_table_row(table, i);
        double samples = is_inclusive ? row->total : row->self;
        printf("%3zu %8.2f %7.0f %s\n", i + 1, samples / reckon_table_whole(table), samples,
               row->function);
    }
    reckon_table_free(table);
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fprintf(stderr, "usage: %s NAME MILLISECONDS\n", argv[0]);
        return EXIT_FAILURE;
    }
    struct reckon_frequency *frequency = reckon_frequency_new();
    reckon_frequency_set_level(frequency, 3);

    struct reckon_profiler *profiler = NULL;
    int status = reckon_profiler_for_name(argv[1], NULL, &profiler);
    if (status == 0) {
        reckon_profiler_add_analyzer(profiler, reckon_frequency_analyze, frequency);
        status = reckon_profiler_collect(profiler, strtod(argv[2], NULL) / 1000);
    }
    if (status == 0) {
        print_ranking("inclusive", reckon_frequency_inclusive(frequency), true);
        putchar('\n');
        print_ranking("exclusive", reckon_frequency_exclusive(frequency), false);
    } else {
        fprintf(stderr, "%s\n", reckon_last_error());
    }
    reckon_profiler_free(profiler);
    reckon_frequency_free(frequency);
    return status == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
