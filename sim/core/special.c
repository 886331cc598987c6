#include "sim/core/special.h"
#include "sim/coproc/coprocessor.h"

#include "sim/core/atomics.h"
#include "sim/core/chip.h"
#include "sim/core/control_registers.h"
#include "sim/core/memory_access.h"
#include "sim/core/speculation.h"
#include "sim/spmt/spmt.h"

#include <signal.h>

/* The instruction counts as done, and the front end starts again at hart.pc. */
static bool restart_after(struct core *core)
{
    core->op++;
    if (core->chip->timed)
        core_end_block(core);
    core_redirect(core, core->hart.pc, core->now + 1, USE_BRANCH);
    return false;
}

static bool run_unfetchable(struct core *core)
{
    struct chip *chip = core->chip;
    uint64_t pc = core->block->pc;
    const struct code_reader *code = &chip->code.code.reader;
    if (code->instruction_at(code->context, pc).opcode == OP_UNFETCHABLE) {
        bool starts_in_code = address_space_page_has(&chip->space, pc, PAGE_EXECUTE);
        return core_fault(core, SIGSEGV, starts_in_code ? pc + 2 : pc);
    }
    /* Code has been mapped here since the block was translated. */
    chip_flush_code(chip);
    core_redirect(core, pc, core->now + 1, USE_BRANCH);
    return false;
}

/* Leaves the block after core->op, for the next cycle. */
static bool cross_boundary(struct core *core, enum boundary boundary, uint64_t next_pc)
{
    struct sampling_port *sampling = &core->chip->sampling;
    core->hart.pc = next_pc;
    core->op++;
    if (core->chip->timed)
        core_end_block(core);
    core_resume(core, core->now + 1, 0, USE_BRANCH);
    sampling->cross(sampling->context, core, boundary);
    return false;
}

static bool run_watched_return(struct core *core, const struct op *op)
{
    uint64_t target = (core->hart.reg[op->rs1] + op->immediate) & ~UINT64_C(1);
    branch_predictor_return(&core->predictor, target);
    return cross_boundary(core, BOUNDARY_RETURN, target);
}

/* The limit may have been reached earlier in this very cycle. */
static bool is_past_limit(struct core *core)
{
    struct chip *chip = core->chip;
    if (chip->timed && chip->sampling.next_look == core->now + 1)
        chip->sampling.look(chip->sampling.context, core->now);
    return chip_has_stopped(chip);
}

static bool run_peek(struct core *core, struct op *op, uint64_t address)
{
    uint64_t value = 0;
    if (address_space_read(&core->chip->space, address, &value, sizeof value) &&
        core->chip->timed) {
        if (!core_load(core, op, address, sizeof value))
            return false;
        core->counts.loads++;
    }
    core->hart.reg[op->rd] = value;
    return true;
}

/* The core is held at the launch, and so comes back to it, until the thread has ended. */
static bool run_coprocessor(struct core *core, struct op *op)
{
    struct coprocessor *coprocessor = core->chip->coprocessor;
    uint64_t operand = core->hart.reg[op->rs1];
    if (!coprocessor || core != core->chip->main)
        return core_fault(core, SIGILL, block_site_pc(core->block, op));
    if (op->code == OP_COPROC_PEEK)
        return run_peek(core, op, operand);
    if (op->code == OP_COPROC_SIZE) {
        core->hart.reg[op->rd] = coprocessor->local.size;
        return true;
    }
    if (!core->chip->timed) { /* a fast-forward has begun since the gate */
        core->hart.reg[op->rd] = COPROC_INTERRUPT;
        return true;
    }
    if (op->code == OP_COPROC_REFUSE) {
        coprocessor_refuse(coprocessor, operand);
        return true;
    }
    if (!coprocessor_is_busy(coprocessor)) {
        if (core->caches.misses_outstanding)
            return core_hold(core, USE_BUFFERS);
        if (is_past_limit(core))
            return false;
        coprocessor_launch(coprocessor, operand);
    }
    if (coprocessor->phase != COPROCESSOR_ENDED)
        return core_hold(core, USE_COPROCESSOR);
    enum coproc_cause cause = coprocessor_collect(coprocessor);
    core->hart.reg[op->rd] = cause;
    core->hart.pc = core->block->end;
    core->op++;
    core_end_block(core);
    return false;
}

/* The instructions that only the oldest thread may run. */
static bool run_irrevocable(struct core *core, struct op *op)
{
    if (core->thread->speculative)
        return core_hold(core, USE_COMMIT);
    bool drains = op->code == OP_ECALL || op->code == OP_BOUNDARY || op->code == OP_WATCHED_RETURN;
    if (drains && core->caches.misses_outstanding)
        return core_hold(core, USE_BUFFERS);
    switch (op->code) {
    case OP_ECALL:
        if (is_past_limit(core))
            return false;
        core->hart.pc = core->block->end;
        chip_trap(core->chip, core,
                  &(struct trap){.kind = TRAP_SYSTEM_CALL, .pc = block_site_pc(core->block, op)});
        return restart_after(core);
    case OP_FENCE_I:
        core->hart.pc = core->block->end;
        chip_flush_code(core->chip);
        return restart_after(core);
    case OP_BOUNDARY:
        return cross_boundary(core,
                              op->immediate == MARKER_ROI_BEGIN ? BOUNDARY_BEGIN : BOUNDARY_END,
                              core->block->end);
    case OP_WATCHED_RETURN:
        return run_watched_return(core, op);
    case OP_COPROC_LAUNCH:
    case OP_COPROC_REFUSE:
    case OP_COPROC_SIZE:
    case OP_COPROC_PEEK:
        return run_coprocessor(core, op);
    case OP_EBREAK:
        return core_fault(core, SIGTRAP, block_site_pc(core->block, op));
    case OP_UNFETCHABLE:
        return run_unfetchable(core);
    default:
        return core_fault(core, SIGILL, block_site_pc(core->block, op));
    }
}

static bool run_marker(struct core *core, const struct op *op)
{
    struct chip *chip = core->chip;
    if (core->spmt && core->thread->speculative)
        spmt_defer_region_marker(core, op);
    if (core != chip->main || core->thread->speculative)
        return true;
    bool is_boundary = chip->sampling.awaits_region_end && op->code == OP_REGION_END;
    if (is_boundary && core->caches.misses_outstanding)
        return core_hold(core, USE_BUFFERS);
    region_clocks_mark(&chip->regions, op->immediate, op->code == OP_REGION_BEGIN, core->now,
                       core->hart.reg[REG_SP]);
    if (chip->watcher.marker)
        chip->watcher.marker(chip->watcher.context, core);
    if (!is_boundary)
        return true;
    core->op++;
    core_redirect(core, block_site_pc(core->block, op) + MARKER_BYTES, core->now + 1, USE_BRANCH);
    chip->sampling.cross(chip->sampling.context, core, BOUNDARY_REGION_END);
    return false;
}

static bool run(struct core *core, struct op *op)
{
    switch (op->code) {
    case OP_FENCE:
        return !core->caches.misses_outstanding || core_hold(core, USE_BUFFERS);
    case OP_REGION_BEGIN:
    case OP_REGION_END:
        return run_marker(core, op);
    case OP_CSRRW:
    case OP_CSRRS:
    case OP_CSRRC:
    case OP_CSRRWI:
    case OP_CSRRSI:
    case OP_CSRRCI:
        return control_registers_access(core, op);
    default:
        if (op->code < OPCODE_COUNT && atomic_size(op->code))
            return atomic_run(core, op);
        if (op->code >= OP_SPEC_CORES && op->code <= OP_SEND2 && core->chip->speculates &&
            !core->spmt)
            return speculation_run(core, op);
        return run_irrevocable(core, op);
    }
}

bool core_run_special(struct core *core)
{
    if (!run(core, core->op))
        return false;
    core->op++;
    return !chip_has_stopped(core->chip);
}
