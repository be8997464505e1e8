#include "testing.h"

#include "record/cpu/collector.h"

static bool drop_kernel(G_GNUC_UNUSED void *state, RkSample *sample)
{
    return sample->kind != RK_SAMPLE_KERNEL;
}

static bool double_time(G_GNUC_UNUSED void *state, RkSample *sample)
{
    sample->cpu_ns *= 2;
    return true;
}

static void add_time(void *sum, const RkSample *sample)
{
    *(int64_t *)sum += sample->cpu_ns;
}

TEST(every_analyzer_sees_what_the_filters_let_through)
{
    g_autoptr(RkStream) stream = rk_stream_new();
    g_autoptr(RkCollector) collector = rk_collector_new(stream);
    int64_t sum = 0;
    rk_stream_add_analyzer(stream, add_time, &sum);
    rk_stream_add_filter(stream, drop_kernel, NULL);
    rk_stream_add_filter(stream, double_time, NULL);
    for (int i = 0; i < 1000; i++) {
        rk_stream_push(stream, (RkSample){RK_SAMPLE_KERNEL, .cpu_ns = 100});
        rk_stream_push(stream, (RkSample){RK_SAMPLE_LOST, .cpu_ns = 7});
    }
    assert_int_equal(sum, 14000);

    g_autoptr(RkProfile) profile = rk_collector_profile(collector, false);
    assert_true(rk_profile_validate(profile, NULL));
    assert_int_equal(profile->rows.count, 1);
    assert_int_equal(rk_profile_values(profile, 0)[0], 14000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_analyzer_sees_what_the_filters_let_through)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
