/* Round-robin arbitration for one pipelined bus, which requests, data and messages all share. */
#pragma once

#include <stdint.h>

#define CYCLE_NEVER (INT64_MAX >> 8)

/* One use of the bus. The caller owns it, and it must stay put until it is granted. */
struct bus_transfer {
    struct bus_transfer *next;
    int64_t ready;     /* the first cycle in which it may be granted */
    uint64_t sequence; /* orders one agent's transfers that are ready in the same cycle */
    unsigned agent;
    unsigned slots;
};

struct bus_arbiter {
    unsigned agents;
    unsigned cycles_per_slot;
    unsigned last_granted;
    int64_t free_at;
    struct bus_transfer *waiting; /* by ready cycle, then by sequence */
    uint64_t grants, busy_cycles, waited_cycles;
};

void bus_arbiter_init(struct bus_arbiter *arbiter, unsigned agents, unsigned cycles_per_slot);
void bus_arbiter_submit(struct bus_arbiter *arbiter, struct bus_transfer *transfer);

/* CYCLE_NEVER if nothing waits. */
int64_t bus_arbiter_next_grant(const struct bus_arbiter *arbiter);

/* Grants one transfer, in the cycle that bus_arbiter_next_grant gave. */
struct bus_transfer *bus_arbiter_grant(struct bus_arbiter *arbiter, int64_t now);
