/* The hash by which the predictors index their tables. */
#pragma once

#include <stdint.h>

/* Spreads keys evenly over `size` entries, which need not be a power of two. */
static inline unsigned table_index(uint64_t key, unsigned size)
{
    return (key * UINT64_C(0x9e3779b97f4a7c15) >> 32) * size >> 32;
}
