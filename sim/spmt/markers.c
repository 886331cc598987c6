/* Spawn, join and cancel. Each ends its block. */
#include "sim/core/atomics.h"
#include "sim/core/storage.h"
#include "sim/spmt/thread.h"

static void end_block(struct core *core)
{
    core->hart.pc = core->block->end;
    core->op++;
    core_end_block(core);
}

/* Threads that await a frame which has gone, as after longjmp, can no longer be reached. */
static void cancel_orphans(struct spmt *spmt, struct core *core)
{
    struct place *first = core->spmt->place.younger, *end = first;
    while (end && end->stack_pointer < core->hart.reg[REG_SP])
        end = sequence_past_descendants(end);
    if (end == first)
        return;
    squash_kill(spmt, first, end, SQUASH_CANCEL, core->now);
    scheduler_run(spmt, core->now);
}

static bool refuse(struct spawn *spawn, enum refusal why)
{
    spawn->counts.refused[why]++;
    return false;
}

/* Threads also wait while a core is free, if that holds too many finished ones. */
static bool are_cores_busy(const struct spmt *spmt)
{
    const struct chip *chip = spmt->chip;
    for (unsigned id = 0; spmt->ready && id < chip->config.cores; id++)
        if (!chip->cores[id].spmt || chip->cores[id].spmt->state == THREAD_WAITING)
            return false;
    return spmt->ready;
}

/* Each thread holds a context and ways until it retires. So the more work lies uncommitted before
 * it, the longer it has to be, if younger threads could lose theirs. */
static bool is_too_fine(const struct spmt *spmt, const struct place *place, uint64_t distance)
{
    uint64_t backlog = 0;
    for (; place->older; place = place->older)
        backlog += thread_instructions(thread_at(place));
    return distance * (spmt->chip->config.cores + 2) < backlog;
}

static bool may_spawn(struct spmt *spmt, const struct core *core, struct spawn *spawn)
{
    const struct config *config = &spmt->chip->config;
    const struct place *place = &core->spmt->place;
    if (config->spmt_spawn_depth < config->spmt_threads &&
        sequence_awaited_count(place) > config->spmt_spawn_depth)
        return refuse(spawn, REFUSED_DEPTH);
    if (!spmt->free && !place->younger)
        return refuse(spawn, REFUSED_CONTEXTS);
    struct throttle_entry *entry =
        throttle_entry(&spmt->throttle, throttle_key(spawn - spmt->spawns, core->hart.reg[REG_SP]));
    if (!entry)
        return true;
    if (entry->distance && entry->distance < config->spmt_ample_distance && are_cores_busy(spmt))
        return refuse(spawn, REFUSED_BUSY);
    if (entry->distance && place->younger && is_too_fine(spmt, place, entry->distance))
        return refuse(spawn, REFUSED_BACKLOG);
    return throttle_allows(entry) || refuse(spawn, REFUSED_THROTTLED);
}

static struct spmt_thread *new_thread(struct spmt *spmt, struct core *core)
{
    if (!spmt->free)
        squash_kill(spmt, spmt->sequence.youngest, NULL, SQUASH_CAPACITY, core->now);
    struct spmt_thread *child = &spmt->threads[__builtin_ctzll(spmt->free)];
    spmt->free &= spmt->free - 1;
    spmt->chip->tls.store
        .live++; /* it may come to wait for a store that is made before it starts */
    if (sequence_insert(&spmt->sequence, &core->spmt->place, &child->place))
        storage_reorder(spmt->chip);
    child->serial = ++spmt->serials;
    child->state = THREAD_SENT;
    child->home = core->id;
    child->in_prelude = true;
    child->has_started = false;
    child->prediction_count = 0;
    child->live_ins.pending = child->live_ins.untouched = 0;
    return child;
}

static void start_child(struct spmt *spmt, struct core *core, struct spawn *spawn)
{
    struct chip *chip = spmt->chip;
    const struct marker *marker = spawn->counts.marker;
    struct spmt_thread *parent = core->spmt, *child = new_thread(spmt, core);
    parent->has_children = true;
    child->spawn = spawn;
    child->parent = parent->serial;
    child->spawned_at = thread_position(spmt, parent);
    child->place.point = marker->point;
    child->place.stack_pointer = core->hart.reg[REG_SP];
    child->borrowed = live_ins_missing(&parent->live_ins);
    child->hart = core->hart;
    child->hart.pc = marker->target;
    child->tls->checkpoint = child->hart;
    child->tls->counts = &chip->region_threads[marker->region];
    child->ready_at = core->now + (int64_t)chip->config.spmt_assign_latency;
    core_register_times(core, &child->times, chip->config.speculation_message_latency);
    spawn->counts.spawned++;
    tls_attempt(child->tls);
    loads_show_predictions(spmt, parent, child);
    chip->threads_have_started = true;
    message_send(core, SPMT_SPAWN, child, core->hart.reg, core->now + 1);
}

static bool spawn(struct spmt *spmt, struct core *core, struct spawn *spawn)
{
    /* One that is allowed, and then has to wait for its registers, is not judged again. */
    if (!core->spawning) {
        spawn->counts.reached++;
        if (!may_spawn(spmt, core, spawn))
            return true;
    }
    core->spawning = core_awaits_loads(core);
    if (core->spawning)
        return core_hold(core, USE_MEMORY);
    if (!spmt->free && !core->spmt->place.younger)
        return !refuse(spawn, REFUSED_CONTEXTS);
    end_block(core);
    start_child(spmt, core, spawn);
    scheduler_run(spmt, core->now);
    return false;
}

static unsigned count_elders(const struct spmt_thread *thread)
{
    unsigned count = 0;
    for (const struct place *place = thread->place.older; place->older; place = place->older)
        count += thread_at(place)->spawn == thread->spawn;
    return count;
}

/* What the prelude leaves is the thread's guess at its start. It has read nothing that counts. */
static bool end_prelude(struct spmt *spmt, struct core *core)
{
    struct spmt_thread *thread = core->spmt;
    struct hart *checkpoint = &thread->tls->checkpoint;
    end_block(core);
    ledger_close(&thread->ledger, core);
    ledger_disown_instructions(&thread->ledger, spmt->chip->cores);
    ledger_open(&thread->ledger, core);
    version_store_discard(&spmt->chip->tls.store, &thread->tls->versions);
    loads_show_predictions(spmt, thread, thread);

    if (thread->borrowed)
        thread->borrowed &= ~registers_differing(checkpoint->reg, core->hart.reg);
    core->hart.fflags = checkpoint->fflags;
    core->hart.reserved_address = RESERVATION_INHERITED;
    *checkpoint = core->hart;
    live_ins_assume(&thread->live_ins, thread->borrowed, thread_live_in_source(spmt, thread),
                    thread->borrowed ? count_elders(thread) : 0);
    for (uint64_t left = thread->live_ins.predicted; left; left &= left - 1)
        core->hart.reg[__builtin_ctzll(left)] = checkpoint->reg[__builtin_ctzll(left)];
    thread->start = core->hart.pc;
    thread->in_prelude = false;
    scheduler_update_core(thread);
    return false;
}

static bool finish(struct spmt *spmt, struct core *core)
{
    struct spmt_thread *thread = core->spmt;
    if (core_awaits_loads(core))
        return core_hold(core, USE_MEMORY);
    end_block(core);
    core_register_times(core, &thread->times, 0);
    scheduler_detach(thread, core->now);
    scheduler_set_state(spmt, thread, THREAD_FINISHED);
    thread->has_forwarded = false;
    message_successor(spmt, thread, core->now);
    loads_release_successor(spmt, thread, core->now);
    scheduler_run(spmt, core->now);
    return false;
}

static bool join(struct spmt *spmt, struct core *core, uint32_t point)
{
    struct place *place = &core->spmt->place;
    struct place *awaited = sequence_awaited_at(place, point, core->hart.reg[REG_SP]);
    if (!awaited)
        return true;
    squash_kill(spmt, place->younger, awaited, SQUASH_CANCEL, core->now);
    const struct spmt_thread *successor = thread_at(awaited);
    if (!successor->in_prelude && successor->start == core->block->end)
        return finish(spmt, core);
    squash_kill(spmt, awaited, sequence_past_descendants(awaited), SQUASH_UNSTARTED, core->now);
    scheduler_run(spmt, core->now);
    return true;
}

static void cancel(struct spmt *spmt, const struct core *core, struct place *place)
{
    if (!place)
        return;
    squash_kill(spmt, place, sequence_past_descendants(place), SQUASH_CANCEL, core->now);
    scheduler_run(spmt, core->now);
}

/* A prelude heeds only its own join and cancel. */
static bool run_in_prelude(struct spmt *spmt, struct core *core, const struct op *op)
{
    struct place *place = &core->spmt->place;
    if (op->code == OP_SPAWN || (uint32_t)op->immediate != place->point ||
        core->hart.reg[REG_SP] != place->stack_pointer)
        return true;
    if (op->code == OP_JOIN)
        return end_prelude(spmt, core);
    cancel(spmt, core, place);
    return false;
}

bool spmt_run_marker(struct core *core, const struct op *op)
{
    struct spmt *spmt = core->chip->spmt;
    if (core->in_prelude)
        return run_in_prelude(spmt, core, op);
    cancel_orphans(spmt, core);
    if (op->code == OP_SPAWN)
        return spawn(spmt, core, &spmt->spawns[spmt->spawn_of_marker[op->immediate]]);
    if (op->code == OP_JOIN)
        return join(spmt, core, op->immediate);
    cancel(spmt, core,
           sequence_awaited_at(&core->spmt->place, op->immediate, core->hart.reg[REG_SP]));
    return true;
}

void spmt_defer_region_marker(struct core *core, const struct op *op)
{
    struct region_mark mark = {op->immediate, op->code == OP_REGION_BEGIN, core->hart.reg[REG_SP]};
    if (!core->in_prelude)
        g_array_append_val(core->spmt->region_marks, mark);
}
