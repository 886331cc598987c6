#include "compiler-support/choice/gain.h"
#include "tests/unit/unit.h"

#include <string.h>

static struct target target_with(unsigned threads)
{
    struct machine machine = {.l1_size = 1 << 14,
                              .l1_line = 64,
                              .l2_size = 1 << 18,
                              .l3_size = 1 << 21,
                              .bus_width = 16,
                              .message_latency = 10};
    return (struct target){machine, threads};
}

/* One invocation that splits perfectly. */
static struct loop_profile ideal_loop(uint64_t instructions)
{
    struct loop_profile loop = {.invocations = 1,
                                .trips = 16,
                                .instructions = instructions,
                                .sampled_invocations = 1,
                                .sampled_instructions = instructions};
    for (unsigned width = 0; width < PROFILE_WIDTHS; width++)
        loop.even_span[width] = loop.planned_span[width] = loop.dependent_span[width] =
            instructions >> (width + 1);
    return loop;
}

static double speed_up(const struct loop_profile *loop, unsigned threads)
{
    struct target target = target_with(threads);
    struct gain gain = gain_estimate(loop, &target, 1);
    return gain_speed_up(&gain);
}

TEST(a_long_ideal_loop_gains_nearly_its_threads_up_to_the_widest_rehearsal)
{
    struct loop_profile loop = ideal_loop(1 << 30);
    for (unsigned threads = 2; threads <= 64; threads++) {
        assert_true(speed_up(&loop, threads) < MIN(threads, 16));
        assert_true(speed_up(&loop, threads) > 0.93 * MIN(threads, 16));
    }
}

TEST(a_short_or_serial_loop_loses)
{
    struct loop_profile brief = ideal_loop(64), serial = ideal_loop(1 << 20);
    serial.dependent_span[1] = serial.instructions;
    assert_true(speed_up(&brief, 4) < 0.5);
    assert_true(speed_up(&serial, 4) < 1);
}

TEST(workers_that_hold_a_hundredth_of_their_chunks_save_about_a_hundredth)
{
    struct loop_profile loop = ideal_loop(UINT64_C(1) << 40);
    loop.lines = loop.line_visits = 4 * 100 * 2048;
    assert_true(speed_up(&loop, 4) > 1 && speed_up(&loop, 4) < 1.01);
}

TEST(the_bins_are_the_papers)
{
    static const struct {
        unsigned percent;
        const char *bin;
    } cases[] = {{0, "none"},  {1, "low"},   {25, "low"},  {26, "average"}, {50, "average"},
                 {51, "good"}, {75, "good"}, {76, "high"}, {100, "high"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct loop_profile loop = {.compared = 100, .predictable = cases[i].percent};
        assert_string_equal(profile_predictability(&loop), cases[i].bin);
    }
}

TEST(a_machine_that_lacks_a_key_is_refused_by_name)
{
    struct machine machine;
    g_autoptr(GError) error = NULL;
    assert_false(machine_parse(&machine, "cores: 4\nspeculation: {enabled: true}\n", &error));
    assert_non_null(strstr(error->message, "speculation.message_latency"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_long_ideal_loop_gains_nearly_its_threads_up_to_the_widest_rehearsal),
        cmocka_unit_test(a_short_or_serial_loop_loses),
        cmocka_unit_test(workers_that_hold_a_hundredth_of_their_chunks_save_about_a_hundredth),
        cmocka_unit_test(the_bins_are_the_papers),
        cmocka_unit_test(a_machine_that_lacks_a_key_is_refused_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
