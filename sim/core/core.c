#include "sim/core/core.h"

#include "sim/core/chip.h"
#include "sim/core/interpreter.h"
#include "sim/core/out_of_order_memory.h"
#include "sim/core/scoreboard.h"
#include "sim/core/speculation.h"
#include "sim/spmt/spmt.h"

static void request_bus(void *context, const struct bus_request *request, int64_t cycle)
{
    struct core *core = context;
    chip_request_bus(core->chip, request, cycle);
}

void core_init(struct core *core, struct chip *chip, unsigned id)
{
    core->chip = chip;
    core->id = id;
    core->code = &chip->code;
    core->floats_use_l1 = chip->model.core.is_unbundled;
    core->next = core->next_arrival = CYCLE_NEVER;
    core->waiting = USE_IDLE;
    core->thread = &chip->tls.threads[id];
    core->channels = g_new(struct channel, chip->config.cores);
    for (unsigned from = 0; from < chip->config.cores; from++)
        channel_init(&core->channels[from], chip->config.speculation_channel_words);
    branch_predictor_init(&core->predictor, &chip->model.branches);
    core->out_of_order = chip->config.core_model == CORE_OUT_OF_ORDER;
    if (!core->out_of_order) {
        private_caches_init(&core->caches, id, &chip->model.caches,
                            (struct bus_port){core, request_bus});
        return;
    }
    window_init(&core->window, id, &chip->model.window);
    /* It has no private caches, so a fast-forward must find nothing in them. */
    cache_cool_all(&core->caches.l1d);
    cache_cool_all(&core->caches.l2);
}

void core_destroy(struct core *core)
{
    for (unsigned from = 0; from < core->chip->config.cores; from++)
        channel_destroy(&core->channels[from]);
    g_free(core->channels);
    branch_predictor_destroy(&core->predictor);
    if (core->out_of_order)
        window_destroy(&core->window);
    else
        private_caches_destroy(&core->caches);
}

static void take_arrival(struct core *core)
{
    struct arrival *arrival = core->arrivals;
    const struct bus_request *request = &arrival->request;
    core->arrivals = arrival->next;
    core->next_arrival = arrival->next ? arrival->next->cycle : CYCLE_NEVER;
    core->now = arrival->cycle;
    if (arrival->kind == ARRIVAL_ALARM) {
        chip_ring_alarm(core->chip);
    } else if (arrival->kind == ARRIVAL_VIOLATION) {
        out_of_order_take_violation(core->chip, &arrival->violation);
    } else if (request->command == BUS_MESSAGE && request->message.type >= FIRST_SPMT_MESSAGE) {
        spmt_take_message(core, &request->message);
    } else if (request->command == BUS_MESSAGE) {
        speculation_take_message(core, request);
    } else if (core->out_of_order) {
        out_of_order_take_line(core, request->address);
    } else {
        private_caches_fill(&core->caches, request, core->now);
        scoreboard_resolve(core, request->miss, stamp_at(core->now, request->supplier));
    }
    core_wake(core, core->now);
    chip_recycle(core->chip, arrival);
}

void core_step(struct core *core)
{
    if (core->next_arrival <= core->next)
        take_arrival(core);
    else if (core->out_of_order)
        interpret_out_of_order(core);
    else if (core->chip->threads_have_started)
        interpret_parallel(core);
    else
        interpret_timed(core);
}

bool core_hold(struct core *core, enum cycle_use why)
{
    if (core->phase == PHASE_RUNNING && !core->careful && !core->out_of_order) {
        scoreboard_turn_careful(core);
        scoreboard_issue_through(core, core->op->group);
    }
    core->held = true;
    core->waiting = why;
    core->next = CYCLE_NEVER;
    if (core->spmt && (why == USE_COMMIT || why == USE_OVERFLOW))
        spmt_core_is_held(core, why);
    return false;
}

void core_wake(struct core *core, int64_t now)
{
    if (core->next != CYCLE_NEVER || core->phase == PHASE_IDLE || core->asleep)
        return;
    core->next = now;
    if (core->out_of_order) {
        core->held = false;
        out_of_order_stall(core, now, core->waiting);
    }
    if (!core->held)
        return;
    core->held = false;
    unsigned group = core->phase == PHASE_RUNNING ? core->op->group : 0;
    core->counts.cycles[core->waiting] += now - group - core->cycle;
    core->cycle = now - group;
    core->times[TIME_OF_GROUP + group] = stamp_at(now, FROM_CORE);
}

void core_retire_partly(struct core *core)
{
    core->counts.executed = core_instructions_so_far(core);
    core->phase = PHASE_ENTERING;
}

void core_end_block(struct core *core)
{
    core_retire_partly(core);
    if (core->out_of_order)
        out_of_order_dispatch(core, REG_SINK, core->cycle, 1);
    else
        scoreboard_leave_block(core);
    core->block = NULL;
    core->next = core->cycle;
}

static void stall(struct core *core, int64_t cycle, enum cycle_use why)
{
    if (core->out_of_order) {
        out_of_order_stall(core, cycle, why);
    } else if (core->cycle < cycle) {
        core->counts.cycles[why] += cycle - core->cycle;
        core->cycle = cycle;
    }
}

/* Forgets the present block. In order, it also forgets all that is in flight. */
static void abandon_block(struct core *core, int64_t now)
{
    core_retire_partly(core);
    stall(core, now, core->next == CYCLE_NEVER ? core->waiting : USE_ISSUE);
    core->block = NULL;
    core->link = NULL;
    core->penalty = 0;
    core->held = core->asleep = core->spawning = false;
    core->fetched_to = 0;
    if (!core->out_of_order)
        scoreboard_reset(core);
}

void core_resume(struct core *core, int64_t now, unsigned penalty, enum cycle_use penalty_use)
{
    abandon_block(core, now);
    stall(core, core->cycle + penalty, penalty_use);
    core->next = core->cycle;
}

void core_redirect(struct core *core, uint64_t pc, int64_t now, enum cycle_use penalty_use)
{
    core->hart.pc = pc;
    core_resume(core, now, core->predictor.model.mispredict_penalty, penalty_use);
}

/* A full window can stop a core even at an operation that has no room for its site. */
static uint64_t pc_of(const struct core *core, const struct op *op)
{
    if (op == core->block->ops)
        return core->block->pc;
    enum unit unit = op->code < OPCODE_COUNT ? instruction_rows[op->code].unit : UNIT_JUMP;
    if (unit != UNIT_BRANCH && unit != UNIT_JUMP && op->code != OP_LUI && op->code != OP_AUIPC)
        return block_site_pc(core->block, op);
    const struct code_reader *code = &core->chip->code.code.reader;
    uint64_t previous = pc_of(core, op - 1);
    return previous + code->instruction_at(code->context, previous).length;
}

static void note_next_instruction(struct core *core)
{
    if (core->phase == PHASE_RUNNING)
        core->hart.pc = pc_of(core, core->op);
}

void core_suspend(struct core *core, int64_t now)
{
    note_next_instruction(core);
    abandon_block(core, now);
    if (core->out_of_order)
        out_of_order_suspend(core);
    core->phase = PHASE_IDLE;
    core->next = CYCLE_NEVER;
    core->waiting = USE_IDLE;
}

bool core_awaits_loads(const struct core *core)
{
    if (core->out_of_order)
        return out_of_order_work(core->chip, core->thread->id)->unresolved != 0;
    return core->caches.loads_outstanding != 0;
}

void core_register_times(const struct core *core, struct register_times *times, unsigned delay)
{
    if (core->out_of_order) {
        out_of_order_register_times(core, times, delay);
        return;
    }
    times->late = core->late;
    times->done = core->now;
    for (uint64_t left = core->late; left; left &= left - 1) {
        int64_t ready = stamp_cycle(core->times[TIME_OF_VALUE + __builtin_ctzll(left)]);
        times->ready[__builtin_ctzll(left)] = ready + delay;
        times->done = MAX(times->done, ready);
    }
}

void core_delay_register(struct core *core, unsigned reg, int64_t cycle)
{
    if (core->out_of_order) {
        core->window.ready[reg] = cycle;
        return;
    }
    core->times[TIME_OF_VALUE + reg] = stamp_at(cycle, FROM_CORE);
    core->times[TIME_OF_ADDRESS + reg] = stamp_at(cycle, FROM_CORE);
    core->late |= UINT64_C(1) << reg;
}

void core_send(struct core *core, struct bus_message message, int64_t cycle)
{
    struct bus_request request = {.command = BUS_MESSAGE, .source = core->id, .message = message};
    if (!core->out_of_order) {
        core->messages_queued++;
        chip_request_bus(core->chip, &request, cycle);
        return;
    }
    /* With no bus, messages have a network of their own. Its latency counts the cycle before. */
    int64_t arrives = cycle - 1 + (int64_t)core->chip->config.speculation_message_latency;
    for (uint64_t left = message.targets; left; left &= left - 1)
        chip_deliver(core->chip, __builtin_ctzll(left), &request, arrives);
}

bool core_fault(struct core *core, int signal, uint64_t address)
{
    if (core->thread->speculative)
        return core_hold(core, USE_COMMIT);
    core->hart.pc = block_site_pc(core->block, core->op);
    core_retire_partly(core);
    chip_trap(core->chip, core, &(struct trap){TRAP_FAULT, core->hart.pc, signal, address});
    core_redirect(core, core->hart.pc, core->now + 1, USE_BRANCH);
    return false;
}

void core_interrupt(struct core *core)
{
    note_next_instruction(core);
    core_retire_partly(core);
    chip_trap(core->chip, core, &(struct trap){.kind = TRAP_ALARM, .pc = core->hart.pc});
    core_redirect(core, core->hart.pc, core->now, USE_BRANCH);
}

void core_close_accounts(struct core *core, int64_t end)
{
    core_retire_partly(core);
    if (core->cycle <= end) {
        core->counts.cycles[core->next == CYCLE_NEVER ? core->waiting : USE_ISSUE] +=
            end - core->cycle;
        return;
    }
    /* It had run on by itself past the end; its own stalls are the first to be taken back. */
    uint64_t excess = core->cycle - end;
    for (unsigned back = 0; back < CYCLE_USES; back++) {
        uint64_t *cycles = &core->counts.cycles[(USE_BRANCH + CYCLE_USES - back) % CYCLE_USES];
        uint64_t taken = MIN(excess, *cycles);
        *cycles -= taken;
        excess -= taken;
    }
}
