/* What the cores see of sim/sampling, which decides what part of a run is timed. */
#pragma once

#include "sim/core/core.h"

enum boundary {
    BOUNDARY_BEGIN, /* the guest's marks */
    BOUNDARY_END,
    BOUNDARY_RETURN, /* to the watched frame or above, as longjmp and a throw also make */
    BOUNDARY_REGION_END,
};

struct guest_clocks {
    int64_t cycles, instructions;
};

struct sampling_port {
    void *context;
    /* Called between turns, before the first in or after `next_look`, which is in cycle `now`. */
    void (*look)(void *context, int64_t now);
    /* The core is not speculative, has no miss outstanding, and has left its block. */
    void (*cross)(void *context, struct core *core, enum boundary boundary);
    int64_t next_look;
    uint64_t watched_frame; /* a stack pointer */
    bool awaits_region_end;
    /* A fast-forward takes no simulated time, but the guest sees a cycle for each instruction. */
    struct guest_clocks ahead;
};
