#include "testing.h"

#include "base/units.h"

static void assert_text(char *text, const char *expected)
{
    assert_string_equal(text, expected);
    g_free(text);
}

TEST(every_unit_of_time_is_printed_at_a_fitting_size)
{
    assert_text(rk_format_quantity(1500, 0, RK_UNIT_NANOSECONDS), "1.50 us");
    assert_text(rk_format_quantity(8980000, 0, RK_UNIT_MICROSECONDS), "8.98 s");
    assert_text(rk_format_quantity(-12, 0, RK_UNIT_MILLISECONDS), "-12.0 ms");
    assert_text(rk_format_quantity(25, 3, RK_UNIT_SECONDS), "25.0 ms");
    assert_text(rk_format_quantity(222339, 2, RK_UNIT_SECONDS), "2223 s");
    assert_text(rk_format_quantity(1500, 0, "ticks"), "1,500");
}

TEST(decimals_move_into_the_unit)
{
    assert_text(rk_whole_unit(RK_UNIT_BYTES, 0), "bytes");
    assert_text(rk_whole_unit(RK_UNIT_SECONDS, 6), "microseconds");
    assert_text(rk_whole_unit(RK_UNIT_SECONDS, 2), "1e-2 seconds");
    assert_text(rk_whole_unit(RK_UNIT_NANOSECONDS, 3), "1e-3 nanoseconds");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_unit_of_time_is_printed_at_a_fitting_size),
        cmocka_unit_test(decimals_move_into_the_unit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
