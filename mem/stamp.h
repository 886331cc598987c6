/* A stamp says in which cycle a value is ready, and who supplied it. Later stamps compare greater.
 *
 * While a miss is outstanding its stamp is pending: it names the miss, and holds in place of the
 * cycle the delay that follows the line's arrival. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum supplier { FROM_CORE, FROM_L2, FROM_L3, FROM_OTHER_CACHE, FROM_MEMORY };

enum { STAMP_CYCLE_SHIFT = 3, STAMP_MISS_SHIFT = 32 };

#define STAMP_PENDING (UINT64_C(1) << 62)

/* Not a time: the access found no buffer or way, and must be made again after the next arrival. */
#define STAMP_REFUSED UINT64_MAX

static inline uint64_t stamp_at(int64_t cycle, enum supplier supplier)
{
    return (uint64_t)cycle << STAMP_CYCLE_SHIFT | supplier;
}

static inline int64_t stamp_cycle(uint64_t stamp)
{
    return stamp >> STAMP_CYCLE_SHIFT;
}

static inline enum supplier stamp_supplier(uint64_t stamp)
{
    return (enum supplier)(stamp & ((1 << STAMP_CYCLE_SHIFT) - 1));
}

static inline uint64_t stamp_after(uint64_t stamp, unsigned cycles)
{
    return stamp + ((uint64_t)cycles << STAMP_CYCLE_SHIFT);
}

static inline uint64_t stamp_later(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static inline uint64_t stamp_pending(unsigned miss)
{
    return STAMP_PENDING | (uint64_t)miss << STAMP_MISS_SHIFT;
}

/* Gives a stamp its time if it was waiting for `miss`, whose line came at `arrival`. */
static inline void stamp_resolve(uint64_t *stamp, unsigned miss, uint64_t arrival)
{
    if (*stamp >> STAMP_MISS_SHIFT == stamp_pending(miss) >> STAMP_MISS_SHIFT)
        *stamp = arrival + (uint32_t)*stamp;
}
