/* The quantitative analysis. All times are cycles, over the whole training run. */
#pragma once

#include "compiler-support/coproc/thread.h"

struct estimate {
    double main_cycles; /* the paper's T_exec */
    double speed_up;    /* of its code on the coprocessor, without any cost */
    double launches;
    double launch_cycles; /* of each, whatever it copies */
    double costs;         /* static and variable: launches, copies and history */
    double local_bytes, code_bytes;
};

/* Without a profile, it is for one trip of one activation. */
struct estimate estimate_thread(const struct thread *thread);
/* The trips that a launch may make. */
double estimate_most_trips(const struct thread *thread);

static inline double estimate_gain(const struct estimate *estimate)
{
    return estimate->main_cycles * (1 - 1 / estimate->speed_up) - estimate->costs;
}

/* The speed-up that pays for the costs; 0 if none can. */
static inline double estimate_break_even(const struct estimate *estimate)
{
    return estimate->costs < estimate->main_cycles
               ? 1 / (1 - estimate->costs / estimate->main_cycles)
               : 0;
}
