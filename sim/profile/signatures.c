#include "sim/profile/signatures.h"

#include <glib.h>
#include <string.h>

enum { SLOT_BITS = 9 };
G_STATIC_ASSERT(1 << SLOT_BITS == 2 * SIGNATURES_KEPT);

/* The slot that holds `value`, or the empty one where it belongs. */
static unsigned slot_of(const struct signatures *set, uint64_t value)
{
    unsigned slot = value >> (64 - SLOT_BITS);
    while (set->slots[slot] && set->all[set->slots[slot] - 1].value != value)
        slot = (slot + 1) % G_N_ELEMENTS(set->slots);
    return slot;
}

static void restart(struct signatures *set, uint64_t clear_bits)
{
    set->clear_bits = clear_bits;
    set->count = 0;
    memset(set->slots, 0, sizeof set->slots);
}

void signatures_clear(struct signatures *set)
{
    restart(set, 0);
}

static void insert(struct signatures *set, struct signature signature)
{
    if (!signatures_cover(set, signature.value))
        return;
    uint16_t *slot = &set->slots[slot_of(set, signature.value)];
    if (!*slot) {
        set->all[set->count++] = signature;
        *slot = set->count;
    }
}

void signatures_add(struct signatures *set, struct signature signature)
{
    insert(set, signature);
    while (set->count == SIGNATURES_KEPT) {
        restart(set, set->clear_bits << 1 | 1);
        for (unsigned i = 0; i < SIGNATURES_KEPT; i++)
            insert(set, set->all[i]);
    }
}

const struct signature *signatures_find(const struct signatures *set, uint64_t value)
{
    unsigned index = set->slots[slot_of(set, value)];
    return index ? &set->all[index - 1] : NULL;
}

const struct signature *signatures_nearest(const struct signatures *set, uint64_t time)
{
    if (!set->count)
        return NULL;
    const struct signature *low = set->all, *high = low + set->count - 1;
    while (high - low > 1) {
        const struct signature *middle = low + (high - low) / 2;
        *(middle->time <= time ? &low : &high) = middle;
    }
    return 2 * time <= low->time + high->time ? low : high;
}
