#include "mem/bus_arbiter.h"

#include <stdbool.h>

void bus_arbiter_init(struct bus_arbiter *arbiter, unsigned agents, unsigned cycles_per_slot)
{
    *arbiter = (struct bus_arbiter){
        .agents = agents, .cycles_per_slot = cycles_per_slot, .last_granted = agents - 1};
}

static bool precedes(const struct bus_transfer *a, const struct bus_transfer *b)
{
    return a->ready != b->ready ? a->ready < b->ready : a->sequence < b->sequence;
}

void bus_arbiter_submit(struct bus_arbiter *arbiter, struct bus_transfer *transfer)
{
    struct bus_transfer **link = &arbiter->waiting;
    while (*link && !precedes(transfer, *link))
        link = &(*link)->next;
    transfer->next = *link;
    *link = transfer;
}

int64_t bus_arbiter_next_grant(const struct bus_arbiter *arbiter)
{
    if (!arbiter->waiting)
        return CYCLE_NEVER;
    return arbiter->waiting->ready > arbiter->free_at ? arbiter->waiting->ready : arbiter->free_at;
}

/* How many agents have their turn before this one. */
static unsigned turns_away(const struct bus_arbiter *arbiter, const struct bus_transfer *transfer)
{
    unsigned first = arbiter->last_granted + 1;
    return transfer->agent - first + (transfer->agent < first ? arbiter->agents : 0);
}

struct bus_transfer *bus_arbiter_grant(struct bus_arbiter *arbiter, int64_t now)
{
    struct bus_transfer **best = &arbiter->waiting;
    for (struct bus_transfer **link = &(*best)->next; *link && (*link)->ready <= now;
         link = &(*link)->next) {
        if (turns_away(arbiter, *link) < turns_away(arbiter, *best))
            best = link;
    }
    struct bus_transfer *granted = *best;
    *best = granted->next;

    unsigned cycles = granted->slots * arbiter->cycles_per_slot;
    arbiter->last_granted = granted->agent;
    arbiter->free_at = now + cycles;
    arbiter->grants++;
    arbiter->busy_cycles += cycles;
    arbiter->waited_cycles += now - granted->ready;
    return granted;
}
