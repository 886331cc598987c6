#include "sim/profile/shadow.h"
#include "tests/unit/unit.h"

enum { BASE = 5 * SPACE_PAGE_SIZE, BYTES = 64 };

/* The model is a pair of ticks for each byte. Wide stores come first, so cells have to split. */
TEST(cells_agree_with_a_record_of_every_byte)
{
    g_autofree struct shadow *shadow = g_new0(struct shadow, 1);
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    uint32_t changed[BYTES] = {0}, written[BYTES] = {0};
    for (uint32_t tick = 1; tick < 400; tick++) {
        unsigned size = 8 >> g_rand_int_range(random, 0, 1 + (int)tick / 100);
        unsigned offset = g_rand_int_range(random, 0, BYTES - 8) & (tick < 350 ? -size : ~0U);
        bool silent = g_rand_boolean(random);
        struct shadow_page *page = shadow_page_at(shadow, BASE + offset);
        shadow_store(page, BASE + offset, size, silent ? 0 : UINT64_MAX,
                     (struct moment){.tick = tick}, (struct access_site){.pc = tick});
        for (unsigned i = offset; i < offset + size; i++) {
            written[i] = tick;
            changed[i] = silent ? changed[i] : tick;
        }
        for (unsigned i = 0; i < BYTES; i++) {
            const struct shadow_cell *cell = shadow_cell_at(page, BASE + i);
            assert_int_equal(cell->written.tick, written[i]);
            assert_int_equal(cell->changed.tick, changed[i]);
            assert_int_equal(cell->site.pc, changed[i]);
        }
    }
    shadow_destroy(shadow);
}

TEST(a_wide_store_changes_only_the_cells_whose_bits_differ)
{
    g_autofree struct shadow *shadow = g_new0(struct shadow, 1);
    uint64_t address = SPACE_SIZE - 8;
    struct shadow_page *page = shadow_page_at(shadow, address);
    shadow_store(page, address, 4, 1, (struct moment){.tick = 1}, (struct access_site){0});
    shadow_store(page, address, 8, UINT64_C(1) << 32, (struct moment){.tick = 2},
                 (struct access_site){0});
    assert_int_equal(shadow_cell_at(page, address)->changed.tick, 1);
    assert_int_equal(shadow_cell_at(page, address + 4)->changed.tick, 2);
    shadow_destroy(shadow);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cells_agree_with_a_record_of_every_byte),
        cmocka_unit_test(a_wide_store_changes_only_the_cells_whose_bits_differ),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
