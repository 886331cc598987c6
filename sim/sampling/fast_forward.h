/* Runs the sequential path with no timing, while the caches and the branch predictor learn. */
#pragma once

#include "sim/core/chip.h"

/* What a fast-forward would disturb, and gives back at its end. */
struct fast_forward {
    struct core *core;
    bool timed, speculates;
    struct core *gate_core;
    struct core_counts counts;
    uint64_t mispredictions;
    int64_t cycle, now;
};

/* Between turns, before cycle `now`. The main core must be between blocks, with no miss
 * outstanding. Its count of instructions starts from 0. */
struct fast_forward fast_forward_begin(struct chip *chip, int64_t now);

/* Returns the instructions that were run. */
uint64_t fast_forward_end(const struct fast_forward *forward);

/* The block that the core runs next. */
const struct block *fast_forward_peek(struct core *core);

/* Runs some blocks, never past the core's `count`th instruction, and never into one that is a
 * function's entry, unless that is the first. */
void fast_forward_step(struct core *core, uint64_t count);
