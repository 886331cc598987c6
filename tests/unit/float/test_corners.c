/* Cases that the RISC-V specification settles differently from hosts, or that hosts lack. */
#include "isa/float/float.h"
#include "tests/unit/unit.h"

#define S(bits) fp_box(bits)
#define ONE S(0x3f800000)
#define MINUS_ZERO S(0x80000000)
#define PLUS_INFINITY S(0x7f800000)
#define CANONICAL S(0x7fc00000)
#define QUIET S(0xffc12345)
#define SIGNALLING S(0x7f800001)

/* Runs once with clear flags and once with inexact set, which opens the fast paths. */
#define EXPECT(result, raised, mode, operation, ...)                                               \
    for (uint32_t before = 0; before <= FP_INEXACT; before++) {                                    \
        uint32_t flags = before;                                                                   \
        assert_int_equal(operation(__VA_ARGS__, (struct fp_env){mode, &flags}), result);           \
        assert_int_equal(flags, before | (raised));                                                \
    }

TEST(a_tie_goes_away_from_zero_in_nearest_max)
{
    /* 1 + 2^-24 lies halfway between 1 and the next single. */
    EXPECT(ONE, FP_INEXACT, FP_NEAREST_EVEN, fp_add, FP_SINGLE, ONE, S(0x33800000));
    EXPECT(ONE + 1, FP_INEXACT, FP_NEAREST_MAX, fp_add, FP_SINGLE, ONE, S(0x33800000));
    EXPECT(-3, FP_INEXACT, FP_NEAREST_MAX, fp_to_integer, FP_DOUBLE, FP_INT64,
           host_double_bits(-2.5));
    EXPECT(S(1), FP_INEXACT | FP_UNDERFLOW, FP_NEAREST_MAX, fp_divide, FP_SINGLE, S(1),
           S(0x40000000));
}

TEST(tininess_is_judged_after_rounding)
{
    /* Both round to the least normal. With an unbounded exponent the first, which has 25 ones,
     * still would; the second, which has 24, would stay below it. */
    EXPECT(S(0x00800000), FP_INEXACT, FP_NEAREST_EVEN, fp_convert, FP_SINGLE, FP_DOUBLE,
           host_double_bits(0x1.ffffffp-127));
    EXPECT(S(0x00800000), FP_INEXACT | FP_UNDERFLOW, FP_NEAREST_EVEN, fp_convert, FP_SINGLE,
           FP_DOUBLE, host_double_bits(0x1.fffffep-127));
}

TEST(nan_results_are_canonical)
{
    EXPECT(CANONICAL, 0, FP_NEAREST_EVEN, fp_add, FP_SINGLE, QUIET, ONE);
    EXPECT(CANONICAL, FP_INVALID, FP_NEAREST_EVEN, fp_multiply, FP_SINGLE, ONE, SIGNALLING);
    EXPECT(0x7ff8000000000000, 0, FP_NEAREST_EVEN, fp_convert, FP_DOUBLE, FP_SINGLE, QUIET);
}

TEST(zero_times_infinity_is_invalid_beside_a_quiet_nan)
{
    EXPECT(CANONICAL, FP_INVALID, FP_NEAREST_EVEN, fp_fused, FP_SINGLE, S(0), PLUS_INFINITY, QUIET,
           false, false);
}

TEST(fused_negations_apply_before_the_sum)
{
    /* -(1 * 1) + 1 is +0, where -(1 * 1 - 1) would be -0. */
    EXPECT(S(0), 0, FP_NEAREST_EVEN, fp_fused, FP_SINGLE, ONE, ONE, ONE, true, false);
    EXPECT(MINUS_ZERO, 0, FP_DOWN, fp_fused, FP_SINGLE, ONE, ONE, ONE, false, true);
    EXPECT(S(0xc0000000), 0, FP_NEAREST_EVEN, fp_fused, FP_SINGLE, ONE, ONE, ONE, true, true);
}

TEST(an_unboxed_single_reads_as_the_canonical_nan)
{
    const uint64_t unboxed = 0xfffffffe3f800000;
    EXPECT(CANONICAL, 0, FP_NEAREST_EVEN, fp_add, FP_SINGLE, unboxed, ONE);
    assert_int_equal(fp_sign_negate(FP_SINGLE, unboxed, ONE), S(0xffc00000));
    assert_int_equal(fp_classify(FP_SINGLE, unboxed), 1 << 9);
}

TEST(sign_injection_keeps_a_payload)
{
    assert_int_equal(fp_sign_copy(FP_SINGLE, QUIET, ONE), S(0x7fc12345));
    assert_int_equal(fp_sign_xor(FP_SINGLE, QUIET, MINUS_ZERO), S(0x7fc12345));
    assert_int_equal(fp_sign_negate(FP_DOUBLE, 1, 1), 0x8000000000000001);
}

TEST(minimum_and_maximum_prefer_numbers_and_order_zeros)
{
    EXPECT(MINUS_ZERO, 0, FP_UP, fp_minimum, FP_SINGLE, S(0), MINUS_ZERO);
    EXPECT(S(0), 0, FP_UP, fp_maximum, FP_SINGLE, MINUS_ZERO, S(0));
    EXPECT(S(0xc0000000), 0, FP_UP, fp_minimum, FP_SINGLE, S(0xbf800000), S(0xc0000000));
    EXPECT(ONE, 0, FP_UP, fp_minimum, FP_SINGLE, QUIET, ONE);
    EXPECT(ONE, FP_INVALID, FP_UP, fp_maximum, FP_SINGLE, ONE, SIGNALLING);
    EXPECT(CANONICAL, 0, FP_UP, fp_maximum, FP_SINGLE, QUIET, QUIET);
}

TEST(only_equality_accepts_a_quiet_nan)
{
    EXPECT(0, 0, FP_UP, fp_equal, FP_SINGLE, QUIET, QUIET);
    EXPECT(0, FP_INVALID, FP_UP, fp_equal, FP_SINGLE, ONE, SIGNALLING);
    EXPECT(0, FP_INVALID, FP_UP, fp_less, FP_SINGLE, QUIET, ONE);
    EXPECT(0, FP_INVALID, FP_UP, fp_less_equal, FP_SINGLE, ONE, QUIET);
    EXPECT(1, 0, FP_UP, fp_less_equal, FP_SINGLE, S(0), MINUS_ZERO);
    EXPECT(0, 0, FP_UP, fp_less, FP_SINGLE, MINUS_ZERO, S(0));
}

TEST(classes_have_the_specified_bits)
{
    const uint32_t examples[] = {0xff800000, 0x80800000, 0x807fffff, 0x80000000, 0,
                                 1,          0x7f7fffff, 0x7f800000, 0x7fbfffff, 0x7fc00000};
    for (int bit = 0; bit < 10; bit++)
        assert_int_equal(fp_classify(FP_SINGLE, S(examples[bit])), 1 << bit);
}

TEST(conversions_out_of_range_saturate_and_are_only_invalid)
{
    const uint64_t least[] = {(uint64_t)INT32_MIN, 0, (uint64_t)INT64_MIN, 0};
    const uint64_t greatest[] = {INT32_MAX, UINT64_MAX, INT64_MAX, UINT64_MAX};
    for (enum fp_integer type = FP_INT32; type <= FP_UINT64; type++) {
        EXPECT(least[type], FP_INVALID, FP_TOWARD_ZERO, fp_to_integer, FP_DOUBLE, type,
               host_double_bits(-0x1p64));
        EXPECT(greatest[type], FP_INVALID, FP_TOWARD_ZERO, fp_to_integer, FP_SINGLE, type, QUIET);
        EXPECT(greatest[type], FP_INVALID, FP_UP, fp_to_integer, FP_SINGLE, type, PLUS_INFINITY);
    }
    EXPECT(0, FP_INEXACT, FP_UP, fp_to_integer, FP_DOUBLE, FP_UINT32, host_double_bits(-0.5));
    EXPECT(0, FP_INVALID, FP_DOWN, fp_to_integer, FP_DOUBLE, FP_UINT32, host_double_bits(-0.5));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_tie_goes_away_from_zero_in_nearest_max),
        cmocka_unit_test(tininess_is_judged_after_rounding),
        cmocka_unit_test(nan_results_are_canonical),
        cmocka_unit_test(zero_times_infinity_is_invalid_beside_a_quiet_nan),
        cmocka_unit_test(fused_negations_apply_before_the_sum),
        cmocka_unit_test(an_unboxed_single_reads_as_the_canonical_nan),
        cmocka_unit_test(sign_injection_keeps_a_payload),
        cmocka_unit_test(minimum_and_maximum_prefer_numbers_and_order_zeros),
        cmocka_unit_test(only_equality_accepts_a_quiet_nan),
        cmocka_unit_test(classes_have_the_specified_bits),
        cmocka_unit_test(conversions_out_of_range_saturate_and_are_only_invalid),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
