#include "sim/core/speculation.h"

#include "sim/core/chip.h"
#include "sim/core/control_registers.h"
#include "sim/core/storage.h"

enum message_type { MESSAGE_WORDS, MESSAGE_TOKEN, MESSAGE_RESTEER, MESSAGE_SQUASH };

/* A resteer is charged for its pc and tp; gp never changes. */
enum { WORD_BYTES = 8, RESTEER_BYTES = 2 * WORD_BYTES };

static void send_message(struct core *core, struct bus_message message)
{
    if (message.targets)
        core_send(core, message, core->now + 1);
}

void speculation_send_squash(struct core *sender, const struct tls_thread *thread)
{
    send_message(sender,
                 (struct bus_message){
                     UINT64_C(1) << thread->id, MESSAGE_SQUASH, WORD_BYTES, {thread->attempt}});
}

/* Threads */

static void commit_if_allowed(struct core *core);

static void begin(struct core *core, uint64_t rank)
{
    struct speculation *speculation = &core->speculation;
    core->chip->threads_have_started = true;
    control_registers_inherit(core);
    tls_enter(core->thread, rank, &core->hart);
    storage_switch(core, core->now);
    speculation->cycle = core->cycle;
    speculation->executed = core->counts.executed;
    memcpy(speculation->cycles, core->counts.cycles, sizeof speculation->cycles);
    commit_if_allowed(core);
}

void speculation_squash(struct core *core, enum squash_cause cause, int64_t now)
{
    struct speculation *speculation = &core->speculation;
    core_retire_partly(core);
    core->counts.squashed += core->counts.executed - speculation->executed;
    core->cycle = MAX(now, speculation->cycle);
    uint64_t lost = core->cycle - speculation->cycle;
    memcpy(core->counts.cycles, speculation->cycles, sizeof speculation->cycles);
    core->counts.cycles[USE_SQUASHED] += lost;

    /* Flags that it raised must not reach fcsr. */
    core->hart = core->thread->checkpoint;
    control_registers_inherit(core);
    storage_squash(core->chip, core->thread);
    tls_squash(&core->chip->tls, core->thread, cause, lost);
}

static void roll_back(struct core *core, enum squash_cause cause, int64_t now, uint64_t result)
{
    speculation_squash(core, cause, now);
    core->hart.reg[core->speculation.result_register] = result;
    core_redirect(core, core->hart.pc, now, USE_SQUASHED);
}

void speculation_discard(struct core *core, int64_t now)
{
    roll_back(core, SQUASH_DISCARD, now, UINT64_MAX);
}

static void restart(struct core *core, enum squash_cause cause, int64_t now)
{
    roll_back(core, cause, now, ++core->speculation.restarts);
    begin(core, core->thread->rank);
}

/* A thread that the token has passed by goes after this one, and so must run again. */
static void overtake_older_threads(struct core *core)
{
    struct chip *chip = core->chip;
    for (struct tls_thread *older; (older = tls_older_than(&chip->tls, core->thread));) {
        struct core *other = &chip->cores[older->id];
        other->speculation.has_token = false;
        older->rank = core->thread->rank + 1;
        restart(other, SQUASH_OVERTAKEN, core->now);
        chip_reschedule(chip, other);
    }
}

static void commit_if_allowed(struct core *core)
{
    struct tls_thread *thread = core->thread;
    if (!core->speculation.has_token || !thread->speculative || thread->doomed)
        return;
    overtake_older_threads(core);
    if (thread->doomed)
        return;
    core->speculation.has_token = false;
    control_registers_merge_flags(core);
    control_registers_inherit(core);
    storage_commit(core->chip, thread, core->now);
}

/* The instruction ends its block, and the thread starts with the next. */
static bool enter(struct core *core, const struct op *op)
{
    uint32_t rank = core->hart.reg[op->rs1];
    core->hart.reg[op->rd] = 0;
    core->hart.pc = core->block->end;
    core->speculation.result_register = op->rd;
    core->speculation.restarts = 0;
    const struct marker *gate = program_marker_at(core->chip->program, core->speculation.gate);
    core->thread->counts =
        gate ? &core->chip->region_threads[gate->region] : &core->chip->tls.counts;
    control_registers_merge_flags(core);
    core->op++;
    core_end_block(core);
    begin(core, rank);
    return false;
}

/* Messages */

/* A channel has made room, which its sender may be waiting for. */
static void wake_sender(struct core *core, unsigned from)
{
    struct core *sender = &core->chip->cores[from];
    if (!sender->held || sender->waiting != USE_BUFFERS)
        return;
    core_wake(sender, core->now + 1);
    chip_reschedule(core->chip, sender);
}

static void take_resteer(struct core *core, const uint64_t *words)
{
    core->chip->threads_have_started = true;
    bool was_speculative = core->thread->speculative;
    if (was_speculative)
        speculation_squash(core, SQUASH_RESTEER, core->now);
    core->speculation.has_token = false;
    core->hart.reg[REG_TP] = words[1];
    core->hart.reg[REG_GP] = words[2];
    control_registers_inherit(core);
    core_redirect(core, words[0], core->now, was_speculative ? USE_SQUASHED : USE_BRANCH);
    for (unsigned from = 0; from < core->chip->config.cores; from++) {
        channel_flush(&core->channels[from]);
        wake_sender(core, from);
    }
}

void speculation_take_message(struct core *core, const struct bus_request *request)
{
    const struct bus_message *message = &request->message;
    switch ((enum message_type)message->type) {
    case MESSAGE_WORDS:
        for (unsigned i = 0; i < message->bytes / WORD_BYTES; i++)
            channel_deliver(&core->channels[request->source], message->words[i]);
        if (request->source == 0)
            core->speculation.gate = message->words[2];
        break;
    case MESSAGE_TOKEN:
        core->speculation.has_token = true;
        commit_if_allowed(core);
        break;
    case MESSAGE_RESTEER:
        take_resteer(core, message->words);
        break;
    case MESSAGE_SQUASH:
        if (core->thread->speculative && core->thread->attempt == message->words[0])
            restart(core, SQUASH_CONFLICT, core->now);
        break;
    }
}

static bool reserve_words(struct core *core, uint64_t targets, unsigned words)
{
    struct core *cores = core->chip->cores;
    for (uint64_t left = targets; left; left &= left - 1) {
        if (!channel_has_room(&cores[__builtin_ctzll(left)].channels[core->id], words))
            return false;
    }
    for (uint64_t left = targets; left; left &= left - 1)
        channel_reserve(&cores[__builtin_ctzll(left)].channels[core->id], words);
    return true;
}

static bool send(struct core *core, const struct op *op)
{
    const struct config *config = &core->chip->config;
    const uint64_t *reg = core->hart.reg;
    uint64_t others = UINT64_MAX >> (64 - config->cores) & ~(UINT64_C(1) << core->id);
    struct bus_message message = {.targets = reg[op->rs1] & others, .bytes = WORD_BYTES};
    if (core->messages_queued >= config->speculation_channel_words)
        return core_hold(core, USE_BUFFERS);
    if (op->code == OP_SPEC_PASS) {
        message.type = MESSAGE_TOKEN;
    } else if (op->code == OP_RESTEER) {
        message = (struct bus_message){message.targets,
                                       MESSAGE_RESTEER,
                                       RESTEER_BYTES,
                                       {reg[op->rs2] & ~UINT64_C(1), reg[REG_TP], reg[REG_GP]}};
    } else {
        unsigned words = op->code == OP_SEND2 ? 2 : 1;
        if (!reserve_words(core, message.targets, words))
            return core_hold(core, USE_BUFFERS);
        message = (struct bus_message){message.targets,
                                       MESSAGE_WORDS,
                                       words * WORD_BYTES,
                                       {reg[op->rs2], reg[op->rs3], core->speculation.gate}};
    }
    control_registers_merge_flags(core);
    send_message(core, message);
    return true;
}

/* No word ever comes from a core that does not exist. */
static bool receive(struct core *core, const struct op *op)
{
    uint64_t from = core->hart.reg[op->rs1];
    if (from >= core->chip->config.cores ||
        !channel_take(&core->channels[from], &core->hart.reg[op->rd]))
        return core_hold(core, USE_RECEIVE);
    wake_sender(core, from);
    return true;
}

bool speculation_run(struct core *core, const struct op *op)
{
    bool speculative = core->thread->speculative;
    if (op->code == OP_SPEC_CORES || op->code == OP_SPEC_SELF) {
        core->hart.reg[op->rd] = op->code == OP_SPEC_SELF ? core->id : core->chip->config.cores;
        return true;
    }
    if (op->code == OP_SPEC_DISCARD) {
        if (speculative)
            speculation_discard(core, core->now + 1);
        return !speculative;
    }
    if (speculative)
        return core_hold(core, USE_COMMIT);
    switch (op->code) {
    case OP_SPEC_COMMIT:
        return true;
    case OP_SPEC_ENTER:
        return enter(core, op);
    case OP_RECEIVE:
        return receive(core, op);
    default:
        return send(core, op);
    }
}
