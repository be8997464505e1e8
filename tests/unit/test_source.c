#include "testing.h"

#include "profile/source.h"

#include <sys/mman.h>
#include <unistd.h>
#include <xxhash.h>

TEST(each_readable_file_is_hashed_once_by_trimmed_line)
{
    static const char text[] = "int a;\r\n\n\t  int a;  \nlast";
    int fd = memfd_create("source", 0);
    assert_int_equal(write(fd, text, strlen(text)), strlen(text));
    g_autofree char *stack = g_strdup_printf(
        "f||/proc/self/fd/%d|1;g||/proc/self/fd/%d|3;h||/dev/zero|1;i||/missing.c|1", fd, fd);
    g_autoptr(RkProfile) profile = test_profile();
    test_add_stack(profile, stack, 0, 1);
    rk_profile_hash_sources(profile);
    close(fd);

    uint16_t declaration = (uint16_t)XXH3_64bits("int a;", 6);
    uint16_t expected[] = {declaration, (uint16_t)XXH3_64bits("", 0), declaration,
                           (uint16_t)XXH3_64bits("last", 4)};
    assert_int_equal(profile->sources->len, 1);
    assert_int_equal(g_array_index(profile->sources, RkSource, 0).line_count, 4);
    assert_memory_equal(profile->line_hashes->data, expected, sizeof expected);
}

TEST(a_relative_path_is_looked_for_above_its_module)
{
    g_autofree char *tests = g_path_get_dirname(__FILE__);
    g_autofree char *stack = g_strdup_printf("f|%s/build/program|unit/test_source.c|1", tests);
    g_autoptr(RkProfile) profile = test_profile();
    test_add_stack(profile, stack, 0, 1);
    rk_profile_hash_sources(profile);
    assert_int_equal(profile->sources->len, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_readable_file_is_hashed_once_by_trimmed_line),
        cmocka_unit_test(a_relative_path_is_looked_for_above_its_module),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
