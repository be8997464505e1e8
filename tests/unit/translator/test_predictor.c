/* The translator's model of a branch predictor. */
#include "agents/translator/tools/branchsim/predictor.h"
#include "testing.h"

static bool mispredicts(RkPredictor *predictor, uint64_t pc, bool is_taken)
{
    uint8_t branch = rk_predictor_branch_of(pc, is_taken);
    uint8_t *counter = rk_predictor_state_for(predictor, &predictor->history, branch);
    *counter = rk_predictor_next_state(*counter, branch);
    return *counter & RK_MISPREDICTED;
}

/* Of a loop's branch, which is taken in all but the last of its iterations. */
static unsigned mispredictions_of_loops(RkPredictor *predictor, unsigned loops, unsigned iterations)
{
    unsigned sum = 0;
    for (unsigned i = 1; i <= loops * iterations; i++)
        sum += mispredicts(predictor, 0x401234, i % iterations != 0);
    return sum;
}

TEST(a_branch_that_is_never_taken_is_expected_from_the_start)
{
    g_autofree RkPredictor *predictor = g_new0(RkPredictor, 1);
    assert_int_equal(mispredictions_of_loops(predictor, 100, 1), 0);
}

/* Seven histories are met once on the way to all ones, whose counter then takes two more. */
TEST(a_long_loop_costs_nine_to_learn_and_one_to_leave)
{
    g_autofree RkPredictor *predictor = g_new0(RkPredictor, 1);
    assert_int_equal(mispredictions_of_loops(predictor, 1, 1000), 7 + 2 + 1);
}

TEST(the_end_of_a_loop_is_learnt_only_within_the_history)
{
    g_autofree RkPredictor *predictor = g_new0(RkPredictor, 1);
    mispredictions_of_loops(predictor, 10, 8);
    assert_int_equal(mispredictions_of_loops(predictor, 100, 8), 0);
    mispredictions_of_loops(predictor, 10, 20);
    assert_int_equal(mispredictions_of_loops(predictor, 100, 20), 100);
}

TEST(random_branches_go_as_with_plain_saturating_counters)
{
    g_autofree RkPredictor *predictor = g_new0(RkPredictor, 1);
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    static int counters[128][128];
    unsigned history = 0;
    for (unsigned i = 0; i < 200000; i++) {
        uint64_t pc = 0x401000 + 37 * (uint64_t)g_rand_int_range(random, 0, 200);
        bool is_taken = g_rand_int_range(random, 0, 10) < (int)(pc % 11);
        int *counter = &counters[history][pc % 128];
        assert_int_equal(mispredicts(predictor, pc, is_taken), (*counter >= 2) != is_taken);
        *counter = is_taken ? MIN(*counter + 1, 3) : MAX(*counter - 1, 0);
        history = (2 * history + is_taken) % 128;
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_branch_that_is_never_taken_is_expected_from_the_start),
        cmocka_unit_test(a_long_loop_costs_nine_to_learn_and_one_to_leave),
        cmocka_unit_test(the_end_of_a_loop_is_learnt_only_within_the_history),
        cmocka_unit_test(random_branches_go_as_with_plain_saturating_counters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
