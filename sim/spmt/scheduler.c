/* The oldest threads that can run get the cores. */
#include "sim/core/storage.h"
#include "sim/spmt/thread.h"

void scheduler_set_state(struct spmt *spmt, struct spmt_thread *thread, enum thread_state state)
{
    spmt->ready += (state == THREAD_READY) - (thread->state == THREAD_READY);
    thread->state = state;
}

void scheduler_make_ready(struct spmt *spmt, struct spmt_thread *thread, int64_t at)
{
    scheduler_set_state(spmt, thread, THREAD_READY);
    thread->ready_at = at;
    thread->start_penalty = spmt->chip->config.spmt_assign_latency;
    thread->start_use = USE_SWITCH;
}

void scheduler_update_core(struct spmt_thread *thread)
{
    if (!thread->core)
        return;
    thread->core->in_prelude = thread->in_prelude;
    thread->core->untouched = thread->live_ins.untouched;
}

static void attach(struct spmt *spmt, struct spmt_thread *thread, struct core *core, int64_t now,
                   unsigned penalty)
{
    scheduler_set_state(spmt, thread, THREAD_RUNNING);
    thread->core = core;
    thread->home = core->id;
    thread->has_started = true;
    core->spmt = thread;
    core->thread = thread->tls;
    core->hart = thread->hart;
    if (!thread->tls->speculative)
        spmt->chip->main = core;
    scheduler_update_core(thread);
    storage_switch(core, now);
    core_resume(core, MAX(now, thread->ready_at), penalty + thread->start_penalty,
                thread->start_use);
    ledger_open(&thread->ledger, core);
    for (uint64_t left = thread->times.late; left; left &= left - 1) {
        unsigned reg = __builtin_ctzll(left);
        if (thread->times.ready[reg] > core->cycle)
            core_delay_register(core, reg, thread->times.ready[reg]);
    }
    chip_reschedule(spmt->chip, core);
}

void scheduler_detach(struct spmt_thread *thread, int64_t now)
{
    struct core *core = thread->core;
    if (!core)
        return;
    if (thread->state == THREAD_WAITING)
        thread->waited_on_core += MAX(now - thread->waiting_since, 0);
    core_suspend(core, now);
    ledger_close(&thread->ledger, core);
    thread->hart = core->hart;
    thread->core = NULL;
    core->spmt = NULL;
    core->saving = 0;
    chip_reschedule(core->chip, core);
}

/* What it has run so far takes its time first. */
static void evict(struct spmt *spmt, struct spmt_thread *thread, int64_t now)
{
    int64_t next = thread->core->next;
    scheduler_detach(thread, next == CYCLE_NEVER ? now : MAX(now, next));
    if (thread->state == THREAD_RUNNING) {
        scheduler_make_ready(spmt, thread, now);
        spmt->counts.preemptions++;
    }
}

/* Higher is better: an idle core, then one whose thread waits, then the youngest thread's. Its own
 * last core has its lines. 0 if it may not have the core. */
static uint64_t appeal(const struct spmt_thread *thread, const struct core *core)
{
    const struct spmt_thread *present = core->spmt;
    bool home = thread->has_started && core->id == thread->home;
    if (!present)
        return core->phase == PHASE_IDLE ? UINT64_MAX - 1 + home : 0;
    if (present->state == THREAD_WAITING)
        return UINT64_MAX - 3 + home;
    bool younger =
        present->tls->speculative &&
        (!thread->tls->speculative || present->tls->versions.order > thread->tls->versions.order);
    return younger ? present->tls->versions.order : 0;
}

static struct core *best_core(const struct chip *chip, const struct spmt_thread *thread,
                              const uint8_t *finished)
{
    struct core *best = NULL;
    uint64_t most = 0;
    for (unsigned id = 0; id < chip->config.cores; id++) {
        uint64_t score = appeal(thread, &chip->cores[id]);
        if (score > most && finished[id] <= chip->config.spmt_finished_threads) {
            most = score;
            best = &chip->cores[id];
        }
    }
    return best;
}

void scheduler_run(struct spmt *spmt, int64_t now)
{
    if (!spmt->ready)
        return;
    const struct chip *chip = spmt->chip;
    uint8_t finished[MAX_CORES] = {0}; /* older threads that await retirement on each core */
    for (struct place *place = spmt->sequence.oldest; place && spmt->ready;
         place = place->younger) {
        struct spmt_thread *thread = thread_at(place);
        finished[thread->home] += thread->state == THREAD_FINISHED && place->older;
        if (thread->state != THREAD_READY)
            continue;
        struct core *core = best_core(chip, thread, finished);
        if (!core)
            return;
        /* Only a core that was free for it all along has been assigned while its spawn travelled.
         */
        if (!thread->has_started && now > thread->ready_at)
            thread->start_penalty = chip->config.spmt_assign_latency;
        bool taken = core->spmt != NULL;
        if (taken)
            evict(spmt, core->spmt, now);
        attach(spmt, thread, core, now, taken ? chip->config.spmt_preempt_latency : 0);
    }
}

bool scheduler_wait(struct core *core, enum awaited awaits, uint64_t awaited)
{
    struct spmt *spmt = core->chip->spmt;
    struct spmt_thread *thread = core->spmt;
    scheduler_set_state(spmt, thread, THREAD_WAITING);
    thread->awaits = awaits;
    thread->awaited = awaited;
    thread->waiting_since = core->now;
    core->asleep = true;
    scheduler_run(spmt, core->now);
    return false;
}

void scheduler_wake(struct spmt *spmt, struct spmt_thread *thread, int64_t at)
{
    if (thread->state != THREAD_WAITING)
        return;
    at = MAX(at, thread->waiting_since);
    thread->waited += at - thread->waiting_since;
    thread->held_load = 0;
    if (!thread->core) {
        scheduler_make_ready(spmt, thread, at);
        return;
    }
    thread->waited_on_core += at - thread->waiting_since;
    scheduler_set_state(spmt, thread, THREAD_RUNNING);
    thread->core->asleep = false;
    core_wake(thread->core, at);
    chip_reschedule(spmt->chip, thread->core);
}

/* The oldest thread always gets a way, and any other one that a younger thread holds. */
static void find_way(struct core *core)
{
    struct spmt *spmt = core->chip->spmt;
    uint64_t blockers = storage_blockers(core);
    struct place *youngest = spmt->sequence.youngest;
    while (youngest != &core->spmt->place && !(blockers >> youngest->versions->id & 1))
        youngest = youngest->older;
    if (youngest == &core->spmt->place) {
        scheduler_wait(core, AWAITS_WAY, blockers);
        return;
    }
    squash_kill(spmt, youngest, sequence_past_descendants(youngest), SQUASH_CAPACITY, core->now);
    core_wake(core, core->now + core->chip->config.speculation_message_latency);
    scheduler_run(spmt, core->now);
}

void spmt_core_is_held(struct core *core, enum cycle_use why)
{
    if (why == USE_OVERFLOW)
        find_way(core);
    else
        scheduler_wait(core, AWAITS_OLDEST, 0);
}
