/* Profiles a part of its own work, prints the call tree, and saves it if a file is named.
 *
 *     cc -g self.c $(pkg-config --cflags --libs reckon) -o self
 *     ./self [FILE]
 */
#include <reckon/reckon.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static volatile unsigned long sum;

__attribute__((noinline)) static void add_up(unsigned long count)
{
    for (unsigned long i = 0; i < count; i++)
        sum += i;
}

__attribute__((noinline)) static void large_task(void)
{
    add_up(3000000);
    sum++;
}

__attribute__((noinline)) static void small_task(void)
{
    add_up(1000000);
    sum++;
}

static void check(int status)
{
    if (status != 0) {
        fprintf(stderr, "%s\n", reckon_last_error());
        exit(EXIT_FAILURE);
    }
}

static void print_tree(const struct reckon_profile *profile)
{
    struct reckon_table *table = NULL;
    check(reckon_profile_tree(profile, NULL, &table));
    for (size_t i = 0; i < reckon_table_size(table); i++) {
        const struct reckon_row *row = reckon_table_row(table, i);
        double percent = 100 * row->total / reckon_table_whole(table);
        if (percent >= 1)
            printf("%5.1f%% %*s%s\n", percent, 2 * (int)row->depth, "", row->function);
    }
    reckon_table_free(table);
}

int main(int argc, char **argv)
{
    struct reckon_profiler_options options = {.size = sizeof options, .rate_hz = 999};
    struct reckon_profiler *profiler = NULL;
    check(reckon_profiler_for_self(&options, &profiler));
    struct reckon_call_tree *tree = reckon_call_tree_new();
    reckon_profiler_add_analyzer(profiler, reckon_call_tree_analyze, tree);

    check(reckon_profiler_start(profiler));
    for (clock_t end = clock() + CLOCKS_PER_SEC / 2; clock() < end;) {
        large_task();
        small_task();
    }
    check(reckon_profiler_stop(profiler));

    struct reckon_profile *profile = NULL;
    check(reckon_call_tree_profile(tree, &profile));
    print_tree(profile);
    if (argc > 1)
        check(reckon_profile_save(profile, argv[1], NULL));
    reckon_profile_free(profile);
    reckon_profiler_free(profiler);
    reckon_call_tree_free(tree);
    return EXIT_SUCCESS;
}
