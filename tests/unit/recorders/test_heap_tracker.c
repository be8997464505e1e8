/* The heap agent's tables, quotas and snapshots, driven by several threads at once. Under
 * `make test-threads`, this is how the thread sanitizer gets to see the agent's code. */
#include "agents/heap/runtime/connection.h"
#include "agents/heap/runtime/shared_table.h"
#include "agents/heap/stacks/modules.h"
#include "agents/heap/tracking/integrity.h"
#include "agents/heap/tracking/runtime_blocks.h"
#include "agents/heap/tracking/tracker.h"
#include "testing.h"

#include <sys/mman.h>
#include <unistd.h>

enum {
    FILE_SIZE = 1 << 28,
    THREADS = 4,
    BLOCKS = 300,
    ROUNDS = 12,
    LARGEST_ROUND = 7,
    TEAMS = 3,
    SIZE = 100,
    HUGE_SIZE = 50 << 20,
};

/* A recorder that is there, and has nothing to say. */

const char *rk_connection_agent_path(void)
{
    return "agent";
}

uint64_t rk_connection_file_size(void)
{
    return FILE_SIZE;
}

bool rk_connection_has_recorder(void)
{
    return true;
}

RkAgentReply rk_connection_request(G_GNUC_UNUSED RkAgentRequest request,
                                   G_GNUC_UNUSED uint32_t subject)
{
    return (RkAgentReply){0};
}

static int open_session(G_GNUC_UNUSED void **state)
{
    int fd = memfd_create("session", 0);
    if (ftruncate(fd, FILE_SIZE) != 0)
        return -1;
    rk_session =
        mmap(NULL, sizeof *rk_session, PROT_READ | PROT_WRITE, MAP_SHARED, fd, RK_SESSION_OFFSET);
    rk_session->allocated_end = RK_SESSION_OFFSET + rk_page_up(sizeof *rk_session);
    return close(fd);
}

/* No block is ever read, so they can lie at the very end of the largest address space. */
static const void *block_of(size_t thread, size_t index)
{
    return (const void *)((UINT64_C(1) << RK_ADDRESS_BITS) - 4096 * (1 + index * THREADS + thread));
}

/* Each depth is a site of its own. */
static __attribute__((noinline)) void allocate(const void *block, size_t size, size_t depth)
{
    if (depth)
        allocate(block, size, depth - 1);
    else
        rk_tracker_add_block(block, size, RK_HOOK_FRAME);
    __asm__ volatile("" ::: "memory");
}

static __attribute__((noinline)) void resize(const void *block, size_t size)
{
    rk_tracker_resize_block(block, rk_tracker_take_block((uintptr_t)block), block, size,
                            RK_HOOK_FRAME);
    __asm__ volatile("" ::: "memory");
}

/* What a thread does to the whole process as it exits, or frees a library. */
static void look_at_everything(G_GNUC_UNUSED void *unused)
{
    rk_integrity_check();
    rk_runtime_blocks_find();
    rk_module_forget(&rk_agent);
}

static pthread_barrier_t barrier;

static void *work(void *argument)
{
    size_t own = (size_t)argument;
    size_t neighbour = (own + 1) % THREADS;
    for (size_t round = 0; round < ROUNDS; round++) {
        for (size_t i = 0; i < BLOCKS; i++) {
            allocate(block_of(own, i), SIZE, (i + round) % 20);
            rk_block_table_peek((uintptr_t)block_of(neighbour, i));
            if (i % 100 == own)
                __atomic_fetch_add(&rk_session->tick, 1, __ATOMIC_RELAXED);
        }
        if (round == LARGEST_ROUND)
            resize(block_of(own, 0), HUGE_SIZE);
        if (round % THREADS == own)
            rk_agent_stack_run(look_at_everything, NULL);
        pthread_barrier_wait(&barrier);
        for (size_t i = 0; i < BLOCKS; i++)
            rk_tracker_free_block(block_of(neighbour, i));
        pthread_barrier_wait(&barrier);
    }
    return NULL;
}

TEST(threads_that_free_each_others_blocks_add_up_exactly)
{
    pthread_barrier_init(&barrier, NULL, THREADS);
    /* Later teams take over the states of earlier ones. */
    for (int team = 0; team < TEAMS; team++) {
        pthread_t threads[THREADS];
        for (size_t i = 0; i < THREADS; i++)
            assert_int_equal(pthread_create(&threads[i], NULL, work, (void *)i), 0);
        for (size_t i = 0; i < THREADS; i++)
            pthread_join(threads[i], NULL);
    }
    rk_integrity_check();
    assert_false(rk_session->is_damaged);
    const RkHeapStats *stats = &rk_agent_state()->stats;
    assert_int_equal(stats->now.useful, 0);
    assert_int_equal(stats->peak.useful, THREADS * ((BLOCKS - 1) * SIZE + HUGE_SIZE));
    assert_int_equal(stats->now.traffic,
                     INT64_C(2) * TEAMS * THREADS * (ROUNDS * BLOCKS * SIZE + HUGE_SIZE));
    int64_t allocations = 0;
    for (uint32_t id = 1; id <= rk_shared_table_last_id(RK_TABLE_SITES); id++)
        allocations += ((const RkSiteStats *)rk_shared_table_at(RK_TABLE_SITES, id))->allocations;
    assert_int_equal(allocations, TEAMS * THREADS * (ROUNDS * BLOCKS + 1));
}

TEST(the_highest_addresses_fit_into_entries_and_places)
{
    uint64_t highest = (UINT64_C(1) << RK_ADDRESS_BITS) - 64;
    RkLiveBlock block = {.site = (RkSiteStats *)highest, .size = RK_HUGE_SIZE - 1};
    RkLiveBlock unpacked = rk_block_table_unpack(rk_block_table_entry(highest + 16, block));
    assert_memory_equal(&unpacked, &block, sizeof block);
    uint64_t generated = rk_place(RK_IN_GENERATED_CODE, highest);
    assert_int_equal(rk_place_module(generated), RK_IN_GENERATED_CODE);
    assert_int_equal(rk_place_address(generated), highest);
    for (uint32_t module = 1; module <= RK_IN_SITE; module++) {
        assert_int_equal(rk_place_module(rk_place(module, 0x401000)), module);
        assert_int_equal(rk_place_address(rk_place(module, 0x401000)), 0x401000);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_that_free_each_others_blocks_add_up_exactly),
        cmocka_unit_test(the_highest_addresses_fit_into_entries_and_places),
    };
    return cmocka_run_group_tests(tests, open_session, NULL);
}
