#include "tests/unit/process/fixture.h"

#include <string.h>

enum { PAGES = 24, READ_WRITE = PAGE_READ | PAGE_WRITE };

struct model_page {
    unsigned flags;
    uint8_t content;
};

static void assert_matches(const struct address_space *space, uint64_t base,
                           const struct model_page *model)
{
    for (unsigned i = 0; i < PAGES; i++) {
        unsigned both = model[i].flags & model[i + 1].flags;
        assert_int_equal(space->pages[base / PAGE + i],
                         model[i].flags | (both & PAGE_READ ? PAGE_READ_ACROSS : 0) |
                             (both & PAGE_WRITE ? PAGE_WRITE_ACROSS : 0));
        assert_int_equal(space->base[base + i * PAGE + 77], model[i].content);
    }
}

static unsigned count_mapped(const struct model_page *model, unsigned count)
{
    unsigned mapped = 0;
    for (unsigned i = 0; i < count; i++)
        mapped += model[i].flags != 0;
    return mapped;
}

static void change_at_random(struct address_space *space, uint64_t base, struct model_page *model,
                             GRand *random)
{
    unsigned count = g_rand_int_range(random, 1, 5), permissions = g_rand_int(random) % 8;
    unsigned first = g_rand_int_range(random, 0, PAGES - count + 1);
    unsigned target = g_rand_int_range(random, 0, PAGES - count + 1);
    uint64_t address = base + first * PAGE, size = count * PAGE;
    unsigned choice = g_rand_int(random) % 4;
    if (count_mapped(model + first, count) < count) {
        address_space_map(space, address, size, permissions);
        for (unsigned i = first; i < first + count; i++) {
            assert_int_equal(space->base[base + i * PAGE + 77], 0);
            model[i] = (struct model_page){PAGE_MAPPED | permissions, g_rand_int(random)};
            space->base[base + i * PAGE + 77] = model[i].content;
        }
    } else if (count_mapped(model + target, count) == 0) {
        address_space_move(space, address, base + target * PAGE, size);
        memcpy(model + target, model + first, count * sizeof *model);
        memset(model + first, 0, count * sizeof *model);
    } else if (choice == 0) {
        address_space_protect(space, address, size, permissions);
        for (unsigned i = first; i < first + count; i++)
            model[i].flags = PAGE_MAPPED | permissions;
    } else {
        address_space_unmap(space, address, size);
        memset(model + first, 0, count * sizeof *model);
    }
}

TEST(flags_and_contents_follow_a_plain_model_at_both_ends_of_the_space)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int top = 0; top <= 1; top++) {
        struct address_space space;
        struct model_page model[PAGES + 1] = {0};
        uint64_t base = top ? SPACE_SIZE - PAGES * PAGE : 0;
        assert_true(address_space_init(&space));
        for (int step = 0; step < 2000; step++) {
            change_at_random(&space, base, model, random);
            assert_matches(&space, base, model);
        }
        address_space_destroy(&space);
    }
}

GUEST_TEST(wild_ranges_are_not_allowed)
{
    struct address_space *space = &guest->space;
    address_space_map(space, SPACE_SIZE - PAGE, PAGE, READ_WRITE);
    assert_true(address_space_allows(space, SPACE_SIZE - 8, 8, READ_WRITE));
    assert_false(address_space_allows(space, SPACE_SIZE - 8, 9, PAGE_READ));
    assert_false(address_space_allows(space, UINT64_MAX, 2, PAGE_READ));
    assert_int_equal(address_space_extent(space, SPACE_SIZE - 8, UINT64_MAX, PAGE_READ), 8);
}

GUEST_TEST(the_observer_learns_whether_code_was_remapped)
{
    address_space_protect(&guest->space, DATA_ADDRESS, PAGE, PAGE_EXECUTE);
    assert_int_equal(guest->last_change, SPACE_REMAPPED);
    address_space_unmap(&guest->space, DATA_ADDRESS, 2 * PAGE);
    assert_int_equal(guest->last_change, SPACE_CODE_REMAPPED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(flags_and_contents_follow_a_plain_model_at_both_ends_of_the_space),
        WITH_GUEST(wild_ranges_are_not_allowed),
        WITH_GUEST(the_observer_learns_whether_code_was_remapped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
