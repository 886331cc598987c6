/* The host's floating-point unit, on a value's own bits. It rounds to nearest even, as IEEE 754
 * fixes for every host. Its flags and NaN payloads vary, so nothing may depend on them. */
#pragma once

#include "isa/float/format.h"

#include <float.h>

#if FLT_EVAL_METHOD != 0 || defined(__FAST_MATH__)
#error "The host must round every operation to its own format: build without -ffast-math"
#endif

union host_single {
    uint32_t bits;
    float value;
};

union host_double {
    uint64_t bits;
    double value;
};

FP_INLINE float host_single(uint64_t bits)
{
    return (union host_single){.bits = (uint32_t)bits}.value;
}

FP_INLINE double host_double(uint64_t bits)
{
    return (union host_double){.bits = bits}.value;
}

FP_INLINE uint64_t host_single_bits(float value)
{
    return (union host_single){.value = value}.bits;
}

FP_INLINE uint64_t host_double_bits(double value)
{
    return (union host_double){.value = value}.bits;
}

/* Exact for both formats. */
FP_INLINE double host_value(enum fp_format format, uint64_t bits)
{
    return format == FP_SINGLE ? host_single(bits) : host_double(bits);
}

/* Rounds once, straight from the type of `value`. */
#define HOST_BITS(format, value)                                                                   \
    ((format) == FP_SINGLE ? host_single_bits((float)(value)) : host_double_bits((double)(value)))

#define HOST_OPERATE(format, a, operation, b)                                                      \
    ((format) == FP_SINGLE ? host_single_bits(host_single(a) operation host_single(b))             \
                           : host_double_bits(host_double(a) operation host_double(b)))

FP_INLINE uint64_t host_sqrt(enum fp_format format, uint64_t a)
{
    return format == FP_SINGLE ? host_single_bits(__builtin_sqrtf(host_single(a)))
                               : host_double_bits(__builtin_sqrt(host_double(a)));
}

/* Baseline x86-64 has no fused instruction, and a call to libm would spill the caller's registers,
 * so there the instruction is named outright behind a test of the processor. */
FP_INLINE uint64_t host_fused(enum fp_format format, uint64_t a, uint64_t b, uint64_t c)
{
#if defined(__x86_64__) && !defined(__FMA__)
    if (__builtin_expect(__builtin_cpu_supports("fma") != 0, 1)) {
        if (format == FP_SINGLE) {
            float sum = host_single(c);
            __asm__ volatile("vfmadd231ss %2, %1, %0"
                             : "+x"(sum)
                             : "x"(host_single(a)), "x"(host_single(b)));
            return host_single_bits(sum);
        }
        double sum = host_double(c);
        __asm__ volatile("vfmadd231sd %2, %1, %0"
                         : "+x"(sum)
                         : "x"(host_double(a)), "x"(host_double(b)));
        return host_double_bits(sum);
    }
    return fp_canonical_nan(format); /* which sends the caller to the integer arithmetic */
#else
    return format == FP_SINGLE
               ? host_single_bits(__builtin_fmaf(host_single(a), host_single(b), host_single(c)))
               : host_double_bits(__builtin_fma(host_double(a), host_double(b), host_double(c)));
#endif
}
