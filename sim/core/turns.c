#include "sim/core/turns.h"

#include "sim/coproc/coprocessor.h"

void chip_reschedule(struct chip *chip, struct core *core)
{
    uint64_t *turns = chip->turns;
    if (!chip->taking_turn || core != chip->acting) {
        unsigned first = chip->taking_turn, at = first;
        while (turns[at] % MAX_CORES != core->id)
            at++;
        uint64_t turn = turn_of(core);
        for (; at > first && turns[at - 1] > turn; at--)
            turns[at] = turns[at - 1];
        for (; turns[at + 1] < turn; at++)
            turns[at] = turns[at + 1];
        turns[at] = turn;
    }
    if (chip->taking_turn)
        chip->acting->limit = turns_limit(chip, chip->acting);
}

int64_t chip_next_turn(const struct chip *chip)
{
    return turn_cycle(chip->turns[0]);
}

static bool awaits_bus(const struct chip *chip)
{
    for (unsigned id = 0; id < chip->config.cores; id++) {
        if (chip->cores[id].caches.misses_outstanding || chip->cores[id].messages_queued)
            return true;
    }
    return chip->shared.l1.outstanding != 0 || coprocessor_is_busy(chip->coprocessor);
}

static void stop_in_deadlock(struct chip *chip)
{
    for (unsigned id = 0; id < chip->config.cores; id++) {
        if (chip->cores[id].now >= chip->acting->now)
            chip->acting = &chip->cores[id];
    }
    chip_stop(chip, (struct ending){.outcome = OUTCOME_DEADLOCK,
                                    .pc = chip->main->block ? chip->main->block->pc
                                                            : chip->main->hart.pc});
}

int64_t chip_run(struct chip *chip, int64_t until)
{
    struct sampling_port *sampling = &chip->sampling;
    if (G_UNLIKELY(chip_next_turn(chip) >= sampling->next_look) && chip_next_turn(chip) < until)
        sampling->look(sampling->context, chip_next_turn(chip));
    chip->until = chip_has_stopped(chip) ? 0 : MIN(until, sampling->next_look);
    chip->taking_turn = true;
    while (chip_next_turn(chip) < chip->until) {
        core_step(turns_begin(chip));
        turns_requeue(chip, chip->acting);
    }
    chip->taking_turn = false;
    if (!chip_has_stopped(chip) && chip_next_turn(chip) == CYCLE_NEVER && !awaits_bus(chip))
        stop_in_deadlock(chip);
    if (chip_has_stopped(chip))
        chip_finish(chip);
    return chip_next_turn(chip);
}

void chip_connect(struct chip *chip, struct bus_port port, struct shared_cache *l3)
{
    chip->warming_bus.l3 = l3;
    chip->bus = port;
}

struct coprocessor *chip_coprocessor(const struct chip *chip)
{
    return chip->coprocessor;
}

void chip_yield_at(struct chip *chip, int64_t cycle)
{
    chip->until = MIN(chip->until, cycle);
    chip->acting->limit = MIN(chip->acting->limit, cycle - 1);
}

void chip_request_bus(struct chip *chip, const struct bus_request *request, int64_t cycle)
{
    chip_yield_at(chip, cycle);
    chip->bus.request(chip->bus.context, request, cycle);
}

void chip_look_at(struct chip *chip, int64_t cycle)
{
    chip->sampling.next_look = MIN(chip->sampling.next_look, cycle);
    chip->until = MIN(chip->until, cycle);
}

void chip_snoop(struct chip *chip, unsigned core, struct bus_request *request)
{
    private_caches_snoop(&chip->cores[core].caches, request);
}

struct arrival *chip_expect(struct chip *chip, struct core *core, int64_t cycle)
{
    struct arrival *arrival = chip->spare_arrivals;
    if (arrival)
        chip->spare_arrivals = arrival->next;
    else
        arrival = g_new(struct arrival, 1);
    struct arrival **link = &core->arrivals;
    while (*link && (*link)->cycle <= cycle)
        link = &(*link)->next;
    arrival->next = *link;
    arrival->cycle = cycle;
    arrival->kind = ARRIVAL_REQUEST;
    *link = arrival;
    core->next_arrival = core->arrivals->cycle;
    chip_reschedule(chip, core);
    return arrival;
}

void chip_deliver(struct chip *chip, unsigned core, const struct bus_request *request,
                  int64_t cycle)
{
    chip_expect(chip, &chip->cores[core], cycle)->request = *request;
}

void chip_fill_shared_l1(struct chip *chip, uint64_t address, int64_t cycle)
{
    struct bus_request line = {.command = BUS_READ, .address = address};
    for (uint64_t left = shared_l1_fill(&chip->shared.l1, address, cycle); left; left &= left - 1)
        chip_deliver(chip, __builtin_ctzll(left), &line, cycle);
}

void chip_recycle(struct chip *chip, struct arrival *arrival)
{
    arrival->next = chip->spare_arrivals;
    chip->spare_arrivals = arrival;
}

void chip_message_sent(struct chip *chip, unsigned core, int64_t cycle)
{
    struct core *sender = &chip->cores[core];
    if (sender->messages_queued-- >= chip->config.speculation_channel_words && sender->held) {
        core_wake(sender, cycle);
        chip_reschedule(chip, sender);
    }
}
