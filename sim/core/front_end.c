#include "sim/core/front_end.h"

#include "sim/core/chip.h"
#include "sim/core/scoreboard.h"
#include "sim/spmt/spmt.h"

void front_end_find_block(struct core *core)
{
    struct block **link = core->link;
    core->link = NULL;
    core->block = link && *link ? *link : code_cache_block(core->code, core->hart.pc);
    if (link)
        *link = core->block;
    core->op = core->block->ops;
}

void front_end_stop_at(struct core *core, uint64_t count)
{
    if (core->block->count <= count - core->counts.executed)
        return;
    core->block = code_cache_single(core->code, core->block->pc);
    core->op = core->block->ops;
}

/* Asks for all of the block's lines at once, and starts it when the last has come. */
static __attribute__((noinline)) bool fetch(struct core *core)
{
    struct block *block = core->block;
    const struct cache *l1i = &core->caches.l1i;
    uint64_t epoch = core->fetched_to ? 0 : l1i->epoch;
    if (!core->fetched_to) {
        core->fetched_to = block->bundle_address & -(uint64_t)cache_line_bytes(l1i);
        core->fetch_ready = 0;
    }
    uint64_t end = block->bundle_address + block->timing.fetch_bytes;
    for (uint64_t line = core->fetched_to; line < end; line += cache_line_bytes(l1i)) {
        uint64_t stamp = private_caches_fetch(&core->caches, line, core->now);
        /* Later lines could keep a miss outstanding for ever, and hide that this one has no way. */
        if (stamp == STAMP_REFUSED && line == core->fetched_to)
            break;
        if (stamp < STAMP_PENDING && line == core->fetched_to) {
            core->fetched_to += cache_line_bytes(l1i);
            core->fetch_ready = stamp_later(core->fetch_ready, stamp);
        }
    }
    if (core->fetched_to < end)
        return core_hold(core, core->caches.misses_outstanding ? USE_FETCH : USE_OVERFLOW);

    core->fetched_to = 0;
    block->fetched[core->id] = epoch;
    if (stamp_cycle(core->fetch_ready) > core->cycle) {
        core->counts.cycles[USE_FETCH] += stamp_cycle(core->fetch_ready) - core->cycle;
        core->cycle = stamp_cycle(core->fetch_ready);
    }
    return true;
}

__attribute__((flatten, noinline)) bool front_end_advance(struct core *core)
{
    if (core->phase == PHASE_LEAVING) {
        if (!scoreboard_leave_block(core))
            return false;
        front_end_charge(core, core->penalty);
        core->penalty = 0;
        core->phase = PHASE_ENTERING;
        front_end_find_block(core);
    } else if (!core->block) {
        front_end_find_block(core);
    }

    /* A block with no turn of its own takes one here, so that no loop escapes a resteer. */
    bool fetched = !core->fetched_to && front_end_has_fetched(core, core->block);
    bool inherits = core->untouched & core->block->registers.all;
    if (!fetched || inherits || !core->block->takes_turns) {
        core->next = core->cycle;
        if (core->next > core->limit)
            return false;
        core->now = core->next;
        if ((!fetched && !fetch(core)) || (inherits && !spmt_enter_block(core)))
            return false;
    }
    core->phase = PHASE_RUNNING;
    core->block->runs++;
    if (core->late & core->block->touches)
        scoreboard_enter_block(core);
    return true;
}
