/* When groups issue. A group waits as a whole for the last of its operands. */
#pragma once

#include "sim/core/core.h"

/* Leaves the block's schedule behind. The groups so far will get the times that they had. */
static inline void scoreboard_turn_careful(struct core *core)
{
    enum { USUAL_LOADS = 4 };
    const struct block_timing *timing = &core->block->timing;
    core->careful = true;
    core->wait = timing->inner_waits;
    memset(&core->times[TIME_OF_LOAD], 0, USUAL_LOADS * sizeof *core->times);
    if (timing->load_count > USUAL_LOADS)
        memset(&core->times[TIME_OF_LOAD], 0, timing->load_count * sizeof *core->times);
}

/* Issues groups up to and including `group`; false if one waits for a miss. */
static inline bool scoreboard_issue_through(struct core *core, unsigned group)
{
    const struct wait *wait = core->wait;
    if (wait->group > group)
        return true;
    int64_t origin = core->cycle;
    for (; wait->group <= group; wait++) {
        uint64_t ready = core->times[wait->time];
        int64_t stall = stamp_cycle(ready) + wait->delay - wait->group - origin;
        if (stall > 0) {
            if (G_UNLIKELY(ready >= STAMP_PENDING))
                break;
            core->counts.cycles[USE_OPERAND + stamp_supplier(ready)] += stall;
            origin += stall;
        }
        core->times[TIME_OF_GROUP + wait->group] = stamp_at(origin + wait->group, FROM_CORE);
    }
    core->wait = wait;
    core->cycle = origin;
    return wait->group > group;
}

static inline bool scoreboard_await_miss(struct core *core)
{
    core->waiting = USE_MEMORY;
    core->next = CYCLE_NEVER;
    return false;
}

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
    if (core->careful && !scoreboard_issue_through(core, op->group))
        return scoreboard_await_miss(core);
    core->next = core->cycle + (core->careful ? op->group : op->cycle);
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
        scoreboard_turn_careful(core);
    core->times[TIME_OF_LOAD + op->load] = stamp;
}

/* The cost of a block that kept to its schedule. */
static inline void scoreboard_charge_schedule(struct core *core, const struct block *block)
{
    core->counts.cycles[USE_ISSUE] += block->issue_cycles;
    core->counts.cycles[USE_OPERAND] += block->stall_cycles;
    core->cycle += block->cycles;
}
