/* The search for the fastest spawns, on programs whose time is a formula. */
#include "compiler-support/trial/search.h"
#include "tests/unit/unit.h"

#include <math.h>

enum { MOST = 12, BASELINE = 1000000, BUILDS = 10 };

/* A candidate saves, or with a negative gain loses, so many cycles in each way. */
struct model {
    unsigned count;
    struct {
        unsigned way, outer;
        double gains[3];
    } parts[MOST];
    double nesting_cost; /* for each that is in while its outer one is */
    unsigned runs;
    bool fails;
};

static bool run_model(void *context, const GArray *candidates, struct outcome *outcome,
                      GError **error)
{
    (void)error;
    struct model *model = context;
    model->runs++;
    outcome->cycles = model->fails ? INFINITY : BASELINE;
    outcome->instructions = BASELINE;
    for (guint i = 0; i < candidates->len; i++) {
        unsigned way = trial_candidate_at(candidates, i)->way, outer = model->parts[i].outer;
        if (!way)
            continue;
        double gain = model->parts[i].gains[way - 1];
        outcome->cycles -= gain;
        if (outer && trial_candidate_at(candidates, outer - 1)->way)
            outcome->cycles += model->nesting_cost;
        outcome->spawns[i] = (struct spawn_outcome){.reached = 100,
                                                    .spawned = 100,
                                                    .instructions = 0.9 * BASELINE / model->count,
                                                    .overlap = MAX(gain, 0),
                                                    .cycles_lost = MAX(-gain, 0)};
    }
    return true;
}

static void clear_candidate(void *element)
{
    g_free(((struct trial_candidate *)element)->reason);
}

static GArray *search(struct model *model, unsigned builds, struct search_result *result)
{
    GArray *candidates = g_array_new(false, false, sizeof(struct trial_candidate));
    g_array_set_clear_func(candidates, clear_candidate);
    for (unsigned i = 0; i < model->count; i++) {
        struct trial_candidate candidate = {.point = i,
                                            .outer = model->parts[i].outer,
                                            .ways = model->parts[i].gains[1] != 0 ? 3 : 1,
                                            .way = model->parts[i].way};
        g_array_append_val(candidates, candidate);
    }
    assert_true(search_ways(candidates, builds, run_model, model, result, NULL));
    assert_int_equal(result->builds, model->runs);
    return candidates;
}

static void assert_ways(struct model model, const char *expected)
{
    struct search_result result;
    g_autoptr(GArray) candidates = search(&model, BUILDS, &result);
    g_autoptr(GString) ways = g_string_new(NULL);
    for (guint i = 0; i < candidates->len; i++)
        g_string_append_printf(ways, "%u", trial_candidate_at(candidates, i)->way);
    assert_string_equal(ways->str, expected);
}

TEST(all_the_losers_go_in_one_run)
{
    struct model model = {.count = MOST};
    for (unsigned i = 0; i < MOST; i++) {
        model.parts[i].way = 1;
        model.parts[i].gains[0] = i % 4 ? -5000 : 70000;
    }
    struct search_result result;
    g_autoptr(GArray) candidates = search(&model, 3, &result);
    assert_int_equal(result.best, BASELINE - 3 * 70000);
    assert_true(g_str_has_prefix(trial_candidate_at(candidates, 0)->reason, "kept"));
    assert_true(g_str_has_prefix(trial_candidate_at(candidates, 1)->reason, "pruned"));
}

TEST(ways_are_climbed_in_either_direction)
{
    assert_ways(
        (struct model){.count = 2, .parts = {{1, 0, {1e5, 2e5, 3e5}}, {3, 0, {3e5, 2e5, 1e5}}}},
        "31");
}

TEST(a_better_inner_reserve_replaces_its_outer_candidate)
{
    assert_ways(
        (struct model){.count = 2, .parts = {{1, 0, {1e5}}, {0, 1, {3e5}}}, .nesting_cost = 2e5},
        "01");
}

TEST(a_better_outer_reserve_replaces_its_inner_candidate)
{
    assert_ways(
        (struct model){.count = 2, .parts = {{0, 0, {3e5}}, {1, 1, {1e5}}}, .nesting_cost = 2e5},
        "10");
}

TEST(an_inner_reserve_is_tried_after_its_outer_candidate_lost)
{
    assert_ways((struct model){.count = 2, .parts = {{1, 0, {-1e5}}, {0, 1, {3e5}}}}, "01");
}

TEST(a_winner_is_found_among_reserves_that_lose_together)
{
    assert_ways((struct model){.count = 3, .parts = {{1, 0, {2e5}}, {0, 0, {1e5}}, {0, 0, {-2e5}}}},
                "110");
}

TEST(candidates_stand_if_the_baseline_cannot_be_run)
{
    assert_ways((struct model){.count = 2, .parts = {{1, 0, {-1e5}}, {0, 0, {1e5}}}, .fails = true},
                "10");
}

TEST(no_search_ends_slower_than_the_baseline_or_overruns_its_builds)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    for (int round = 0; round < 300; round++) {
        struct model model = {.count = g_rand_int_range(random, 1, MOST + 1),
                              .nesting_cost = g_rand_int_range(random, 0, 50000)};
        for (unsigned i = 0; i < model.count; i++) {
            model.parts[i].way = g_rand_int_range(random, 0, 4);
            model.parts[i].outer = g_rand_int_range(random, 0, (int)i + 1);
            for (int way = 0; way < 3; way++)
                model.parts[i].gains[way] = g_rand_double_range(random, -60000, 40000);
        }
        unsigned builds = g_rand_int_range(random, 2, BUILDS);
        struct search_result result;
        g_autoptr(GArray) candidates = search(&model, builds, &result);
        assert_in_range(result.builds, 1, builds);
        struct spawn_outcome spawns[MOST];
        struct outcome again = {.spawns = spawns};
        run_model(&model, candidates, &again, NULL);
        assert_true(again.cycles == result.best && again.cycles <= BASELINE);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(all_the_losers_go_in_one_run),
        cmocka_unit_test(ways_are_climbed_in_either_direction),
        cmocka_unit_test(a_better_inner_reserve_replaces_its_outer_candidate),
        cmocka_unit_test(a_better_outer_reserve_replaces_its_inner_candidate),
        cmocka_unit_test(an_inner_reserve_is_tried_after_its_outer_candidate_lost),
        cmocka_unit_test(a_winner_is_found_among_reserves_that_lose_together),
        cmocka_unit_test(candidates_stand_if_the_baseline_cannot_be_run),
        cmocka_unit_test(no_search_ends_slower_than_the_baseline_or_overruns_its_builds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
