#include "tests/unit/unit.h"
#include "tls/dependence_predictor.h"
#include "tls/throttle.h"
#include "tls/value_predictor.h"

#include <glib.h>

enum { KEY = 7, ENTRIES = 1024, WARM_UP = 40, STORE = 0x100, LOAD = 0x200 };

TEST(a_stride_is_extended_and_survives_one_exception)
{
    struct value_predictor predictor;
    value_predictor_init(&predictor, ENTRIES);
    uint64_t value;
    for (uint64_t i = 0; i <= WARM_UP; i++)
        value_predictor_append(&predictor, KEY, 8 * i);
    value_predictor_append(&predictor, KEY, 5000);
    assert_true(value_predictor_extend(&predictor, KEY, 3, &value));
    assert_int_equal(value, 5024);
    value_predictor_destroy(&predictor);
}

TEST(a_constant_is_predicted_whatever_its_base)
{
    struct value_predictor predictor;
    value_predictor_init(&predictor, ENTRIES);
    uint64_t value;
    for (uint64_t i = 0; i < WARM_UP; i++)
        value_predictor_train(&predictor, KEY, i * i, 42);
    assert_true(value_predictor_predict(&predictor, KEY, 12345, &value));
    assert_int_equal(value, 42);
    assert_false(value_predictor_predict(&predictor, KEY + 1, 12345, &value));
    value_predictor_destroy(&predictor);
}

TEST(noise_is_never_predicted)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    struct value_predictor predictor;
    value_predictor_init(&predictor, ENTRIES);
    for (uint64_t i = 0, value; i < 1000; i++) {
        value_predictor_append(&predictor, KEY, g_rand_int_range(random, 0, 4));
        assert_false(value_predictor_extend(&predictor, KEY, 1, &value));
    }
    value_predictor_destroy(&predictor);
}

static bool is_held_after_waits(unsigned needless_for_each_needed)
{
    struct dependence_predictor predictor;
    dependence_predictor_init(&predictor, ENTRIES);
    dependence_predictor_squashed(&predictor, STORE, LOAD);
    assert_true(dependence_predictor_produces(&predictor, STORE));
    for (unsigned wait = 0; wait < 1000; wait++)
        dependence_predictor_waited(&predictor, LOAD, wait % (needless_for_each_needed + 1) == 0);
    bool held = dependence_predictor_holds(&predictor, LOAD);
    dependence_predictor_destroy(&predictor);
    return held;
}

TEST(a_load_is_held_only_while_one_wait_in_four_is_needed)
{
    assert_true(is_held_after_waits(3));
    assert_false(is_held_after_waits(4));
}

TEST(a_losing_spawn_is_tried_ever_more_rarely_and_comes_back_when_it_wins)
{
    struct throttle throttle;
    throttle_init(&throttle, ENTRIES);
    unsigned tries = 0;
    for (unsigned reached = 0; reached < 100000; reached++) {
        if (throttle_allows(throttle_entry(&throttle, KEY))) {
            throttle_score(&throttle, KEY, -2);
            tries++;
        }
    }
    assert_in_range(tries, 100000 / 1025, 100000 / 1025 + 20);
    assert_true(throttle_allows(throttle_entry(&throttle, throttle_key(0, KEY))));
    throttle_score(&throttle, KEY, 1);
    assert_true(throttle_allows(throttle_entry(&throttle, KEY)));
    throttle_destroy(&throttle);
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        cmocka_unit_test(a_stride_is_extended_and_survives_one_exception),
        cmocka_unit_test(a_constant_is_predicted_whatever_its_base),
        cmocka_unit_test(noise_is_never_predicted),
        cmocka_unit_test(a_load_is_held_only_while_one_wait_in_four_is_needed),
        cmocka_unit_test(a_losing_spawn_is_tried_ever_more_rarely_and_comes_back_when_it_wins),
    };
    return cmocka_run_group_tests(cases, NULL, NULL);
}
