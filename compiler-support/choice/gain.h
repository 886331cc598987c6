/* Estimates what Spice would gain on one loop, from its profile and the target machine. */
#pragma once

#include "compiler-support/choice/candidate.h"

/* What keeps a loop from a speed-up of its number of threads. */
enum loss {
    LOSS_OVERHEAD,   /* starting and joining threads */
    LOSS_GRAIN,      /* too few or too uneven trips */
    LOSS_PLANNING,   /* live-ins or trip counts that differ from the last invocation's */
    LOSS_DEPENDENCE, /* restarts after conflicts, and waits for system calls */
    LOSS_CAPACITY,   /* workers that fill their L2 with speculative lines */
    LOSS_SHARING,    /* lines that move between caches */
    LOSSES
};

/* Cycles of a mean invocation. */
struct gain {
    double sequential, parallel;
    double losses[LOSSES];
    double chunk_bytes; /* that a worker holds speculatively */
};

/* `loop` has sampled invocations, and `target` at least two threads. */
struct gain gain_estimate(const struct loop_profile *loop, const struct target *target,
                          double cycles_per_instruction);

static inline double gain_speed_up(const struct gain *gain)
{
    return gain->sequential / gain->parallel;
}

/* The cycles that an invocation spends on starting its threads and collecting their results. */
double gain_overhead(const struct target *target);
