/* An out-of-order core.
 *
 * An instruction has its effects when it is dispatched, in program order, and takes its turn among
 * the cores in that cycle, which is core->cycle. When it issues, is done and retires is stamped
 * apart from that, in the window. The cycle stack says what dispatch did in each cycle.
 *
 * Functions that return false have left the core waiting, with core->next set. */
#pragma once

#include "sim/core/chip.h"

/* Stops dispatch until `cycle`, if that lies ahead. */
void out_of_order_stall(struct core *core, int64_t cycle, enum cycle_use why);

/* The same for a time of the window's, which may be unresolved. */
bool out_of_order_await(struct core *core, int64_t time, enum cycle_use why);

/* Gives the operation whose turn it is another in the next cycle. */
bool out_of_order_retry(struct core *core, enum cycle_use why);

/* Dispatches `op`, some operand of which is unresolved. */
void out_of_order_defer(struct core *core, const struct op *op, unsigned rs3, unsigned latency);

/* Dispatches the window's draft, whose time is not known; and later gives it that time. */
void out_of_order_dispatch_draft(struct core *core, unsigned rd, unsigned latency);
void out_of_order_resolve(struct core *core, struct unresolved *entry, int64_t done);

/* Memory's answer for the line at `address` has arrived. */
void out_of_order_take_line(struct core *core, uint64_t address);

/* core->thread has come to the core. */
void out_of_order_switch(struct core *core, int64_t now);

/* The core's thread leaves. Its instructions stay in the window, and finish there. */
void out_of_order_suspend(struct core *core);

/* Drops the thread's instructions, wherever they are. */
void out_of_order_squash(struct chip *chip, unsigned thread);

void out_of_order_register_times(const struct core *core, struct register_times *times,
                                 unsigned delay);

/* Brings a core that is leaving or entering a block to the first operation of the one at hart.pc.
 */
bool out_of_order_advance(struct core *core);

/* Takes the turn of core->op and runs it. All but a region's markers wait for an empty window. */
bool out_of_order_run_special(struct core *core);

static inline struct thread_work *out_of_order_work(struct chip *chip, unsigned thread)
{
    return &chip->shared.work[thread];
}

/* Uses up a slot of the present cycle. */
static inline void out_of_order_dispatched(struct core *core)
{
    bool is_full = window_use_share(&core->window);
    core->cycle += is_full;
    core->counts.cycles[USE_ISSUE] += is_full;
}

/* Waits until the window has room for `op`. Retirement is in order and as wide as dispatch, so only
 * the instruction whose place it takes can hold it up. */
static inline bool out_of_order_admit(struct core *core, struct op *op)
{
    int64_t oldest = *core->window.oldest;
    if (G_LIKELY(oldest <= core->cycle))
        return true;
    core->op = op;
    return out_of_order_await(core, oldest, USE_OPERAND);
}

/* Sets core->now to the cycle in which `op` is dispatched; false if its turn has not come. */
static inline bool out_of_order_take_turn(struct core *core, struct op *op)
{
    core->op = op;
    if (!out_of_order_admit(core, op))
        return false;
    core->next = core->cycle;
    if (core->cycle > core->limit)
        return false;
    core->now = core->cycle;
    return true;
}

/* Dispatches an instruction whose operands will be there in cycle `ready`. Returns when it is done.
 */
static inline int64_t out_of_order_dispatch(struct core *core, unsigned rd, int64_t ready,
                                            unsigned latency)
{
    int64_t done = window_issue(&core->window, ready) + latency;
    window_enter(&core->window, rd, done);
    out_of_order_dispatched(core);
    return done;
}

/* Dispatches an instruction that only computes, from its first `sources` source registers. */
static inline __attribute__((always_inline)) bool
out_of_order_compute(struct core *core, struct op *op, unsigned sources, enum unit unit)
{
    const int64_t *times = core->window.ready;
    if (!out_of_order_admit(core, op))
        return false;
    unsigned rs3 = sources > 2 ? op->rs3 : REG_ZERO;
    int64_t ready = core->cycle;
    if (sources > 0)
        ready = MAX(ready, times[op->rs1]);
    if (sources > 1)
        ready = MAX(ready, times[op->rs2]);
    if (sources > 2)
        ready = MAX(ready, times[rs3]);
    unsigned latency = core->window.latency[unit];
    if (G_LIKELY(ready < UNRESOLVED))
        out_of_order_dispatch(core, op->rd, ready, latency);
    else
        out_of_order_defer(core, op, rs3, latency);
    return true;
}
