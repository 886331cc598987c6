#include "sim/core/out_of_order.h"

#include "sim/core/front_end.h"
#include "sim/core/out_of_order_memory.h"
#include "sim/core/special.h"
#include "sim/spmt/spmt.h"

void out_of_order_stall(struct core *core, int64_t cycle, enum cycle_use why)
{
    struct window *window = &core->window;
    if (cycle <= core->cycle)
        return;
    bool has_dispatched = window_has_used_cycle(window);
    core->counts.cycles[USE_ISSUE] += has_dispatched;
    core->counts.cycles[why] += cycle - core->cycle - has_dispatched;
    core->cycle = cycle;
    window_begin_cycle(window);
}

__attribute__((noinline)) bool out_of_order_await(struct core *core, int64_t time,
                                                  enum cycle_use why)
{
    if (time < UNRESOLVED) {
        out_of_order_stall(core, time, why);
        return true;
    }
    core->waiting = USE_MEMORY;
    core->next = CYCLE_NEVER;
    return false;
}

bool out_of_order_retry(struct core *core, enum cycle_use why)
{
    out_of_order_stall(core, core->now + 1, why);
    core->next = core->cycle;
    return false;
}

void out_of_order_dispatch_draft(struct core *core, unsigned rd, unsigned latency)
{
    out_of_order_work(core->chip, core->window.thread)->unresolved++;
    out_of_order_dispatched(core);
    window_defer(&core->window, rd, latency);
}

__attribute__((flatten, noinline)) void out_of_order_defer(struct core *core, const struct op *op,
                                                           unsigned rs3, unsigned latency)
{
    const int64_t *ready = core->window.ready;
    struct unresolved *draft = window_draft(&core->window);
    operands_begin(&draft->operands, core->cycle);
    operands_add(&draft->operands, ready[op->rs1]);
    operands_add(&draft->operands, ready[op->rs2]);
    operands_add(&draft->operands, ready[rs3]);
    draft->access.size = 0;
    out_of_order_dispatch_draft(core, op->rd, latency);
}

/* Blocks */

/* The first cycle in which nothing has been dispatched. */
static int64_t fresh_cycle(const struct core *core)
{
    return core->cycle + window_has_used_cycle(&core->window);
}

/* Nothing is fetched down a wrong path: dispatch stops until the branch is done. */
static bool leave_block(struct core *core)
{
    int64_t restart = fresh_cycle(core);
    if (core->penalty & MISPREDICTED) {
        if (!out_of_order_await(core, window_youngest(&core->window), USE_BRANCH))
            return false;
        restart = core->cycle;
    }
    if (core->penalty)
        out_of_order_stall(core, restart + (core->penalty & ~MISPREDICTED), USE_BRANCH);
    core->penalty = 0;
    return true;
}

/* A thread that was pre-empted goes on once all that it had begun is done. */
static bool await_former_work(struct core *core)
{
    const struct thread_work *work = out_of_order_work(core->chip, core->thread->id);
    if (work->unresolved)
        return out_of_order_retry(core, USE_MEMORY);
    core->has_former_work = false;
    if (work->done <= core->cycle)
        return true;
    out_of_order_stall(core, work->done, USE_SWITCH);
    core->next = core->cycle;
    return false;
}

bool out_of_order_advance(struct core *core)
{
    if (core->phase == PHASE_LEAVING) {
        if (!leave_block(core))
            return false;
        core->phase = PHASE_ENTERING;
        front_end_find_block(core);
    } else if (!core->block) {
        front_end_find_block(core);
    }

    /* A block with no turn of its own takes one here, so that no loop escapes a squash. */
    bool inherits = core->untouched & core->block->registers.all;
    if (inherits || core->has_former_work || !core->block->takes_turns) {
        core->next = core->cycle;
        if (core->next > core->limit)
            return false;
        core->now = core->next;
        if ((core->has_former_work && !await_former_work(core)) ||
            (inherits && !spmt_enter_block(core)))
            return false;
    }
    core->phase = PHASE_RUNNING;
    return true;
}

static bool drain(struct core *core, const struct op *op)
{
    const struct window *window = &core->window;
    int64_t operands = MAX(window->ready[op->rs1], window->ready[op->rs2]);
    return out_of_order_await(core, window->unresolved_count ? UNRESOLVED : window_retired(window),
                              USE_BUFFERS) &&
           out_of_order_await(core, operands, USE_OPERAND);
}

bool out_of_order_run_special(struct core *core)
{
    struct op *op = core->op;
    enum unit unit = op->code < OPCODE_COUNT ? instruction_rows[op->code].unit : UNIT_SYSTEM;
    bool serialises = op->code != OP_REGION_BEGIN && op->code != OP_REGION_END;
    if ((serialises && !drain(core, op)) || !out_of_order_take_turn(core, op) ||
        !core_run_special(core))
        return false;
    /* A speculative atomic has dispatched a load of its own. */
    int64_t loaded = unit == UNIT_ATOMIC && op->rd != REG_SINK ? core->window.ready[op->rd] : 0;
    out_of_order_dispatch(core, op->rd, MAX(core->cycle, loaded), core->window.latency[unit]);
    return true;
}

/* Unresolved instructions */

void out_of_order_resolve(struct core *core, struct unresolved *entry, int64_t done)
{
    struct thread_work *work = out_of_order_work(core->chip, entry->thread);
    work->unresolved--;
    work->done = MAX(work->done, done);
    window_resolve(&core->window, entry, done);
}

void out_of_order_take_line(struct core *core, uint64_t address)
{
    struct window *window = &core->window;
    out_of_order_finish_loads(core, address);
    while (window->woken) {
        struct unresolved *entry = window->woken;
        window->woken = entry->next;
        int64_t issue = window_issue(window, entry->operands.ready);
        if (entry->access.size)
            out_of_order_issue_access(core, entry, issue);
        else
            out_of_order_resolve(core, entry, issue + entry->latency);
    }
}

/* Threads */

void out_of_order_switch(struct core *core, int64_t now)
{
    const struct thread_work *work = out_of_order_work(core->chip, core->thread->id);
    window_switch(&core->window, core->thread->id);
    core->has_former_work = work->unresolved || work->done > now;
}

void out_of_order_suspend(struct core *core)
{
    const struct window *window = &core->window;
    struct thread_work *work = out_of_order_work(core->chip, window->thread);
    out_of_order_stall(core, fresh_cycle(core), USE_ISSUE);
    if (window_number(window) != window->thread_number)
        work->done = MAX(work->done, window_retired(window));
}

void out_of_order_squash(struct chip *chip, unsigned thread)
{
    struct thread_work *work = out_of_order_work(chip, thread);
    out_of_order_forget_accesses(chip, thread);
    for (unsigned id = 0; id < chip->config.cores; id++) {
        struct window *window = &chip->cores[id].window;
        if (work->unresolved || window->thread == thread)
            window_squash(window, thread, &chip->shared.l1, chip->acting->now);
    }
    *work = (struct thread_work){0};
}

void out_of_order_register_times(const struct core *core, struct register_times *times,
                                 unsigned delay)
{
    const struct window *window = &core->window;
    uint64_t late = 0;
    for (unsigned reg = 0; reg < REG_COUNT; reg++) {
        times->ready[reg] = window->ready[reg] + delay;
        late |= (uint64_t)(window->ready[reg] > core->now) << reg;
    }
    times->late = late;
    times->done = MAX(core->now, window_retired(window));
}
