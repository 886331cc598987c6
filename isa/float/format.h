/* The two IEEE 754 formats, and how their values sit in a 64-bit register. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define FP_INLINE static inline __attribute__((always_inline))

enum fp_format { FP_SINGLE, FP_DOUBLE };

/* Numbered as in frm. */
enum fp_rounding { FP_NEAREST_EVEN, FP_TOWARD_ZERO, FP_DOWN, FP_UP, FP_NEAREST_MAX };

/* Numbered as in the rs2 field of a conversion. */
enum fp_integer { FP_INT32, FP_UINT32, FP_INT64, FP_UINT64 };

/* The bits of fflags. */
enum fp_flag {
    FP_INEXACT = 1,
    FP_UNDERFLOW = 2,
    FP_OVERFLOW = 4,
    FP_DIVIDE_BY_ZERO = 8,
    FP_INVALID = 16,
};

struct fp_env {
    unsigned rounding; /* an enum fp_rounding; the caller resolves the dynamic mode */
    uint32_t *flags;   /* exceptions are or-ed in */
};

FP_INLINE int fp_fraction_bits(enum fp_format format)
{
    return format == FP_SINGLE ? 23 : 52;
}

FP_INLINE int fp_bias(enum fp_format format)
{
    return format == FP_SINGLE ? 127 : 1023;
}

FP_INLINE uint64_t fp_sign_bit(enum fp_format format)
{
    return UINT64_C(1) << (format == FP_SINGLE ? 31 : 63);
}

FP_INLINE uint64_t fp_least_normal(enum fp_format format)
{
    return UINT64_C(1) << fp_fraction_bits(format);
}

FP_INLINE uint64_t fp_infinity(enum fp_format format)
{
    return fp_sign_bit(format) - fp_least_normal(format);
}

FP_INLINE uint64_t fp_canonical_nan(enum fp_format format)
{
    return fp_infinity(format) | fp_least_normal(format) >> 1;
}

FP_INLINE uint64_t fp_box(uint32_t bits)
{
    return UINT64_C(0xffffffff00000000) | bits;
}

/* From a register image to the value's own bits. */
FP_INLINE uint64_t fp_read(enum fp_format format, uint64_t image)
{
    if (format == FP_DOUBLE)
        return image;
    return image >= fp_box(0) ? (uint32_t)image : fp_canonical_nan(format);
}

/* From a value's own bits to its register image. */
FP_INLINE uint64_t fp_image(enum fp_format format, uint64_t bits)
{
    return format == FP_SINGLE ? fp_box(bits) : bits;
}

/* Magnitudes are ordered as integers: zero, subnormal, normal, infinity, signalling, quiet. */
FP_INLINE uint64_t fp_magnitude(enum fp_format format, uint64_t bits)
{
    return bits & (fp_sign_bit(format) - 1);
}

FP_INLINE bool fp_is_negative(enum fp_format format, uint64_t bits)
{
    return bits & fp_sign_bit(format);
}

FP_INLINE bool fp_is_zero(enum fp_format format, uint64_t bits)
{
    return fp_magnitude(format, bits) == 0;
}

FP_INLINE bool fp_is_finite(enum fp_format format, uint64_t bits)
{
    return fp_magnitude(format, bits) < fp_infinity(format);
}

FP_INLINE bool fp_is_infinite(enum fp_format format, uint64_t bits)
{
    return fp_magnitude(format, bits) == fp_infinity(format);
}

FP_INLINE bool fp_is_nan(enum fp_format format, uint64_t bits)
{
    return fp_magnitude(format, bits) > fp_infinity(format);
}

FP_INLINE bool fp_is_signalling(enum fp_format format, uint64_t bits)
{
    return fp_is_nan(format, bits) && fp_magnitude(format, bits) < fp_canonical_nan(format);
}

FP_INLINE bool fp_integer_is_signed(enum fp_integer type)
{
    return type == FP_INT32 || type == FP_INT64;
}

FP_INLINE int fp_integer_bits(enum fp_integer type)
{
    return type == FP_INT32 || type == FP_UINT32 ? 32 : 64;
}
