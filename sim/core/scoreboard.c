/* A register that is not in core->late has no stamp beyond core->cycle. */
#include "sim/core/scoreboard.h"

/* Returns whether a register that the block touches is late even now. */
static bool expire_stamps(struct core *core)
{
    uint64_t late = core->late;
    for (uint64_t regs = late & core->block->touches; regs; regs &= regs - 1) {
        if (stamp_cycle(core->times[TIME_OF_ADDRESS + __builtin_ctzll(regs)]) <= core->cycle)
            late ^= regs & -regs;
    }
    core->late = late;
    return late & core->block->touches;
}

/* Often the first group waits for all that is late, and the schedule holds from there. */
void scoreboard_enter_block(struct core *core)
{
    if (!expire_stamps(core))
        return;
    int64_t start = core->cycle;
    core->wait = core->block->timing.waits;
    if (scoreboard_issue_through(core, 0) && core->cycle != start && !expire_stamps(core))
        return;
    const struct wait *next = core->wait;
    scoreboard_turn_careful(core);
    core->wait = next;
}

static void stamp_result(struct core *core, const struct result *result, uint64_t stamp)
{
    uint64_t as_address = stamp_after(stamp, result->address_delay);
    core->times[TIME_OF_VALUE + result->reg] = stamp;
    core->times[TIME_OF_ADDRESS + result->reg] = as_address;
    core->late |= (uint64_t)(stamp_cycle(as_address) > core->cycle) << result->reg;
}

static void clear_stamps(struct core *core, uint64_t regs)
{
    core->late &= ~regs;
    for (; regs; regs &= regs - 1) {
        core->times[TIME_OF_VALUE + __builtin_ctzll(regs)] = 0;
        core->times[TIME_OF_ADDRESS + __builtin_ctzll(regs)] = 0;
    }
}

bool scoreboard_leave_block(struct core *core)
{
    const struct block *block = core->block;
    const struct block_timing *timing = &block->timing;
    const struct result *results = timing->results;
    if (!core->careful) {
        int64_t start = core->cycle;
        scoreboard_charge_schedule(core, block);
        for (const struct result *result = results; result < results + block->late_results;
             result++) {
            stamp_result(core, result,
                         stamp_at(start + result->cycle + result->latency, FROM_CORE));
        }
        return true;
    }
    if (!scoreboard_issue_through(core, timing->group_count - 1))
        return scoreboard_await_miss(core);
    core->careful = false;
    core->counts.cycles[USE_ISSUE] += timing->group_count;
    core->cycle += timing->group_count;
    clear_stamps(core, core->late & timing->writes);
    for (unsigned i = 0; i < timing->result_count; i++) {
        uint64_t scheduled =
            stamp_after(core->times[TIME_OF_GROUP + results[i].group], results[i].latency);
        stamp_result(core, &results[i], stamp_later(scheduled, core->times[results[i].load_time]));
    }
    return true;
}

void scoreboard_resolve(struct core *core, unsigned miss, uint64_t arrival)
{
    for (uint64_t regs = core->late; regs; regs &= regs - 1) {
        stamp_resolve(&core->times[TIME_OF_VALUE + __builtin_ctzll(regs)], miss, arrival);
        stamp_resolve(&core->times[TIME_OF_ADDRESS + __builtin_ctzll(regs)], miss, arrival);
    }
    for (unsigned load = 0; core->careful && load < core->block->timing.load_count; load++)
        stamp_resolve(&core->times[TIME_OF_LOAD + load], miss, arrival);
}

void scoreboard_reset(struct core *core)
{
    core->careful = false;
    core->late = 0;
    memset(core->times, 0, TIME_ZERO * sizeof *core->times);
}
