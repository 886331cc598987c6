#include "sim/sampling/fast_forward.h"

#include "sim/core/front_end.h"
#include "sim/core/interpreter.h"
#include "sim/core/storage.h"

struct fast_forward fast_forward_begin(struct chip *chip, int64_t now)
{
    struct core *core = chip->acting = chip->main;
    struct fast_forward forward = {
        .core = core,
        .timed = chip->timed,
        .speculates = chip->speculates,
        .gate_core = chip->gate_core,
        .counts = core->counts,
        .mispredictions = core->predictor.mispredictions,
        .cycle = core->cycle,
        .now = now,
    };
    core->now = now;
    struct guest_clocks clocks = chip_stop_clocks(chip, core);
    chip->timed = chip->speculates = false;
    chip->gate_core = NULL;
    chip->regions.is_paused = true;
    core->counts.executed = core->counts.squashed = 0;
    chip_restart_clocks(chip, core, clocks);
    return forward;
}

uint64_t fast_forward_end(const struct fast_forward *forward)
{
    struct core *core = forward->core;
    struct chip *chip = core->chip;
    core_retire_partly(core);
    uint64_t instructions = core->counts.executed;
    struct guest_clocks clocks = chip_stop_clocks(chip, core);
    chip->timed = forward->timed;
    chip->speculates = forward->speculates;
    chip->gate_core = forward->gate_core;
    chip->regions.is_paused = false;

    core_redirect(core, core->hart.pc, 0, USE_BRANCH);
    core->counts = forward->counts;
    core->predictor.mispredictions = forward->mispredictions;
    core->next = core->cycle = forward->cycle;
    chip_restart_clocks(chip, core, clocks);
    if (chip_has_stopped(chip))
        chip->cycles = forward->now;
    chip_reschedule(chip, core);
    return instructions;
}

const struct block *fast_forward_peek(struct core *core)
{
    front_end_find_block(core);
    return core->block;
}

void fast_forward_step(struct core *core, uint64_t count)
{
    struct chip *chip = core->chip;
    int64_t alarm = chip->alarm - chip->sampling.ahead.cycles;
    if ((int64_t)core->counts.executed >= alarm) {
        chip_ring_alarm(chip);
        return;
    }
    front_end_find_block(core);
    if (!front_end_has_fetched(core, core->block))
        storage_warm_fetch(core, core->block);
    front_end_stop_at(core, count);
    core->phase = PHASE_RUNNING;
    core->limit = MIN(alarm - 1, (int64_t)count - BLOCK_MAX_INSTRUCTIONS);
    interpret_warming(core);
}
