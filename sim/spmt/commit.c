/* From a predecessor's end to its successor's commit. */
#include "sim/core/atomics.h"
#include "sim/core/storage.h"
#include "sim/spmt/thread.h"

/* A forwarded register is ready a message's latency after its producer. */
static int64_t delay_registers(const struct spmt *spmt, struct spmt_thread *thread,
                               const struct register_times *produced, uint64_t registers,
                               uint64_t present, int64_t now)
{
    int64_t last = now;
    for (uint64_t left = registers & produced->late; left; left &= left - 1) {
        unsigned reg = __builtin_ctzll(left);
        int64_t ready = produced->ready[reg] + spmt->chip->config.speculation_message_latency;
        if (ready <= now)
            continue;
        last = MAX(last, ready);
        thread->times.late |= left & -left;
        thread->times.ready[reg] = ready;
        if (thread->core && present >> reg & 1)
            core_delay_register(thread->core, reg, ready);
    }
    return last;
}

/* Returns whether the thread's own registers have changed. */
static bool receive_registers(struct spmt *spmt, struct spmt_thread *thread, int64_t now)
{
    const struct spmt_thread *predecessor = thread_at(thread->place.older);
    struct forwarded forwarded =
        live_ins_forward(&thread->live_ins, thread_hart(thread)->reg, predecessor->hart.reg,
                         live_ins_missing(&predecessor->live_ins));
    delay_registers(spmt, thread, &predecessor->times, forwarded.patched, UINT64_MAX, now);
    if (forwarded.wrong) {
        squash_restart(spmt, thread, SQUASH_REGISTER, now);
        thread->ready_at =
            delay_registers(spmt, thread, &predecessor->times, forwarded.wrong, 0, now);
        return true;
    }
    registers_complete_saves(spmt, thread, forwarded.arrived);
    if (thread->awaits == AWAITS_REGISTER && !(thread->awaited & thread->live_ins.pending))
        scheduler_wake(spmt, thread, now);
    return forwarded.patched != 0;
}

void commit_take_registers(struct spmt *spmt, struct spmt_thread *thread, int64_t now)
{
    if (receive_registers(spmt, thread, now) && thread->state == THREAD_FINISHED) {
        thread->has_forwarded = false;
        message_successor(spmt, thread, now);
    }
}

static void retire(struct spmt *spmt, struct spmt_thread *thread, struct spmt_thread *successor)
{
    const struct watcher *watcher = &spmt->chip->watcher;
    struct hart *next = thread_hart(successor);
    next->fflags |= thread->hart.fflags;
    if (next->reserved_address == RESERVATION_INHERITED) {
        next->reserved_address = thread->hart.reserved_address;
        next->reserved_value = thread->hart.reserved_value;
    }
    spmt->retired += thread->ledger.instructions;
    if (thread->spawn) {
        thread->spawn->counts.retired++;
        thread->spawn->counts.instructions += thread->ledger.instructions;
    }
    if (watcher->retire)
        watcher->retire(watcher->context, &thread->hart, spmt->retired,
                        thread->spawn ? thread->spawn->counts.marker : NULL);
    squash_free(spmt, thread);
}

static void count_commit(struct spmt *spmt, const struct spmt_thread *thread)
{
    const struct live_ins *live_ins = &thread->live_ins;
    struct spawn_counts *counts = &thread->spawn->counts;
    uint64_t cycles = ledger_cycles(&thread->ledger, thread->core);
    counts->committed++;
    counts->cycles_run += cycles;
    counts->cycles_waited += thread->waited;
    counts->overlap += cycles - MIN(cycles, thread->waited_on_core);
    uint64_t predicted = live_ins->predicted & live_ins->needed;
    spmt->counts.registers_predicted += __builtin_popcountll(predicted);
    spmt->counts.registers_mispredicted += __builtin_popcountll(predicted & live_ins->mispredicted);
}

/* Its place in the program is now known, and so are those of its spawns. Its ways are free,
 * and what it has taught the dependence predictor may release loads. */
static void inform_younger(struct spmt *spmt, const struct spmt_thread *oldest, int64_t now)
{
    for (struct place *place = oldest->place.younger; place; place = place->younger) {
        struct spmt_thread *thread = thread_at(place);
        if (thread->parent == oldest->serial)
            thread->spawned_at += spmt->retired;
        bool is_forgotten =
            thread->held_load &&
            !dependence_predictor_holds(&spmt->chip->tls.dependences, thread->held_load);
        if (is_forgotten ||
            (thread->awaits == AWAITS_WAY && thread->awaited >> oldest->tls->id & 1))
            scheduler_wake(spmt, thread, now + 1);
    }
}

static void commit(struct spmt *spmt, struct spmt_thread *thread, int64_t now)
{
    struct chip *chip = spmt->chip;
    live_ins_learn(&thread->live_ins, thread_live_in_source(spmt, thread));
    score_commit(spmt, thread);
    scheduler_wake(spmt, thread, now);
    count_commit(spmt, thread);
    for (unsigned i = 0; i < thread->region_marks->len; i++) {
        struct region_mark mark = g_array_index(thread->region_marks, struct region_mark, i);
        region_clocks_mark(&chip->regions, mark.region, mark.begins, now, mark.stack_pointer);
    }
    storage_commit(chip, thread->tls, now);
    thread->live_ins.untouched = 0;
    thread->prediction_count = 0;
    scheduler_update_core(thread);
    if (thread->core) {
        thread->core->saving = 0;
        chip->main = thread->core;
    }
    inform_younger(spmt, thread, now);
    if (thread->state == THREAD_FINISHED)
        message_successor(spmt, thread, now);
}

void commit_take_token(struct spmt *spmt, struct spmt_thread *thread, int64_t now)
{
    thread->has_forwarded &= !receive_registers(spmt, thread, now);
    if (thread->tls->doomed || !loads_validate(spmt, thread)) {
        thread->prediction_count = 0;
        squash_restart(spmt, thread, SQUASH_VALUE, now);
    }
    retire(spmt, thread_at(thread->place.older), thread);
    commit(spmt, thread, now);
}
