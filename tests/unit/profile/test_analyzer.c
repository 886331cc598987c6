/* Every trip here takes 10 instructions, so each expected span is a count of trips. */
#include "sim/profile/analyzer.h"
#include "tests/unit/unit.h"

enum { TRIP = 10, FOUR_THREADS = 1 };

struct bench {
    struct analyzer analyzer;
    uint32_t tick;
    uint64_t time;
    bool counted, forwards, always_used;
    struct loop_profile profile; /* of the last invocation alone */
};

static void begin(struct bench *bench, uint64_t bound)
{
    struct invocation_start start = {.time = bench->time,
                                     .tick = ++bench->tick,
                                     .follows = bench->time > 0,
                                     .counted = bench->counted,
                                     .bound = bound};
    analyzer_new_invocation(&bench->analyzer, &start);
}

static void trip(struct bench *bench, uint64_t live_in)
{
    struct row row = {!bench->counted || bench->forwards, bench->always_used, {live_in}};
    analyzer_record_values(&bench->analyzer, &row, bench->time, &bench->tick);
    bench->time += TRIP;
}

static void end(struct bench *bench)
{
    bench->profile = (struct loop_profile){0};
    analyzer_record_exit(&bench->analyzer);
    analyzer_end_invocation(&bench->analyzer, bench->time, bench->tick, 1, &bench->profile);
}

static void walk(struct bench *bench, int64_t first, int64_t step, uint64_t trips, uint64_t bound)
{
    begin(bench, bound);
    for (uint64_t i = 0; i < trips; i++)
        trip(bench, first + step * (int64_t)i);
    end(bench);
}

TEST(an_invocation_is_predictable_if_more_than_half_of_its_trips_recur)
{
    /* 101 trips carry 100 values, and moving the window by N loses N of them. */
    for (int shift = 49; shift <= 51; shift++) {
        g_autofree struct bench *bench = g_new0(struct bench, 1);
        walk(bench, 0, 1, 101, 0);
        assert_int_equal(bench->profile.compared, 0);
        walk(bench, shift, 1, 101, 0);
        assert_int_equal(bench->profile.compared, 1);
        assert_int_equal(bench->profile.predictable, shift < 50);
    }
}

TEST(the_threshold_holds_for_more_trips_than_signatures_are_kept)
{
    for (int percent = 35; percent <= 65; percent += 30) {
        g_autofree struct bench *bench = g_new0(struct bench, 1);
        walk(bench, 0, 1, 100000, 0);
        walk(bench, 1000 * percent, 1, 100000, 0);
        assert_int_equal(bench->profile.predictable, percent < 50);
    }
}

TEST(a_repeated_walk_splits_evenly_from_its_second_invocation_on)
{
    g_autofree struct bench *bench = g_new0(struct bench, 1);
    walk(bench, 0, 1, 64, 0);
    assert_int_equal(bench->profile.even_span[FOUR_THREADS], 16 * TRIP);
    assert_int_equal(bench->profile.planned_span[FOUR_THREADS], 64 * TRIP);
    walk(bench, 0, 1, 64, 0);
    for (unsigned width = 0; width < PROFILE_WIDTHS; width++)
        assert_int_equal(bench->profile.dependent_span[width], (32 >> width) * TRIP);
}

TEST(rows_that_come_in_another_order_are_missed)
{
    g_autofree struct bench *bench = g_new0(struct bench, 1);
    walk(bench, 0, 1, 64, 0);
    walk(bench, 64, -1, 64, 0);
    assert_int_equal(bench->profile.predictable, 1);
    /* The first row, 16, comes after 48 trips, and the others have passed by then. */
    assert_int_equal(bench->profile.planned_span[FOUR_THREADS], 48 * TRIP);
}

TEST(a_counted_loop_is_cut_by_its_bound_or_else_by_its_last_trips)
{
    g_autofree struct bench *bench = g_new0(struct bench, 1);
    bench->counted = true;
    walk(bench, 0, 1, 4096, 4096);
    assert_int_equal(bench->profile.planned_span[FOUR_THREADS], 1024 * TRIP);
    walk(bench, 0, 1, 40, 4096);
    assert_int_equal(bench->profile.planned_span[FOUR_THREADS], 40 * TRIP);
    walk(bench, 0, 1, 40, 4096);
    assert_int_equal(bench->profile.planned_span[FOUR_THREADS], 10 * TRIP);
}

/* The one predicted live-in is a tally that starts at `first` and is updated in two trips. */
static uint64_t span_of_tally(struct bench *bench, uint64_t first, uint64_t early, uint64_t late)
{
    begin(bench, 64);
    for (uint64_t i = 0; i < 64; i++)
        trip(bench, first + (i > early) + (i > late));
    end(bench);
    return bench->profile.planned_span[FOUR_THREADS] / TRIP;
}

TEST(a_stale_word_restarts_only_the_chunks_that_use_it)
{
    g_autofree struct bench *bench = g_new0(struct bench, 1);
    bench->counted = bench->forwards = true;
    span_of_tally(bench, 0, 3, 20);
    assert_int_equal(span_of_tally(bench, 0, 3, 20), 16);
    assert_int_equal(span_of_tally(bench, 100, 3, 20), 32);
    assert_int_equal(span_of_tally(bench, 200, 3, 5), 16);
    assert_int_equal(span_of_tally(bench, 300, 20, 40), 48);
    bench->always_used = true;
    assert_int_equal(span_of_tally(bench, 400, 3, 5), 64);
}

/* A counted loop in which one trip reads what another stored. */
static uint64_t span_with_dependence(uint64_t trips, uint64_t store, uint64_t load)
{
    g_autofree struct bench *bench = g_new0(struct bench, 1);
    bench->counted = true;
    begin(bench, trips);
    uint32_t stored = 0;
    for (uint64_t i = 0; i < trips; i++) {
        trip(bench, 0);
        if (i == store)
            stored = bench->tick;
        if (i == load)
            segments_depend(&bench->analyzer.present->segments, stored);
    }
    end(bench);
    return bench->profile.dependent_span[FOUR_THREADS] / TRIP;
}

TEST(only_a_read_that_would_come_before_its_store_restarts_a_chunk)
{
    assert_int_equal(span_with_dependence(64, 2, 9), 16);         /* within a chunk */
    assert_int_equal(span_with_dependence(64, 2, 16 + 9), 16);    /* stored in time */
    assert_int_equal(span_with_dependence(64, 9, 16 + 2), 26);    /* again after 10 trips */
    assert_int_equal(span_with_dependence(64, 15, 16), 32);       /* after the whole chunk */
    assert_int_equal(span_with_dependence(256, 31, 64), 32 + 64); /* kept through two merges */
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_invocation_is_predictable_if_more_than_half_of_its_trips_recur),
        cmocka_unit_test(the_threshold_holds_for_more_trips_than_signatures_are_kept),
        cmocka_unit_test(a_repeated_walk_splits_evenly_from_its_second_invocation_on),
        cmocka_unit_test(rows_that_come_in_another_order_are_missed),
        cmocka_unit_test(a_counted_loop_is_cut_by_its_bound_or_else_by_its_last_trips),
        cmocka_unit_test(a_stale_word_restarts_only_the_chunks_that_use_it),
        cmocka_unit_test(only_a_read_that_would_come_before_its_store_restarts_a_chunk),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
