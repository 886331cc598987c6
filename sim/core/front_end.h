/* From one block to the next: the branch's penalty, translation and instruction fetch. */
#pragma once

#include "sim/core/core.h"

/* Brings a core that is leaving or entering a block to the first operation of the one at hart.pc.
 */
bool front_end_advance(struct core *core);

/* The same for a functional run, which has only to find the block. */
void front_end_find_block(struct core *core);

/* At the start of a block in a functional run: takes only its first instruction, if the rest could
 * bring the core's count past `count`. */
void front_end_stop_at(struct core *core, uint64_t count);

static inline void front_end_charge(struct core *core, unsigned penalty)
{
    core->counts.cycles[USE_BRANCH] += penalty;
    core->cycle += penalty;
}

static inline bool front_end_has_fetched(const struct core *core, const struct block *block)
{
    return block->fetched[core->id] == core->caches.l1i.epoch;
}
