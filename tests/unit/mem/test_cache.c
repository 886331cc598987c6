#include "mem/bus_arbiter.h"
#include "mem/shared_cache.h"
#include "tests/unit/unit.h"

#include <glib.h>

enum { LINE = 64, SETS = 3, WAYS = 4, SAME_SET = LINE * SETS };

static struct shared_cache *cache_new(void)
{
    struct shared_cache *cache = g_new0(struct shared_cache, 1);
    cache_init(&cache->tags, &(struct cache_geometry){LINE * SETS * WAYS, WAYS, LINE});
    return cache;
}

static void cache_free(struct shared_cache *cache)
{
    cache_destroy(&cache->tags);
    g_free(cache);
}

static bool hits(struct shared_cache *cache, uint64_t address)
{
    return shared_cache_access(cache, address, false).hit;
}

TEST(a_cache_holds_exactly_its_size)
{
    struct shared_cache *cache = cache_new();
    for (int pass = 0; pass < 2; pass++) {
        for (uint64_t line = 0; line < SETS * WAYS; line++)
            assert_int_equal(hits(cache, line * LINE + pass), pass);
    }
    assert_false(hits(cache, SETS * WAYS * LINE));
    assert_null(cache_find(&cache->tags, 0));
    cache_free(cache);
}

TEST(a_line_in_steady_use_outlives_a_stream)
{
    struct shared_cache *cache = cache_new();
    hits(cache, 0);
    for (uint64_t i = 1; i < 50; i++) {
        assert_false(hits(cache, i * SAME_SET));
        assert_true(hits(cache, 0));
    }
    cache_free(cache);
}

TEST(only_a_written_line_goes_back_to_memory)
{
    struct shared_cache *cache = cache_new();
    shared_cache_access(cache, SAME_SET, true);
    unsigned written_back = 0;
    for (uint64_t i = 2; i < 20; i++) {
        struct shared_cache_result result = shared_cache_access(cache, i * SAME_SET, false);
        written_back += result.evicts_dirty;
        assert_true(!result.evicts_dirty || result.evicted == SAME_SET);
    }
    assert_int_equal(written_back, 1);
    cache_free(cache);
}

TEST(pinned_lines_are_never_victims)
{
    struct shared_cache *cache = cache_new();
    for (uint64_t i = 0; i < WAYS; i++) {
        hits(cache, i * SAME_SET);
        cache_find(&cache->tags, i * SAME_SET)->pinned = true;
    }
    assert_null(cache_victim(&cache->tags, 0));
    cache_find(&cache->tags, 2 * SAME_SET)->pinned = false;
    assert_ptr_equal(cache_victim(&cache->tags, 0), cache_find(&cache->tags, 2 * SAME_SET));
    cache_free(cache);
}

TEST(skipping_hot_hits_changes_no_outcome)
{
    struct shared_cache *plain = cache_new(), *quick = cache_new();
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    unsigned skipped = 0;
    for (int i = 0; i < 20000; i++) {
        uint64_t address = g_rand_int_range(random, 0, g_rand_boolean(random) ? 6 : 24) * LINE;
        bool hot = cache_is_hot(&quick->tags, address, 8);
        skipped += hot;
        assert_int_equal(hot || hits(quick, address), hits(plain, address));
        cache_heat(&quick->tags, cache_find(&quick->tags, address), address);
        assert_false(cache_is_hot(&quick->tags, address + LINE - 4, 8));
    }
    assert_true(skipped > 1000);
    cache_free(plain);
    cache_free(quick);
}

TEST(the_bus_goes_round_its_agents_and_holds_each_slot)
{
    struct bus_arbiter arbiter;
    bus_arbiter_init(&arbiter, 3, 2);
    struct bus_transfer transfers[] = {
        {.agent = 2, .ready = 10, .slots = 1},
        {.agent = 0, .ready = 10, .slots = 4},
        {.agent = 0, .ready = 10, .slots = 1, .sequence = 1},
        {.agent = 1, .ready = 11, .slots = 1},
        {.agent = 1, .ready = 99, .slots = 1},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(transfers); i++)
        bus_arbiter_submit(&arbiter, &transfers[i]);
    const int order[] = {1, 3, 0, 2, 4};
    const int64_t cycles[] = {10, 18, 20, 22, 99};
    for (size_t i = 0; i < G_N_ELEMENTS(order); i++) {
        assert_int_equal(bus_arbiter_next_grant(&arbiter), cycles[i]);
        assert_ptr_equal(bus_arbiter_grant(&arbiter, cycles[i]), &transfers[order[i]]);
    }
    assert_int_equal(bus_arbiter_next_grant(&arbiter), CYCLE_NEVER);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cache_holds_exactly_its_size),
        cmocka_unit_test(a_line_in_steady_use_outlives_a_stream),
        cmocka_unit_test(only_a_written_line_goes_back_to_memory),
        cmocka_unit_test(pinned_lines_are_never_victims),
        cmocka_unit_test(skipping_hot_hits_changes_no_outcome),
        cmocka_unit_test(the_bus_goes_round_its_agents_and_holds_each_slot),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
