/* The recorder's map of a translated program's live blocks. */
#include "record/heap/translated/block_map.h"
#include "testing.h"

static RkHeapBlock take(RkBlockMap *map, uint64_t address)
{
    return rk_block_map_exchange(map, address, (RkHeapBlock){0});
}

static void blocks_at_every_alignment_and_far_apart_keep_their_own_entries(void **state)
{
    (void)state;
    enum {
        COUNT = 3000
    };
    static const uint64_t strides[] = {1, 8, 16, 4096, UINT64_C(1) << 32};
    for (size_t i = 0; i < G_N_ELEMENTS(strides); i++) {
        RkBlockMap *map = rk_block_map_new();
        for (uint32_t site = 1; site <= COUNT; site++) {
            RkHeapBlock block = {.site = site, .size = site - 1};
            assert_int_equal(rk_block_map_exchange(map, site * strides[i], block).site,
                             RK_NO_BLOCK);
        }
        for (uint32_t site = 1; site <= COUNT; site++) {
            RkHeapBlock block = take(map, site * strides[i]);
            assert_int_equal(block.site, site);
            assert_int_equal(block.size, site - 1);
            assert_int_equal(take(map, site * strides[i]).site, RK_NO_BLOCK);
        }
        rk_block_map_free(map);
    }
}

static void sizes_beyond_32_bits_are_kept(void **state)
{
    (void)state;
    static const int64_t sizes[] = {UINT32_MAX - 1, UINT32_MAX, INT64_C(1) << 32, INT64_C(1) << 46,
                                    5};
    RkBlockMap *map = rk_block_map_new();
    int64_t before = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
        RkHeapBlock block = {.site = 1, .size = sizes[i]};
        assert_int_equal(rk_block_map_exchange(map, 0x7000, block).size, before);
        before = sizes[i];
    }
    rk_block_map_free(map);
}

static void the_blocks_of_one_site_are_listed_by_address(void **state)
{
    (void)state;
    RkBlockMap *map = rk_block_map_new();
    rk_block_map_exchange(map, 0x5550001000, (RkHeapBlock){.site = 1});
    rk_block_map_exchange(map, 0x5550001238, (RkHeapBlock){.site = RK_IGNORED_BLOCK});
    g_autoptr(GArray) addresses = rk_block_map_list(map, RK_IGNORED_BLOCK);
    assert_int_equal(addresses->len, 1);
    assert_int_equal(g_array_index(addresses, uint64_t, 0), 0x5550001238);
    rk_block_map_free(map);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_at_every_alignment_and_far_apart_keep_their_own_entries),
        cmocka_unit_test(sizes_beyond_32_bits_are_kept),
        cmocka_unit_test(the_blocks_of_one_site_are_listed_by_address),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
