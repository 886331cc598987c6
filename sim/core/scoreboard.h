/* When groups issue. A group waits as a whole for the last of its operands. */
#pragma once

#include "sim/core/core.h"

/* Leaves the block's schedule behind, after its first `groups_issued` groups. */
void scoreboard_turn_careful(struct core *core, unsigned groups_issued);

/* Issues groups up to and including `group`; false if one waits for a miss. */
bool scoreboard_issue_through(struct core *core, unsigned group);

/* Decides whether the block can keep to its schedule, given the registers that are late. */
void scoreboard_enter_block(struct core *core);

/* Issues what is left of the block, and stamps the results that it leaves late. */
bool scoreboard_leave_block(struct core *core);

void scoreboard_resolve(struct core *core, unsigned miss, uint64_t arrival);

/* Forgets every operation in flight. */
void scoreboard_reset(struct core *core);

/* Sets core->now to the cycle in which `op` issues; false if its turn has not come. */
static inline bool scoreboard_take_turn(struct core *core, struct op *op)
{
    core->op = op;
    if (core->careful && core->groups_issued <= op->group &&
        !scoreboard_issue_through(core, op->group))
        return false;
    core->next = core->careful ? core->cycle - 1 : core->cycle + op->cycle;
    if (core->next > core->limit)
        return false;
    core->now = core->next;
    return true;
}

/* Records that the load `op`, issued now, completes at `stamp` instead of after `latency`. */
static inline void scoreboard_loaded(struct core *core, const struct op *op, uint64_t stamp,
                                     unsigned latency)
{
    if (stamp_cycle(stamp) <= core->now + latency)
        return;
    if (!core->careful)
        scoreboard_turn_careful(core, op->group + 1);
    core->times[TIME_OF_LOAD + op->load] = stamp;
}

/* The cost of a block that kept to its schedule. */
static inline void scoreboard_charge_schedule(struct core *core, const struct block *block)
{
    core->counts.cycles[USE_ISSUE] += block->issue_cycles;
    core->counts.cycles[USE_OPERAND] += block->stall_cycles;
    core->cycle += block->cycles;
}
