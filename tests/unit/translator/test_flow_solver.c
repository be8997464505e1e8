/* Working out the runs of blocks without a counter, for random walks whose runs are known. */
#include "record/translator/counters/flow_solver.h"
#include "testing.h"

enum {
    MAX_BLOCKS = 200
};

typedef struct {
    RkBlockCounters blocks[MAX_BLOCKS];
    int64_t runs[MAX_BLOCKS];
    uint32_t count;
    uint32_t node; /* Where the thread stands. */
} Walk;

static uint32_t add_block(Walk *walk, uint32_t to)
{
    walk->blocks[walk->count].edge = (RkEdge){.from = walk->node, .to = to};
    return walk->count++;
}

static void run_block(Walk *walk, uint32_t block)
{
    walk->runs[block]++;
    walk->node = walk->blocks[block].edge.to;
}

/* Each node has two ways on, which get their blocks when they are first taken. */
static Walk random_walk(uint32_t seed)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(seed);
    Walk walk = {.count = 1};
    uint32_t exits[MAX_BLOCKS][2] = {0};
    for (int steps = g_rand_int_range(dice, 0, 2000); steps && walk.count + 1 < MAX_BLOCKS;
         steps--) {
        uint32_t *exit = &exits[walk.node][g_rand_boolean(dice)];
        if (!*exit) {
            /* Where some block ends is a node. */
            uint32_t known = walk.blocks[g_rand_int_range(dice, 0, (int)walk.count)].edge.to;
            *exit = add_block(&walk, g_rand_boolean(dice) ? known : walk.count);
        }
        run_block(&walk, *exit);
    }
    return walk;
}

static int64_t largest_error(const Walk *walk, bool was_running)
{
    int64_t solved[MAX_BLOCKS] = {0};
    for (uint32_t block = 1; block < walk->count; block++)
        solved[block] = walk->blocks[block].edge.to == block ? 0 : walk->runs[block];
    rk_flow_solve(walk->blocks, solved, walk->count, was_running);
    int64_t largest = 0;
    for (uint32_t block = 0; block < walk->count; block++) {
        assert_true(solved[block] >= 0);
        largest = MAX(largest, ABS(solved[block] - walk->runs[block]));
    }
    return largest;
}

TEST(a_walk_that_ends_at_node_0_is_exact)
{
    for (uint32_t seed = 0; seed < 1000; seed++) {
        Walk walk = random_walk(seed);
        run_block(&walk, add_block(&walk, 0));
        assert_int_equal(largest_error(&walk, false), 0);
        assert_int_equal(largest_error(&walk, true), 0);
    }
}

TEST(a_walk_that_ends_anywhere_is_off_by_at_most_one_run)
{
    for (uint32_t seed = 0; seed < 1000; seed++) {
        Walk walk = random_walk(seed);
        assert_true(largest_error(&walk, true) <= 1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_walk_that_ends_at_node_0_is_exact),
        cmocka_unit_test(a_walk_that_ends_anywhere_is_off_by_at_most_one_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
