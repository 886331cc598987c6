/* Bit-exact arithmetic of the F and D extensions, on register images.
 *
 * Nearly all of a program's operations round to nearest even, find the inexact flag already set and
 * give an unremarkable result. They can raise no new flag, so the host computes them inline. All
 * others go to soft.c. `format` should be a constant, so that each call folds to one format. */
#pragma once

#include "isa/float/format.h"
#include "isa/float/host.h"
#include "isa/float/soft.h"

#define FP_LIKELY(condition) __builtin_expect(!!(condition), 1)

/* The host rounds as the guest asks, and whether it had to round is no news. */
FP_INLINE bool fp_host_may_round(struct fp_env env)
{
    return env.rounding == FP_NEAREST_EVEN && (*env.flags & FP_INEXACT);
}

/* Such a result rules out every flag but inexact. The least normal may come of an underflow. */
FP_INLINE bool fp_is_unremarkable(enum fp_format format, uint64_t bits)
{
    uint64_t least = fp_least_normal(format) + 1;
    return fp_magnitude(format, bits) - least < fp_infinity(format) - least;
}

/* A sum that is too small to be normal is exact, so any finite one will do. */
FP_INLINE uint64_t fp_add_bits(enum fp_format format, uint64_t a, uint64_t b, struct fp_env env)
{
    uint64_t sum = HOST_OPERATE(format, a, +, b);
    if (FP_LIKELY(fp_host_may_round(env) && fp_is_finite(format, sum)))
        return fp_image(format, sum);
    return fp_image(format, soft_add(format, a, b, env));
}

FP_INLINE uint64_t fp_add(enum fp_format format, uint64_t a, uint64_t b, struct fp_env env)
{
    return fp_add_bits(format, fp_read(format, a), fp_read(format, b), env);
}

FP_INLINE uint64_t fp_subtract(enum fp_format format, uint64_t a, uint64_t b, struct fp_env env)
{
    return fp_add_bits(format, fp_read(format, a), fp_read(format, b) ^ fp_sign_bit(format), env);
}

/* With a zero factor nothing is rounded, so a finite result raises no flag. */
FP_INLINE bool fp_has_zero_factor(enum fp_format format, uint64_t a, uint64_t b, uint64_t result)
{
    return (fp_is_zero(format, a) || fp_is_zero(format, b)) && fp_is_finite(format, result);
}

FP_INLINE uint64_t fp_multiply(enum fp_format format, uint64_t a, uint64_t b, struct fp_env env)
{
    a = fp_read(format, a);
    b = fp_read(format, b);
    uint64_t product = HOST_OPERATE(format, a, *, b);
    if (FP_LIKELY(fp_host_may_round(env) && fp_is_unremarkable(format, product)) ||
        fp_has_zero_factor(format, a, b, product))
        return fp_image(format, product);
    return fp_image(format, soft_multiply(format, a, b, env));
}

FP_INLINE uint64_t fp_divide(enum fp_format format, uint64_t a, uint64_t b, struct fp_env env)
{
    a = fp_read(format, a);
    b = fp_read(format, b);
    uint64_t quotient = HOST_OPERATE(format, a, /, b);
    if (FP_LIKELY(fp_host_may_round(env) && fp_is_unremarkable(format, quotient)))
        return fp_image(format, quotient);
    return fp_image(format, soft_divide(format, a, b, env));
}

FP_INLINE uint64_t fp_sqrt(enum fp_format format, uint64_t a, struct fp_env env)
{
    a = fp_read(format, a);
    if (FP_LIKELY(fp_host_may_round(env) && a <= fp_infinity(format)))
        return fp_image(format, host_sqrt(format, a));
    return fp_image(format, soft_sqrt(format, a, env));
}

FP_INLINE uint64_t fp_fused(enum fp_format format, uint64_t a, uint64_t b, uint64_t c,
                            bool negate_product, bool negate_addend, struct fp_env env)
{
    a = fp_read(format, a) ^ (negate_product ? fp_sign_bit(format) : 0);
    b = fp_read(format, b);
    c = fp_read(format, c) ^ (negate_addend ? fp_sign_bit(format) : 0);
    if (FP_LIKELY(fp_host_may_round(env))) {
        uint64_t sum = host_fused(format, a, b, c);
        if (FP_LIKELY(fp_is_unremarkable(format, sum)) || fp_has_zero_factor(format, a, b, sum))
            return fp_image(format, sum);
    }
    return fp_image(format, soft_fused(format, a, b, c, env));
}

/* Orders numbers as unsigned integers, with -0 below +0. */
FP_INLINE uint64_t fp_rank(enum fp_format format, uint64_t bits)
{
    return fp_is_negative(format, bits) ? fp_magnitude(format, ~bits) : bits | fp_sign_bit(format);
}

FP_INLINE bool fp_are_ordered(enum fp_format format, uint64_t a, uint64_t b)
{
    return FP_LIKELY(!__builtin_isunordered(host_value(format, a), host_value(format, b)));
}

FP_INLINE uint64_t fp_extreme(enum fp_format format, uint64_t a, uint64_t b, bool least,
                              struct fp_env env)
{
    a = fp_read(format, a);
    b = fp_read(format, b);
    if (fp_are_ordered(format, a, b))
        return fp_image(format, (fp_rank(format, a) < fp_rank(format, b)) == least ? a : b);
    return fp_image(format, soft_prefer_number(format, a, b, env));
}

FP_INLINE uint64_t fp_minimum(enum fp_format format, uint64_t a, uint64_t b, struct fp_env env)
{
    return fp_extreme(format, a, b, true, env);
}

FP_INLINE uint64_t fp_maximum(enum fp_format format, uint64_t a, uint64_t b, struct fp_env env)
{
    return fp_extreme(format, a, b, false, env);
}

/* Equality objects to signalling NaNs only; the two orderings object to every NaN. */
FP_INLINE uint64_t fp_equal(enum fp_format format, uint64_t a, uint64_t b, struct fp_env env)
{
    a = fp_read(format, a);
    b = fp_read(format, b);
    if (fp_are_ordered(format, a, b))
        return host_value(format, a) == host_value(format, b);
    if (fp_is_signalling(format, a) || fp_is_signalling(format, b))
        *env.flags |= FP_INVALID;
    return 0;
}

FP_INLINE uint64_t fp_precedes(enum fp_format format, uint64_t a, uint64_t b, bool or_equals,
                               struct fp_env env)
{
    a = fp_read(format, a);
    b = fp_read(format, b);
    if (fp_are_ordered(format, a, b))
        return or_equals ? host_value(format, a) <= host_value(format, b)
                         : host_value(format, a) < host_value(format, b);
    *env.flags |= FP_INVALID;
    return 0;
}

FP_INLINE uint64_t fp_less(enum fp_format format, uint64_t a, uint64_t b, struct fp_env env)
{
    return fp_precedes(format, a, b, false, env);
}

FP_INLINE uint64_t fp_less_equal(enum fp_format format, uint64_t a, uint64_t b, struct fp_env env)
{
    return fp_precedes(format, a, b, true, env);
}

FP_INLINE uint64_t fp_sign_xor(enum fp_format format, uint64_t a, uint64_t b)
{
    return fp_image(format, fp_read(format, a) ^ (fp_read(format, b) & fp_sign_bit(format)));
}

FP_INLINE uint64_t fp_sign_copy(enum fp_format format, uint64_t a, uint64_t b)
{
    return fp_image(format, fp_magnitude(format, fp_read(format, a)) |
                                (fp_read(format, b) & fp_sign_bit(format)));
}

FP_INLINE uint64_t fp_sign_negate(enum fp_format format, uint64_t a, uint64_t b)
{
    return fp_sign_copy(format, a, b) ^ fp_sign_bit(format);
}

/* Bits 0 to 7 run from negative to positive infinity; 8 and 9 are signalling and quiet NaNs. */
FP_INLINE uint64_t fp_classify(enum fp_format format, uint64_t a)
{
    a = fp_read(format, a);
    if (fp_is_nan(format, a))
        return fp_is_signalling(format, a) ? 1 << 8 : 1 << 9;
    uint64_t magnitude = fp_magnitude(format, a);
    int steps_from_zero = (magnitude > 0) + (magnitude >= fp_least_normal(format)) +
                          (magnitude == fp_infinity(format));
    return fp_is_negative(format, a) ? 1 << (3 - steps_from_zero) : 1 << (4 + steps_from_zero);
}

/* Whether the value, once truncated, surely fits both `type` and the host's int64_t. */
FP_INLINE bool fp_truncates_into(enum fp_integer type, double value)
{
    double limit = type == FP_INT32 ? 0x1p31 : type == FP_UINT32 ? 0x1p32 : 0x1p63;
    return fp_integer_is_signed(type) ? __builtin_fabs(value) < limit : value > -1 && value < limit;
}

FP_INLINE uint64_t fp_to_integer(enum fp_format format, enum fp_integer type, uint64_t a,
                                 struct fp_env env)
{
    a = fp_read(format, a);
    double value = host_value(format, a);
    int64_t result;
    if (FP_LIKELY(env.rounding == FP_TOWARD_ZERO && fp_truncates_into(type, value))) {
        result = (int64_t)value;
        if (!(*env.flags & FP_INEXACT) && (double)result != value)
            *env.flags |= FP_INEXACT;
    } else {
        result = soft_to_integer(format, type, a, env);
    }
    return fp_integer_bits(type) == 32 ? (int32_t)result : result;
}

FP_INLINE uint64_t fp_from_integer(enum fp_format format, enum fp_integer type, uint64_t a,
                                   struct fp_env env)
{
    int64_t value = (int64_t)a;
    if (fp_integer_bits(type) == 32)
        value = fp_integer_is_signed(type) ? (int64_t)(int32_t)a : (int64_t)(uint32_t)a;
    bool fits_host = type != FP_UINT64 || value >= 0;
    int64_t exact_limit = 2 * fp_least_normal(format);
    bool exact = value >= -exact_limit && value <= exact_limit;
    if (FP_LIKELY(fits_host && (exact || fp_host_may_round(env))))
        return fp_image(format, HOST_BITS(format, value));
    bool negative = fits_host && value < 0;
    uint64_t magnitude = negative ? -(uint64_t)value : (uint64_t)value;
    return fp_image(format, soft_from_integer(format, negative, magnitude, env));
}

FP_INLINE uint64_t fp_convert(enum fp_format to, enum fp_format from, uint64_t a, struct fp_env env)
{
    a = fp_read(from, a);
    uint64_t result = HOST_BITS(to, host_value(from, a));
    bool exact = to == FP_DOUBLE ? !fp_is_nan(from, a) : fp_is_zero(from, a);
    if (FP_LIKELY(exact || (fp_host_may_round(env) && fp_is_unremarkable(to, result))))
        return fp_image(to, result);
    return fp_image(to, soft_convert(to, from, a, env));
}
