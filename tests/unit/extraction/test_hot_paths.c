#include "sim/extraction/trace.h"
#include "tests/unit/unit.h"

#include <math.h>

struct run {
    struct trace trace;
    uint64_t time;
};

/* A key is a letter, takes one instruction, and heads a loop if it is a capital. The shift makes
 * keys differ in more than one byte. */
static void follow(struct run *run, const char *keys)
{
    for (; *keys; keys++)
        trace_add(&run->trace, *keys << 5, g_ascii_isupper(*keys), run->time++);
}

static double share_of(const GArray *paths, const char *keys)
{
    for (guint i = 0; i < paths->len; i++) {
        const struct hot_path *path = &g_array_index(paths, struct hot_path, i);
        unsigned same = 0;
        while (same < path->length && path->steps[same].key == (uint32_t)keys[same] << 5)
            same++;
        if (same == path->length && !keys[same])
            return path->share;
    }
    return 0;
}

/* Three trips in four take 3 keys and the other takes 5: 9 and 5 parts in 14. */
TEST(each_way_round_a_loop_is_a_path_with_its_share_of_the_time)
{
    struct run run = {0};
    trace_init(&run.trace);
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    for (int trip = 0; trip < 20000; trip++)
        follow(&run, g_rand_int_range(random, 0, 4) ? "Lab" : "Lacde");
    g_autoptr(GArray) paths = trace_hot_paths(&run.trace);
    assert_true(fabs(share_of(paths, "Lab") - 9.0 / 14) < 0.02);
    assert_true(fabs(share_of(paths, "Lacde") - 5.0 / 14) < 0.02);
    assert_int_equal(g_array_index(paths, struct hot_path, 0).length, 3);
    trace_destroy(&run.trace);
}

TEST(a_path_stops_where_its_continuations_are_all_rare)
{
    struct run run = {0};
    trace_init(&run.trace);
    for (uint32_t trip = 0; trip < 10000; trip++) {
        follow(&run, "Lab");
        trace_add(&run.trace, 5000 + trip, false, run.time++);
    }
    g_autoptr(GArray) paths = trace_hot_paths(&run.trace);
    assert_int_equal(paths->len, 1);
    assert_true(fabs(share_of(paths, "Lab") - 0.75) < 0.01);
    trace_destroy(&run.trace);
}

TEST(a_path_is_hot_by_its_time_and_not_by_its_count)
{
    struct run run = {0};
    trace_init(&run.trace);
    for (int trip = 0; trip < 30000; trip++) {
        follow(&run, trip % 10000 == 5 ? "Lx" : trip % 10000 == 9 ? "Ly" : "La");
        run.time += trip % 10000 == 5 ? 20000 : 0;
    }
    g_autoptr(GArray) paths = trace_hot_paths(&run.trace);
    assert_true(fabs(share_of(paths, "Lx") - 0.5) < 0.01);
    assert_true(share_of(paths, "Ly") == 0);
    trace_destroy(&run.trace);
}

/* The run is twenty times what the trace holds. */
TEST(a_long_run_is_sampled_evenly)
{
    enum { TRIPS = TRACE_WINDOW * TRACE_WINDOWS * 10 };
    struct run run = {0};
    trace_init(&run.trace);
    for (int trip = 0; trip < TRIPS; trip++)
        follow(&run, trip < TRIPS / 10 ? "Aa" : trip < TRIPS * 7 / 10 ? "Bb" : "Cc");
    assert_in_range(run.trace.length, TRACE_WINDOW * TRACE_WINDOWS / 2,
                    TRACE_WINDOW * TRACE_WINDOWS);
    g_autoptr(GArray) paths = trace_hot_paths(&run.trace);
    assert_true(fabs(share_of(paths, "Aa") - 0.1) < 0.01);
    assert_true(fabs(share_of(paths, "Bb") - 0.6) < 0.01);
    assert_true(fabs(share_of(paths, "Cc") - 0.3) < 0.01);
    trace_destroy(&run.trace);
}

TEST(a_trace_without_repeats_has_no_paths)
{
    struct run run = {0};
    trace_init(&run.trace);
    g_autoptr(GArray) of_nothing = trace_hot_paths(&run.trace);
    follow(&run, "abcdef");
    g_autoptr(GArray) paths = trace_hot_paths(&run.trace);
    assert_int_equal(of_nothing->len + paths->len, 0);
    trace_destroy(&run.trace);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_way_round_a_loop_is_a_path_with_its_share_of_the_time),
        cmocka_unit_test(a_path_stops_where_its_continuations_are_all_rare),
        cmocka_unit_test(a_path_is_hot_by_its_time_and_not_by_its_count),
        cmocka_unit_test(a_long_run_is_sampled_evenly),
        cmocka_unit_test(a_trace_without_repeats_has_no_paths),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
