/* Always steps the core that is earliest, for as long as it stays so.
 *
 * chip->turns has an entry for every core, in order: the cycle of its next event, and below that
 * its number. While a core acts, it stays first. */
#pragma once

#include "sim/core/chip.h"

static inline uint64_t turn_of(const struct core *core)
{
    return (uint64_t)MIN(core->next, core->next_arrival) << CORE_BITS | core->id;
}

static inline int64_t turn_cycle(uint64_t turn)
{
    return (int64_t)(turn >> CORE_BITS);
}

/* Puts the acting core back in its place. Among the first few, that takes no host branch. */
static inline void turns_requeue(struct chip *chip, const struct core *acting)
{
    uint64_t *turns = chip->turns;
    uint64_t later = turn_of(acting);
    unsigned at = 0;
    for (; at + 1 < FEWEST_TURNS; at++) {
        turns[at] = MIN(later, turns[at + 1]);
        later = MAX(later, turns[at + 1]);
    }
    for (; later > turns[at + 1]; at++)
        turns[at] = turns[at + 1];
    turns[at] = later;
}

/* The last cycle in which the acting core is ahead of every other, of its own arrivals and of the
 * platform. */
static inline int64_t turns_limit(const struct chip *chip, const struct core *acting)
{
    int64_t rival = (int64_t)(chip->turns[1] - acting->id) >> CORE_BITS;
    int64_t event = MIN(chip->until, acting->next_arrival);
    return MIN(rival, event - 1);
}

/* Makes the earliest core the acting one. It may take a turn if core->next <= core->limit. */
static inline struct core *turns_begin(struct chip *chip)
{
    struct core *core = chip->acting = &chip->cores[chip->turns[0] % MAX_CORES];
    core->limit = turns_limit(chip, core);
    return core;
}
