/* IEEE 754 arithmetic in integers, right for every operand and rounding mode. Operands and results
 * are a value's own bits, not register images. */
#pragma once

#include "isa/float/format.h"

uint64_t soft_add(enum fp_format format, uint64_t a, uint64_t b, struct fp_env env);
uint64_t soft_multiply(enum fp_format format, uint64_t a, uint64_t b, struct fp_env env);
uint64_t soft_divide(enum fp_format format, uint64_t a, uint64_t b, struct fp_env env);
uint64_t soft_sqrt(enum fp_format format, uint64_t a, struct fp_env env);

/* a * b + c, rounded once. */
uint64_t soft_fused(enum fp_format format, uint64_t a, uint64_t b, uint64_t c, struct fp_env env);

/* The result of fmin and fmax when at least one operand is a NaN. */
uint64_t soft_prefer_number(enum fp_format format, uint64_t a, uint64_t b, struct fp_env env);

/* The result saturates, and is in two's complement over all 64 bits. */
uint64_t soft_to_integer(enum fp_format format, enum fp_integer type, uint64_t a,
                         struct fp_env env);
uint64_t soft_from_integer(enum fp_format format, bool negative, uint64_t magnitude,
                           struct fp_env env);
uint64_t soft_convert(enum fp_format to, enum fp_format from, uint64_t a, struct fp_env env);
