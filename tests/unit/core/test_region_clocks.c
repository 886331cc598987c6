#include "sim/core/region_clocks.h"
#include "tests/unit/unit.h"

enum { BEGIN = true, END = false };

TEST(a_region_that_recurs_counts_once)
{
    struct region_clock clock = {0};
    struct region_clocks regions = {.clocks = &clock, .count = 1};
    region_clocks_mark(&regions, 0, BEGIN, 10, 0x900);
    region_clocks_mark(&regions, 0, BEGIN, 20, 0x800);
    region_clocks_mark(&regions, 0, END, 30, 0x800);
    region_clocks_mark(&regions, 0, END, 50, 0x900);
    assert_int_equal(clock.invocations, 1);
    assert_int_equal(clock.cycles, 40);
}

TEST(an_invocation_that_longjmp_left_does_not_run_on)
{
    struct region_clock clock = {0};
    struct region_clocks regions = {.clocks = &clock, .count = 1};
    region_clocks_mark(&regions, 0, BEGIN, 10, 0x900);
    region_clocks_mark(&regions, 0, BEGIN, 500, 0x900);
    region_clocks_mark(&regions, 0, END, 507, 0x900);
    region_clocks_mark(&regions, 0, BEGIN, 600, 0x900);
    region_clocks_stop(&regions, 1000, 0xa00);
    assert_int_equal(clock.invocations, 3);
    assert_int_equal(clock.cycles, 7);
}

TEST(a_region_that_the_program_exits_in_runs_to_the_end)
{
    struct region_clock clock = {0};
    struct region_clocks regions = {.clocks = &clock, .count = 1};
    region_clocks_mark(&regions, 0, BEGIN, 10, 0x900);
    region_clocks_stop(&regions, 100, 0x800);
    assert_int_equal(clock.cycles, 90);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_region_that_recurs_counts_once),
        cmocka_unit_test(an_invocation_that_longjmp_left_does_not_run_on),
        cmocka_unit_test(a_region_that_the_program_exits_in_runs_to_the_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
