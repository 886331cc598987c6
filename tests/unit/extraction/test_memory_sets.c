#include "sim/extraction/memory_sets.h"
#include "tests/unit/unit.h"

enum { FIRST = 7, SECOND, FREE, OTHER_FREE, HEAP = 0x10000 };

static void create(struct working_set *sets, int32_t point, uint64_t start, uint64_t bytes)
{
    working_set_create(sets, SET_HEAP, point, (struct memory_block){start, .end = start + bytes});
}

static int32_t creator_of(const struct working_set *sets, uint64_t address)
{
    return working_set_find(sets, address)->set->creation_point;
}

/* The model is the creation point of every byte. A new block ends those that it overlaps. */
TEST(blocks_agree_with_a_record_of_every_byte)
{
    enum { BYTES = 200 };
    struct working_set sets;
    working_set_init(&sets);
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    int32_t creators[BYTES] = {0};
    for (int32_t point = 1; point < 500; point++) {
        int start = g_rand_int_range(random, 0, BYTES - 16),
            bytes = g_rand_int_range(random, 1, 16);
        for (int inside = start; inside < start + bytes; inside++)
            for (int at = 0, old = creators[inside]; at < BYTES; at++)
                creators[at] = creators[at] == old ? 0 : creators[at];
        for (int at = start; at < start + bytes; at++)
            creators[at] = point;
        create(&sets, point, HEAP + start, bytes);
        for (int at = 0; at < BYTES; at++)
            assert_int_equal(creator_of(&sets, HEAP + at), creators[at] ? creators[at] : NO_SITE);
    }
    working_set_destroy(&sets);
}

TEST(a_free_point_lasts_until_another_frees_a_block)
{
    struct working_set sets;
    working_set_init(&sets);
    create(&sets, FIRST, HEAP, 16);
    create(&sets, FIRST, HEAP + 16, 16);
    const struct abstract_memory_set *set = working_set_find(&sets, HEAP)->set;
    working_set_free(&sets, SET_HEAP, OTHER_FREE, HEAP + 1);
    working_set_free(&sets, SET_STACK, OTHER_FREE, HEAP);
    assert_int_equal(set->live_blocks, 2);
    working_set_free(&sets, SET_HEAP, FREE, HEAP);
    assert_int_equal(set->free_point, FREE);
    assert_int_equal(creator_of(&sets, HEAP), NO_SITE);
    working_set_free(&sets, SET_HEAP, OTHER_FREE, HEAP + 16);
    assert_int_equal(set->free_point, SEVERAL_SITES);
    working_set_destroy(&sets);
}

TEST(further_blocks_collapse_into_one_that_hides_no_others)
{
    enum { BLOCKS = 10 * MOST_LIVE_BLOCKS, STRIDE = 32, LAST = HEAP + (BLOCKS - 1) * STRIDE };
    struct working_set sets;
    working_set_init(&sets);
    for (int i = 0; i < BLOCKS; i++)
        create(&sets, FIRST, HEAP + i * STRIDE, 16);
    create(&sets, SECOND, LAST - 16, 16);
    assert_int_equal(g_tree_nnodes(sets.blocks), MOST_LIVE_BLOCKS + 1);
    const struct memory_block *all = working_set_find(&sets, LAST);
    assert_int_equal(all->start, HEAP + MOST_LIVE_BLOCKS * STRIDE);
    assert_int_equal(all->end, LAST + 16);
    assert_int_equal(creator_of(&sets, LAST - 16), SECOND);
    for (int i = 0; i < BLOCKS; i++)
        working_set_free(&sets, SET_HEAP, FREE, HEAP + i * STRIDE);
    assert_int_equal(creator_of(&sets, LAST), NO_SITE);
    working_set_destroy(&sets);
}

TEST(a_failed_or_empty_allocation_makes_no_block)
{
    struct working_set sets;
    working_set_init(&sets);
    create(&sets, FIRST, 0, 16);
    create(&sets, FIRST, UINT64_MAX, 16); /* mmap's failure */
    create(&sets, FIRST, HEAP, 0);
    assert_int_equal(g_tree_nnodes(sets.blocks), 0);
    working_set_destroy(&sets);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_agree_with_a_record_of_every_byte),
        cmocka_unit_test(a_free_point_lasts_until_another_frees_a_block),
        cmocka_unit_test(further_blocks_collapse_into_one_that_hides_no_others),
        cmocka_unit_test(a_failed_or_empty_allocation_makes_no_block),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
