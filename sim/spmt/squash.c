/* A squashed thread either starts again, or is killed. Either way, what it spawned is killed. */
#include "sim/core/storage.h"
#include "sim/spmt/thread.h"

static void forget_attempt(struct spmt_thread *thread)
{
    ledger_clear(&thread->ledger);
    thread->load_count = thread->save_count = thread->late_saves = 0;
    thread->waited = thread->waited_on_core = 0;
    thread->has_children = false;
    thread->held_load = 0;
    thread->region_marks->len = 0;
    memset(thread->produced, 0, sizeof thread->produced);
}

void squash_free(struct spmt *spmt, struct spmt_thread *thread)
{
    forget_attempt(thread);
    sequence_remove(&spmt->sequence, &thread->place);
    scheduler_set_state(spmt, thread, THREAD_FREE);
    spmt->chip->tls.store.live--;
    spmt->free |= UINT64_C(1) << thread->tls->id;
}

static void undo(struct spmt *spmt, struct spmt_thread *thread, enum squash_cause cause,
                 int64_t now)
{
    struct chip *chip = spmt->chip;
    struct spawn_counts *counts = &thread->spawn->counts;
    scheduler_detach(thread, now);
    uint64_t lost = thread->ledger.cycles;
    counts->squashed++;
    counts->cycles_lost += lost;
    ledger_squash(&thread->ledger, chip->cores);
    storage_squash(chip, thread->tls);
    tls_squash(&chip->tls, thread->tls, cause, lost);
}

/* The youngest go first, so that none is doomed by the loss of an older one's data. */
void squash_kill(struct spmt *spmt, struct place *first, const struct place *end,
                 enum squash_cause cause, int64_t now)
{
    if (first == end)
        return;
    struct chip *chip = spmt->chip;
    struct spmt_thread *predecessor = thread_at(first->older);
    int64_t arrival = now + 1 + chip->config.speculation_message_latency;
    score_squash(spmt, thread_at(first), cause);
    if (thread_at(first)->has_started && !chip_has_stopped(chip))
        message_send(chip->acting, SPMT_KILL, thread_at(first), NULL, now + 1);
    for (struct place *place;
         (place = end ? end->older : spmt->sequence.youngest) != &predecessor->place;) {
        struct spmt_thread *thread = thread_at(place);
        bool is_own_act = thread->core == chip->acting || cause == SQUASH_EXIT;
        thread->spawn->counts.cancelled += cause == SQUASH_CANCEL;
        undo(spmt, thread, cause, is_own_act ? now : arrival);
        squash_free(spmt, thread);
    }
    if (predecessor->state == THREAD_FINISHED)
        scheduler_make_ready(spmt, predecessor, MAX(now, predecessor->times.done));
    else
        loads_release_successor(spmt, predecessor, now);
}

void squash_restart(struct spmt *spmt, struct spmt_thread *thread, enum squash_cause cause,
                    int64_t now)
{
    struct chip *chip = spmt->chip;
    struct tls_thread *tls = thread->tls;
    if (tls->doomed && tls->doom.cause == SQUASH_CONFLICT)
        dependence_predictor_squashed(&chip->tls.dependences, tls->doom.store_site,
                                      tls->doom.load_site);
    score_squash(spmt, thread, cause);
    squash_kill(spmt, thread->place.younger, sequence_past_descendants(&thread->place),
                SQUASH_PARENT, now);
    undo(spmt, thread, cause, now);
    forget_attempt(thread);

    thread->spawn->counts.spawned++;
    tls_attempt(tls);
    thread->hart = tls->checkpoint;
    live_ins_reset(&thread->live_ins);
    loads_show_predictions(spmt, thread, thread);
    scheduler_make_ready(spmt, thread, now);
    thread->start_penalty = chip->model.branches.mispredict_penalty;
    thread->start_use = USE_SQUASHED;
}

void spmt_end_speculation(struct spmt *spmt, int64_t now)
{
    if (!spmt)
        return;
    squash_kill(spmt, spmt->sequence.oldest->younger, NULL, SQUASH_EXIT, now);
    scheduler_run(spmt, now);
}
