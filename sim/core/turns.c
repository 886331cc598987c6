/* Always steps the core that is earliest, for as long as it stays so. */
#include "sim/core/chip.h"

static inline void insert_turn(struct chip *chip, const struct core *core)
{
    int64_t cycle = core_next_event(core);
    if (cycle == CYCLE_NEVER)
        return;
    uint64_t turn = (uint64_t)cycle << CORE_BITS | core->id;
    unsigned at = chip->turn_count++;
    for (; at > 0 && chip->turns[at - 1] < turn; at--)
        chip->turns[at] = chip->turns[at - 1];
    chip->turns[at] = turn;
}

static void move_turn(struct chip *chip, const struct core *core)
{
    unsigned kept = 0;
    for (unsigned i = 0; i < chip->turn_count; i++) {
        if (chip->turns[i] % MAX_CORES != core->id)
            chip->turns[kept++] = chip->turns[i];
    }
    chip->turn_count = kept;
    insert_turn(chip, core);
}

/* The last cycle in which `core` is ahead of every other core and of the platform. */
static inline int64_t limit_for(const struct chip *chip, const struct core *core)
{
    if (!chip->turn_count)
        return chip->until - 1;
    int64_t rival = (int64_t)(chip->turns[chip->turn_count - 1] - core->id) >> CORE_BITS;
    return MIN(rival, chip->until - 1);
}

void chip_reschedule(struct chip *chip, struct core *core)
{
    struct core *acting = chip->acting;
    if (core == acting && chip->taking_turn)
        return;
    move_turn(chip, core);
    acting->limit = MIN(acting->limit, limit_for(chip, acting));
}

int64_t chip_next_turn(const struct chip *chip)
{
    return chip->turn_count ? (int64_t)(chip->turns[chip->turn_count - 1] >> CORE_BITS)
                            : CYCLE_NEVER;
}

static bool awaits_bus(const struct chip *chip)
{
    for (unsigned id = 0; id < chip->config.cores; id++) {
        if (chip->cores[id].caches.misses_outstanding || chip->cores[id].messages_queued)
            return true;
    }
    return false;
}

int64_t chip_run(struct chip *chip, int64_t until)
{
    chip->until = until;
    chip->taking_turn = true;
    while (chip_next_turn(chip) < chip->until) {
        struct core *core = chip->acting =
            &chip->cores[chip->turns[--chip->turn_count] % MAX_CORES];
        core_step(core, limit_for(chip, core));
        insert_turn(chip, core);
    }
    chip->taking_turn = false;
    if (!chip_has_stopped(chip) && !chip->turn_count && !awaits_bus(chip))
        chip_stop(chip,
                  (struct ending){.outcome = OUTCOME_DEADLOCK, .pc = chip->cores[0].block->pc});
    if (chip_has_stopped(chip))
        chip_finish(chip);
    return chip_next_turn(chip);
}

void chip_connect(struct chip *chip, struct bus_port port)
{
    chip->bus = port;
}

void chip_request_bus(struct chip *chip, const struct bus_request *request, int64_t cycle)
{
    chip->until = MIN(chip->until, cycle);
    chip->acting->limit = MIN(chip->acting->limit, cycle - 1);
    chip->bus.request(chip->bus.context, request, cycle);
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
    arrival->is_alarm = false;
    *link = arrival;
    chip_reschedule(chip, core);
    return arrival;
}

void chip_deliver(struct chip *chip, unsigned core, const struct bus_request *request,
                  int64_t cycle)
{
    chip_expect(chip, &chip->cores[core], cycle)->request = *request;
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
        move_turn(chip, sender);
    }
}
