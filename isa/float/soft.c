/* Each operation settles NaNs, infinities and zeros, computes the rest exactly or with a sticky
 * last bit, and rounds in one place. */
#include "isa/float/soft.h"

#include <math.h>

typedef unsigned __int128 uint128;

/* Unpacked operands of both formats have their leading one at this bit. */
enum { LEADING_BIT = 52 };

/* The value significand * 2^exponent. */
struct number {
    bool negative;
    int exponent;
    uint128 significand;
};

FP_INLINE uint64_t with_sign(enum fp_format format, bool negative, uint64_t magnitude)
{
    return negative ? fp_sign_bit(format) | magnitude : magnitude;
}

/* The operand is finite and not zero. */
FP_INLINE struct number unpack(enum fp_format format, uint64_t bits)
{
    int field = fp_magnitude(format, bits) >> fp_fraction_bits(format);
    uint64_t significand = bits & (fp_least_normal(format) - 1);
    if (field == 0)
        field = 1;
    else
        significand |= fp_least_normal(format);
    int shift = __builtin_clzll(significand) - (63 - LEADING_BIT);
    return (struct number){fp_is_negative(format, bits),
                           field - fp_bias(format) - fp_fraction_bits(format) - shift,
                           significand << shift};
}

FP_INLINE struct number widen(struct number x, int bits)
{
    return (struct number){x.negative, x.exponent - bits, x.significand << bits};
}

/* Bits that are shifted out leave a one in the last place, which keeps the value off a tie. */
FP_INLINE uint128 shift_right_sticky(uint128 value, int count)
{
    if (count >= 128)
        return value != 0;
    return value >> count | (value >> count << count != value);
}

/* Rounds a magnitude in fixed point, with 64 bits on each side, to an integer. */
FP_INLINE uint64_t round_fixed(uint128 fixed, bool negative, unsigned rounding)
{
    const uint64_t half = UINT64_C(1) << 63;
    uint64_t whole = fixed >> 64;
    uint64_t fraction = fixed;
    switch (rounding) {
    case FP_NEAREST_EVEN:
        return whole + (fraction > half - (whole & 1));
    case FP_DOWN:
        return whole + (fraction != 0 && negative);
    case FP_UP:
        return whole + (fraction != 0 && !negative);
    case FP_NEAREST_MAX:
        return whole + (fraction >= half);
    default:
        return whole;
    }
}

static uint64_t overflow(enum fp_format format, bool negative, struct fp_env env)
{
    bool stays_finite =
        env.rounding == FP_TOWARD_ZERO || env.rounding == (negative ? FP_UP : FP_DOWN);
    *env.flags |= FP_OVERFLOW | FP_INEXACT;
    return with_sign(format, negative, fp_infinity(format) - stays_finite);
}

/* The number is not zero. */
FP_INLINE uint64_t round_and_pack(enum fp_format format, struct number x, struct fp_env env)
{
    uint64_t high = x.significand >> 64;
    int leading = high ? 127 - __builtin_clzll(high) : 63 - __builtin_clzll(x.significand);
    int field = x.exponent + leading + fp_bias(format);
    int shift = 64 + fp_fraction_bits(format) - leading;
    uint128 fixed = shift >= 0 ? x.significand << shift : shift_right_sticky(x.significand, -shift);

    /* A result is tiny if it would be below the least normal with an unbounded exponent. */
    bool tiny = false;
    if (field < 1) {
        tiny =
            field < 0 || round_fixed(fixed, x.negative, env.rounding) < 2 * fp_least_normal(format);
        fixed = shift_right_sticky(fixed, 1 - field);
        field = 1;
    }
    if ((uint64_t)fixed != 0)
        *env.flags |= tiny ? FP_INEXACT | FP_UNDERFLOW : FP_INEXACT;

    /* The leading one, and a carry out of rounding, add themselves to the exponent field. */
    uint64_t magnitude = ((uint64_t)(field - 1) << fp_fraction_bits(format)) +
                         round_fixed(fixed, x.negative, env.rounding);
    if (magnitude >= fp_infinity(format))
        return overflow(format, x.negative, env);
    return with_sign(format, x.negative, magnitude);
}

static uint64_t nan_result(enum fp_format format, bool invalid, struct fp_env env)
{
    if (invalid)
        *env.flags |= FP_INVALID;
    return fp_canonical_nan(format);
}

FP_INLINE bool either_is_nan(enum fp_format format, uint64_t a, uint64_t b)
{
    return fp_is_nan(format, a) || fp_is_nan(format, b);
}

static uint64_t propagate_nan(enum fp_format format, uint64_t a, uint64_t b, struct fp_env env)
{
    return nan_result(format, fp_is_signalling(format, a) || fp_is_signalling(format, b), env);
}

FP_INLINE uint64_t cancelled(enum fp_format format, struct fp_env env)
{
    return with_sign(format, env.rounding == FP_DOWN, 0);
}

/* Both terms lead at bit 124 or 125 and end in 20 zeros, so that aligning them loses bits only
 * when they are too far apart to cancel. */
FP_INLINE uint64_t round_sum(enum fp_format format, struct number x, struct number y,
                             struct fp_env env)
{
    struct number sum = x.exponent >= y.exponent ? x : y;
    struct number lower = x.exponent >= y.exponent ? y : x;
    uint128 aligned = shift_right_sticky(lower.significand, sum.exponent - lower.exponent);
    if (sum.negative == lower.negative)
        sum.significand += aligned;
    else if (sum.significand > aligned)
        sum.significand -= aligned;
    else if (sum.significand < aligned)
        sum = (struct number){lower.negative, sum.exponent, aligned - sum.significand};
    else
        return cancelled(format, env);
    return round_and_pack(format, sum, env);
}

FP_INLINE struct number term(enum fp_format format, uint64_t bits)
{
    return widen(unpack(format, bits), 124 - LEADING_BIT);
}

FP_INLINE struct number product(enum fp_format format, uint64_t a, uint64_t b)
{
    struct number x = unpack(format, a);
    struct number y = unpack(format, b);
    struct number exact = {x.negative != y.negative, x.exponent + y.exponent,
                           x.significand * y.significand};
    return widen(exact, 124 - 2 * LEADING_BIT);
}

/* Neither zero, nor infinite, nor a NaN. */
FP_INLINE bool is_ordinary(enum fp_format format, uint64_t bits)
{
    return fp_magnitude(format, bits) - 1 < fp_infinity(format) - 1;
}

uint64_t soft_add(enum fp_format format, uint64_t a, uint64_t b, struct fp_env env)
{
    if (is_ordinary(format, a) && is_ordinary(format, b))
        return round_sum(format, term(format, a), term(format, b), env);
    if (either_is_nan(format, a, b))
        return propagate_nan(format, a, b, env);
    if ((a ^ b) == fp_sign_bit(format))
        return fp_is_zero(format, a) ? cancelled(format, env) : nan_result(format, true, env);
    return fp_magnitude(format, a) > fp_magnitude(format, b) ? a : b;
}

uint64_t soft_multiply(enum fp_format format, uint64_t a, uint64_t b, struct fp_env env)
{
    if (is_ordinary(format, a) && is_ordinary(format, b))
        return round_and_pack(format, product(format, a, b), env);
    if (either_is_nan(format, a, b))
        return propagate_nan(format, a, b, env);
    bool zero = fp_is_zero(format, a) || fp_is_zero(format, b);
    bool infinite = fp_is_infinite(format, a) || fp_is_infinite(format, b);
    if (zero && infinite)
        return nan_result(format, true, env);
    return with_sign(format, fp_is_negative(format, a ^ b), zero ? 0 : fp_infinity(format));
}

uint64_t soft_fused(enum fp_format format, uint64_t a, uint64_t b, uint64_t c, struct fp_env env)
{
    /* Such a product is exact. Zero times infinity is invalid even beside a quiet NaN. */
    if (!is_ordinary(format, a) || !is_ordinary(format, b))
        return soft_add(format, soft_multiply(format, a, b, env), c, env);
    if (is_ordinary(format, c))
        return round_sum(format, product(format, a, b), term(format, c), env);
    if (fp_is_zero(format, c))
        return soft_multiply(format, a, b, env);
    return fp_is_nan(format, c) ? propagate_nan(format, c, c, env) : c;
}

uint64_t soft_divide(enum fp_format format, uint64_t a, uint64_t b, struct fp_env env)
{
    bool negative = fp_is_negative(format, a ^ b);
    if (is_ordinary(format, a) && is_ordinary(format, b)) {
        struct number x = widen(unpack(format, a), 62);
        struct number y = unpack(format, b);
        uint128 quotient = x.significand / y.significand;
        quotient |= quotient * y.significand != x.significand;
        return round_and_pack(format, (struct number){negative, x.exponent - y.exponent, quotient},
                              env);
    }
    if (either_is_nan(format, a, b))
        return propagate_nan(format, a, b, env);
    if (fp_magnitude(format, a) == fp_magnitude(format, b))
        return nan_result(format, true, env);
    if (fp_is_zero(format, a) || fp_is_infinite(format, b))
        return with_sign(format, negative, 0);
    if (fp_is_finite(format, a))
        *env.flags |= FP_DIVIDE_BY_ZERO;
    return with_sign(format, negative, fp_infinity(format));
}

/* The host only gives a first guess. A Newton step never lands below the root's floor, so
 * counting down ends exactly on it. */
static uint64_t floor_sqrt(uint128 radicand)
{
    uint64_t guess = (uint64_t)(sqrt((double)(int64_t)(radicand >> 60)) * 0x1p30);
    uint64_t root = (guess + (uint64_t)(radicand / guess)) / 2;
    while ((uint128)root * root > radicand)
        root--;
    return root;
}

uint64_t soft_sqrt(enum fp_format format, uint64_t a, struct fp_env env)
{
    if (fp_is_nan(format, a))
        return propagate_nan(format, a, a, env);
    if (fp_is_zero(format, a) || a == fp_infinity(format))
        return a;
    if (fp_is_negative(format, a))
        return nan_result(format, true, env);
    struct number x = unpack(format, a);
    x = widen(x, 60 + (x.exponent & 1));
    uint128 root = floor_sqrt(x.significand);
    root |= root * root != x.significand;
    return round_and_pack(format, (struct number){false, x.exponent / 2, root}, env);
}

uint64_t soft_prefer_number(enum fp_format format, uint64_t a, uint64_t b, struct fp_env env)
{
    uint64_t nan = propagate_nan(format, a, b, env);
    if (!fp_is_nan(format, a))
        return a;
    return fp_is_nan(format, b) ? nan : b;
}

/* The greatest magnitude that the type has on that side of zero. */
static uint64_t integer_limit(enum fp_integer type, bool negative)
{
    uint64_t all_ones = UINT64_MAX >> (64 - fp_integer_bits(type));
    if (fp_integer_is_signed(type))
        return all_ones / 2 + negative;
    return negative ? 0 : all_ones;
}

uint64_t soft_to_integer(enum fp_format format, enum fp_integer type, uint64_t a, struct fp_env env)
{
    if (fp_is_zero(format, a))
        return 0;
    bool negative = fp_is_negative(format, a) && !fp_is_nan(format, a);
    uint64_t limit = integer_limit(type, negative);
    uint64_t two_to_64 = (uint64_t)(fp_bias(format) + 64) << fp_fraction_bits(format);
    if (fp_magnitude(format, a) < two_to_64) {
        struct number x = widen(unpack(format, a), 127 - LEADING_BIT);
        uint128 fixed = shift_right_sticky(x.significand, -64 - x.exponent);
        uint64_t magnitude = round_fixed(fixed, negative, env.rounding);
        if (magnitude <= limit) {
            if ((uint64_t)fixed != 0)
                *env.flags |= FP_INEXACT;
            return negative ? -magnitude : magnitude;
        }
    }
    *env.flags |= FP_INVALID;
    return negative ? -limit : limit;
}

uint64_t soft_from_integer(enum fp_format format, bool negative, uint64_t magnitude,
                           struct fp_env env)
{
    if (magnitude == 0)
        return 0;
    return round_and_pack(format, (struct number){negative, 0, magnitude}, env);
}

uint64_t soft_convert(enum fp_format to, enum fp_format from, uint64_t a, struct fp_env env)
{
    if (is_ordinary(from, a))
        return round_and_pack(to, unpack(from, a), env);
    if (fp_is_nan(from, a))
        return nan_result(to, fp_is_signalling(from, a), env);
    return with_sign(to, fp_is_negative(from, a), fp_is_zero(from, a) ? 0 : fp_infinity(to));
}
