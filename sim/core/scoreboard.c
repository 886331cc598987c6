/* A register that is not in core->late has no stamp beyond core->cycle. */
#include "sim/core/scoreboard.h"

void scoreboard_turn_careful(struct core *core, unsigned groups_issued)
{
    const struct block_timing *timing = &core->block->timing;
    core->careful = true;
    core->groups_issued = groups_issued;
    for (unsigned load = 0; load < timing->load_count; load++)
        core->times[TIME_OF_LOAD + load] = 0;
    unsigned elapsed = 0;
    for (unsigned group = 0; group < groups_issued; group++) {
        elapsed = timing->groups[group].cycle;
        core->times[TIME_OF_GROUP + group] = stamp_at(core->cycle + elapsed++, FROM_CORE);
    }
    core->counts.cycles[USE_ISSUE] += groups_issued;
    core->counts.cycles[USE_OPERAND] += elapsed - groups_issued;
    core->cycle += elapsed;
}

bool scoreboard_issue_through(struct core *core, unsigned group)
{
    const struct block_timing *timing = &core->block->timing;
    unsigned next = core->groups_issued;
    const struct wait *wait = timing->waits + (next ? timing->groups[next - 1].waits_end : 0);
    int64_t cycle = core->cycle;
    for (; next <= group; next++) {
        uint64_t ready = stamp_at(cycle, FROM_CORE);
        for (const struct wait *end = timing->waits + timing->groups[next].waits_end; wait < end;
             wait++)
            ready = stamp_later(ready, stamp_after(core->times[wait->time], wait->delay));
        if (ready >= STAMP_PENDING) {
            core->waiting = USE_MEMORY;
            core->next = CYCLE_NEVER;
            break;
        }
        core->counts.cycles[USE_OPERAND + stamp_supplier(ready)] += stamp_cycle(ready) - cycle;
        cycle = stamp_cycle(ready);
        core->times[TIME_OF_GROUP + next] = stamp_at(cycle++, FROM_CORE);
    }
    core->counts.cycles[USE_ISSUE] += next - core->groups_issued;
    core->groups_issued = next;
    core->cycle = cycle;
    return next > group;
}

void scoreboard_enter_block(struct core *core)
{
    for (uint64_t regs = core->late & core->block->touches; regs; regs &= regs - 1) {
        if (stamp_cycle(core->times[TIME_OF_ADDRESS + __builtin_ctzll(regs)]) <= core->cycle)
            core->late ^= regs & -regs;
    }
    if (core->late & core->block->touches)
        scoreboard_turn_careful(core, 0);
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
            int64_t issued = start + timing->groups[result->group].cycle;
            stamp_result(core, result, stamp_at(issued + result->latency, FROM_CORE));
        }
        return true;
    }
    if (!scoreboard_issue_through(core, timing->group_count - 1))
        return false;
    core->careful = false;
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
