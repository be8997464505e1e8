/* The translator's models of a cache, against arithmetic and a plain list in LRU order. */
#include "agents/translator/tools/cachesim/first_level.h"
#include "agents/translator/tools/cachesim/last_level.h"
#include "testing.h"

enum {
    LINE = 64,
    BASE = 1 << 30,
};

/* Each implementation, and the plain one, with one geometry. */
typedef struct {
    RkCacheShape shape;
    RkFirstLevel code;
    RkFirstLevel hashed;
    RkFirstLevel selected; /* It is hashed too where the translator would not select homes. */
    RkLastLevel listed;
    RkLastLevel packed; /* Likewise listed. */
    uint64_t time;
    GQueue *sets; /* Lines, the latest first. */
} Caches;

static RkFirstLevel first_level_new(RkCacheShape shape, RkCacheLevel level)
{
    return rk_first_level_in(g_malloc0(rk_first_level_layout(shape, level).size), shape, level);
}

static RkLastLevel last_level_new(RkCacheShape shape, bool is_packed)
{
    RkLastLevel cache = {.shape = shape, .is_packed = is_packed};
    cache.sets = g_malloc0(rk_last_level_size(&cache));
    return cache;
}

static Caches *caches_new(uint32_t size, uint32_t ways, uint32_t line_size)
{
    RkCacheShape shape =
        rk_cache_shape((RkCacheGeometry){.size = size, .ways = ways, .line_size = line_size});
    Caches *caches = g_new(Caches, 1);
    *caches = (Caches){.shape = shape,
                       .code = first_level_new(shape, RK_I1),
                       .hashed = first_level_new(shape, RK_D1),
                       .selected = first_level_new(shape, RK_D1),
                       .listed = last_level_new(shape, false),
                       .packed = last_level_new(shape, rk_cache_shape_is_default(shape, RK_LL)),
                       .sets = g_new0(GQueue, rk_cache_sets(shape))};
    if (rk_first_level_can_select_homes(shape))
        rk_first_level_select_homes(&caches->selected);
    return caches;
}

static void caches_free(Caches *caches)
{
    g_free(caches->code.selection);
    g_free(caches->hashed.selection);
    g_free(caches->selected.selection);
    g_free(caches->listed.sets);
    g_free(caches->packed.sets);
    for (uint32_t set = 0; set < rk_cache_sets(caches->shape); set++)
        g_queue_clear(&caches->sets[set]);
    g_free(caches->sets);
    g_free(caches);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Caches, caches_free)

static bool plain_line_misses(Caches *caches, uint64_t line)
{
    GQueue *set = &caches->sets[line % rk_cache_sets(caches->shape)];
    bool hits = g_queue_remove(set, GSIZE_TO_POINTER(line));
    g_queue_push_head(set, GSIZE_TO_POINTER(line));
    if (set->length > caches->shape.ways)
        g_queue_pop_tail(set);
    return !hits;
}

/* Fails the test unless all agree. */
static bool misses(Caches *caches, uint64_t address, uint64_t size)
{
    bool expected = false;
    for (uint64_t line = address >> caches->shape.line_bits;
         line <= (address + size - 1) >> caches->shape.line_bits; line++)
        expected |= plain_line_misses(caches, line);
    caches->time += RK_TIME_OF_ACCESS;
    assert_int_equal(rk_first_level_misses(&caches->code, address, size, caches->time), expected);
    assert_int_equal(rk_first_level_misses(&caches->hashed, address, size, caches->time), expected);
    assert_int_equal(rk_first_level_misses(&caches->selected, address, size, caches->time),
                     expected);
    assert_int_equal(rk_last_level_misses(&caches->listed, address, size), expected);
    assert_int_equal(rk_last_level_misses(&caches->packed, address, size), expected);
    return expected;
}

static unsigned misses_of_passes(Caches *caches, unsigned passes, unsigned count, uint64_t stride)
{
    unsigned sum = 0;
    for (unsigned i = 0; i < passes * count; i++)
        sum += misses(caches, BASE + i % count * stride, 1);
    return sum;
}

TEST(an_array_that_fits_misses_once_for_each_line)
{
    g_autoptr(Caches) caches = caches_new(32 << 10, 8, LINE);
    assert_int_equal(misses_of_passes(caches, 3, 4096, 8), 512);
}

TEST(one_line_more_than_a_set_has_ways_always_misses)
{
    g_autoptr(Caches) full = caches_new(32 << 10, 8, LINE);
    g_autoptr(Caches) overfull = caches_new(32 << 10, 8, LINE);
    assert_int_equal(misses_of_passes(full, 5, 8, 4096), 8);
    assert_int_equal(misses_of_passes(overfull, 5, 9, 4096), 45);
}

TEST(an_access_across_two_lines_misses_once_and_loads_both)
{
    g_autoptr(Caches) caches = caches_new(1024, 2, LINE);
    assert_true(misses(caches, BASE + LINE - 1, 2));
    assert_false(misses(caches, BASE, 1));
    assert_false(misses(caches, BASE + LINE, 1));
}

/* A few lines that lie a whole table apart compete for each home. */
TEST(random_accesses_miss_as_in_a_plain_list)
{
    static const RkCacheGeometry geometries[] = {
        {32 << 10, 8, 64}, {4096, 1, 32}, {1024, 16, 64}, {6144, 3, 16}};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t i = 0; i < G_N_ELEMENTS(geometries); i++) {
        RkCacheGeometry geometry = geometries[i];
        g_autoptr(Caches) caches = caches_new(geometry.size, geometry.ways, geometry.line_size);
        uint64_t far = (uint64_t)geometry.line_size << (RK_MIN_DATA_HOME_BITS + RK_LOW_HOME_BITS);
        unsigned missed = 0;
        enum {
            ACCESSES = 100000
        };
        for (unsigned access = 0; access < ACCESSES; access++) {
            uint64_t address = BASE + (uint64_t)g_rand_int_range(random, 0, 4) * far +
                               (uint64_t)g_rand_int_range(random, 0, (int)geometry.size / 3);
            missed += misses(caches, address,
                             (uint64_t)g_rand_int_range(random, 1, (int)geometry.line_size));
        }
        assert_in_range(missed, ACCESSES / 20, ACCESSES - ACCESSES / 20);
    }
}

/* Their tags agree in the low byte, in all else, or in neither. */
TEST(lines_of_one_packed_set_miss_as_in_a_plain_list)
{
    enum {
        ACCESSES = 20000,
        WAY_SIZE = (8 << 20) / 16,
    };
    g_autoptr(Caches) caches = caches_new(8 << 20, 16, LINE);
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    unsigned missed = 0;
    for (unsigned access = 0; access < ACCESSES; access++) {
        uint64_t tag = (uint64_t)g_rand_int_range(random, 0, 4) << 26 |
                       (uint64_t)g_rand_int_range(random, 0, 2) << 8 |
                       (uint64_t)g_rand_int_range(random, 0, 3);
        missed += misses(caches, tag * WAY_SIZE + LINE, 1);
    }
    /* The set has room for 16 of the 24. */
    assert_in_range(missed, ACCESSES * 30 / 100, ACCESSES * 36 / 100);
}

TEST(arrays_a_power_of_two_apart_soon_stop_colliding)
{
    g_autoptr(Caches) caches = caches_new(32 << 10, 8, LINE);
    const RkHomeSelection *selection = caches->selected.selection;
    if (!selection->bits)
        skip();
    enum {
        ARRAYS = 4,
        LENGTH = 1 << 16,
    };
    for (uint64_t element = 0; element < LENGTH; element++)
        for (uint64_t array = 0; array < ARRAYS; array++)
            misses(caches, BASE + (array << 24) + 8 * element, 8);
    /* Two bits tell them apart. */
    assert_in_range(selection->collisions, 2 * RK_COLLISIONS_PER_SELECTION,
                    4 * RK_COLLISIONS_PER_SELECTION);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_array_that_fits_misses_once_for_each_line),
        cmocka_unit_test(one_line_more_than_a_set_has_ways_always_misses),
        cmocka_unit_test(an_access_across_two_lines_misses_once_and_loads_both),
        cmocka_unit_test(random_accesses_miss_as_in_a_plain_list),
        cmocka_unit_test(lines_of_one_packed_set_miss_as_in_a_plain_list),
        cmocka_unit_test(arrays_a_power_of_two_apart_soon_stop_colliding),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
