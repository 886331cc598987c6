/* The time between the begin and end markers of each region. A region that recurs counts once. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct region_clock {
    uint64_t invocations, cycles;
    unsigned depth;
    bool is_counted; /* the invocation that is under way */
    int64_t started;
    uint64_t stack_pointer; /* at the outermost begin */
};

struct region_clocks {
    struct region_clock *clocks;
    unsigned count;
    bool is_paused; /* by a fast-forward */
};

void region_clocks_mark(struct region_clocks *regions, unsigned region, bool begins, int64_t now,
                        uint64_t stack_pointer);

static inline bool region_clock_is_open(const struct region_clock *clock, uint64_t stack_pointer)
{
    return clock->depth && stack_pointer <= clock->stack_pointer;
}

/* Ends the regions that the program ends inside. */
void region_clocks_stop(struct region_clocks *regions, int64_t now, uint64_t stack_pointer);
