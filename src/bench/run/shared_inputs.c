#include "bench/run/shared_inputs.h"

#include "analysis/align.h"
#include "base/fd.h"
#include "base/units.h"
#include "bench/workspace/files.h"

#include <stdio.h>

typedef struct {
    const RkSite *sites;
    const RkSuite *suite;
    const RkBenchmark *benchmark;
    bool runs_built_program; /* Otherwise a file may be the script that is under test. */
    GPtrArray *notes;
} Supplier;

typedef enum {
    ABSENT,
    SOURCE,
    BUILT,
} Origin;

static Origin origin_of(const RkSite *site, const char *path)
{
    struct stat status;
    if (lstat(path, &status) != 0)
        return ABSENT;
    return rk_timespec_ns(status.st_mtim) >= site->build_start_ns ? BUILT : SOURCE;
}

static bool differ(const char *first_path, const char *second_path)
{
    if (!g_file_test(first_path, G_FILE_TEST_IS_REGULAR) ||
        !g_file_test(second_path, G_FILE_TEST_IS_REGULAR))
        return false;
    g_autoptr(GMappedFile) first = g_mapped_file_new(first_path, FALSE, NULL);
    g_autoptr(GMappedFile) second = g_mapped_file_new(second_path, FALSE, NULL);
    g_autoptr(GBytes) first_bytes = first ? g_mapped_file_get_bytes(first) : NULL;
    g_autoptr(GBytes) second_bytes = second ? g_mapped_file_get_bytes(second) : NULL;
    return first && second && !g_bytes_equal(first_bytes, second_bytes);
}

static bool share(const Supplier *supplier, const char *word, const char *old, const char *new,
                  GError **error)
{
    if (!supplier->runs_built_program || rk_is_build_product(new)) {
        rk_add_note(supplier->notes, "%s differs between the two sides", word);
        return true;
    }
    rk_add_note(supplier->notes, "%s has changed; both sides were given the new one", word);
    remove(old);
    bool is_copied = rk_copy_file(new, old, error);
    /* Newer than the build, in case it is also a source file, whose lines have now moved. */
    utimensat(AT_FDCWD, old, NULL, AT_SYMLINK_NOFOLLOW);
    return is_copied;
}

static bool supply(const Supplier *supplier, const char *word, GError **error)
{
    g_autofree char *original =
        rk_site_path(&(RkSite){0}, supplier->suite, supplier->benchmark, word);
    g_autofree char *old = rk_site_text(&supplier->sites[RK_OLD], original);
    g_autofree char *new = rk_site_text(&supplier->sites[RK_NEW], original);
    Origin of_old = origin_of(&supplier->sites[RK_OLD], old);
    Origin of_new = origin_of(&supplier->sites[RK_NEW], new);
    if (of_old == SOURCE && of_new == SOURCE && differ(old, new))
        return share(supplier, word, old, new, error);
    /* What only one build makes must not come from a build of the user's. */
    if (of_old != ABSENT || (of_new == BUILT && !g_file_test(new, G_FILE_TEST_IS_DIR)))
        return true;
    if (!rk_copy_sources(of_new == ABSENT ? original : new, old, error) ||
        (of_new == ABSENT && !rk_copy_sources(original, new, error)))
        return false;
    if (rk_path_exists(old))
        rk_add_note(supplier->notes, "both sides were given the working tree's %s",
                    g_str_equal(word, ".") ? "folder" : word);
    return true;
}

bool rk_supply_files(const RkSite sites[2], const RkSuite *suite, const RkBenchmark *benchmark,
                     GPtrArray *notes, GError **error)
{
    const char *command = benchmark->command ? benchmark->command : "";
    Supplier supplier = {sites, suite, benchmark, .notes = notes};
    g_auto(GStrv) words = NULL;
    if (g_shell_parse_argv(command, NULL, &words, NULL)) {
        g_autofree char *program = rk_site_path(&sites[RK_NEW], suite, benchmark, words[0]);
        supplier.runs_built_program =
            g_str_has_prefix(program, sites[RK_NEW].checkout) && rk_is_build_product(program);
    }
    /* For --input=FILE, <FILE and what stands inside `sh -c '...'`. */
    g_auto(GStrv) pieces = g_strsplit_set(command, " \t'\"=<>|;&()", -1);
    const char *const *lists[] = {(const char *[]){".", benchmark->input, NULL},
                                  (const char **)words, (const char **)pieces};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        for (const char *const *word = lists[i]; word && *word; word++)
            if (!supply(&supplier, *word, error))
                return false;
    return true;
}
