/* The signatures of an invocation's live-ins, in the order in which they first came. When there are
 * too many, the set keeps those with one more low bit clear. That sample depends on the values
 * alone, so two invocations keep the same ones. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { SIGNATURES_KEPT = 256 };

struct signature {
    uint64_t value;
    uint64_t time; /* instructions since the invocation began */
};

struct signatures {
    uint64_t clear_bits;
    unsigned count;
    struct signature all[SIGNATURES_KEPT];
    uint16_t slots[2 * SIGNATURES_KEPT]; /* an open-addressed index into `all`, plus 1 */
};

/* Folds one more word of the live-ins into a signature. */
static inline uint64_t signature_extend(uint64_t signature, uint64_t word)
{
    for (int round = 0; round < 2; round++) {
        signature = (signature + word + 1) * UINT64_C(0x9e3779b97f4a7c15);
        signature ^= signature >> 32;
    }
    return signature;
}

/* Whether the set would hold `value`, had that come. */
static inline bool signatures_cover(const struct signatures *set, uint64_t value)
{
    return !(value & set->clear_bits);
}

void signatures_clear(struct signatures *set);
void signatures_add(struct signatures *set, struct signature signature);
const struct signature *signatures_find(const struct signatures *set, uint64_t value);
/* NULL if the set is empty. */
const struct signature *signatures_nearest(const struct signatures *set, uint64_t time);
