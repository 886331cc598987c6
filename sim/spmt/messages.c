#include "sim/spmt/thread.h"

/* A message names its thread, and has a mask of the registers that follow. */
enum { HEADER_BYTES = 16, REGISTER_BYTES = 8 };

/* Every core sees every message, so one carries only the registers that differ from the last. */
static unsigned broadcast(struct spmt *spmt, const uint64_t *registers)
{
    unsigned count = 0;
    for (unsigned reg = 0; reg < REG_COUNT; reg++)
        count += spmt->broadcast[reg] != registers[reg];
    memcpy(spmt->broadcast, registers, sizeof spmt->broadcast);
    return count * REGISTER_BYTES;
}

void message_send(struct core *sender, enum spmt_message type, const struct spmt_thread *target,
                  const uint64_t *registers, int64_t cycle)
{
    struct bus_message message = {
        .targets = UINT64_C(1) << target->home,
        .type = type,
        .bytes = HEADER_BYTES + (registers ? broadcast(sender->chip->spmt, registers) : 0),
        .words = {target->tls->id, target->serial, target->tls->attempt},
    };
    core_send(sender, message, cycle);
}

/* The token waits for all of the thread's work; registers go ahead, each with its own time. */
void message_successor(struct spmt *spmt, struct spmt_thread *thread, int64_t now)
{
    struct core *sender = &spmt->chip->cores[thread->home];
    const struct spmt_thread *successor = thread_at(thread->place.younger);
    int64_t done = MAX(thread->times.done, now) + thread->late_saves;
    bool passes_token = !thread->tls->speculative;
    bool together =
        passes_token && done - now <= (int64_t)spmt->chip->config.speculation_message_latency;
    if (!thread->has_forwarded && !together) {
        message_send(sender, SPMT_FORWARD, successor, thread->hart.reg, now + 1);
        thread->has_forwarded = true;
    }
    if (passes_token)
        message_send(sender, SPMT_TOKEN, successor, thread->has_forwarded ? NULL : thread->hart.reg,
                     done + 1);
}

void spmt_send_squash(struct core *sender, struct tls_thread *doomed)
{
    const struct spmt_thread *thread = &sender->chip->spmt->threads[doomed->id];
    if (thread->in_prelude)
        doomed->doomed = false;
    else
        message_send(sender, SPMT_SQUASH, thread, NULL, sender->now + 1);
}

void spmt_take_message(struct core *core, const struct bus_message *message)
{
    struct spmt *spmt = core->chip->spmt;
    struct spmt_thread *thread = &spmt->threads[message->words[0]];
    if (thread->serial != message->words[1] || !thread->tls->speculative)
        return;
    const struct spmt_thread *predecessor = thread_at(thread->place.older);
    switch ((enum spmt_message)message->type) {
    case SPMT_SPAWN:
        scheduler_make_ready(spmt, thread, MAX(core->now, thread->ready_at));
        thread->start_penalty = 0;
        break;
    case SPMT_FORWARD:
        if (predecessor->state == THREAD_FINISHED)
            commit_take_registers(spmt, thread, core->now);
        break;
    case SPMT_TOKEN:
        commit_take_token(spmt, thread, core->now);
        break;
    case SPMT_SQUASH:
        if (thread->tls->attempt == message->words[2])
            squash_restart(spmt, thread, SQUASH_CONFLICT, core->now);
        break;
    case SPMT_KILL: /* squash_kill has allowed for its latency */
        break;
    }
    scheduler_run(spmt, core->now);
}
