#include "sim/core/control_registers.h"

#include "sim/core/chip.h"
#include "sim/spmt/spmt.h"

#include <signal.h>

enum { FFLAGS_BITS = 5, FFLAGS_MASK = 0x1f, FCSR_MASK = 0xff };

/* What an instruction does to its CSR: clears these bits, then sets those. */
struct change {
    uint64_t clear, set;
    bool writes;
};

static struct change change_of(const struct hart *hart, const struct op *op)
{
    unsigned immediate = op->immediate >> CSR_NUMBER_BITS;
    uint64_t operand = hart->reg[op->rs1] | immediate;
    bool has_operand = op->rs1 != REG_ZERO || immediate;
    if (op->code == OP_CSRRW || op->code == OP_CSRRWI)
        return (struct change){UINT64_MAX, operand, true};
    if (op->code == OP_CSRRS || op->code == OP_CSRRSI)
        return (struct change){0, operand, has_operand};
    return (struct change){operand, 0, has_operand};
}

/* The committed fcsr. */
static struct hart *home_of(const struct chip *chip)
{
    struct core *first = chip->main;
    return first->thread->speculative ? &first->thread->checkpoint : &first->hart;
}

void control_registers_merge_flags(struct core *core)
{
    home_of(core->chip)->fflags |= core->hart.fflags;
}

void control_registers_inherit(struct core *core)
{
    const struct hart *home = home_of(core->chip);
    core->hart.fflags = home->fflags;
    core->hart.frm = home->frm;
}

static uint32_t fcsr_of(const struct hart *hart)
{
    return hart->frm << FFLAGS_BITS | hart->fflags;
}

/* Other cores must neither keep the old mode nor bring a cleared flag back. */
static void set_everywhere(struct chip *chip, uint32_t fcsr)
{
    spmt_end_speculation(chip->spmt, chip->acting->now);
    home_of(chip)->fflags = fcsr & FFLAGS_MASK;
    home_of(chip)->frm = fcsr >> FFLAGS_BITS;
    for (unsigned id = 0; id < chip->config.cores; id++)
        control_registers_inherit(&chip->cores[id]);
    tls_doom_all(&chip->tls, SQUASH_ENVIRONMENT);
}

static bool access_fcsr(struct core *core, const struct op *op, unsigned number,
                        struct change change)
{
    unsigned shift = number == CSR_FRM ? FFLAGS_BITS : 0;
    uint32_t field = number == CSR_FFLAGS ? FFLAGS_MASK : FCSR_MASK >> shift << shift;
    bool reads_mode = number == CSR_FRM && !change.writes;
    bool raises_flags = number == CSR_FFLAGS && !change.clear && op->rd == REG_SINK;
    bool is_local = reads_mode || raises_flags;
    if (!is_local) {
        if (core->thread->speculative)
            return core_hold(core, USE_COMMIT);
        control_registers_merge_flags(core);
        control_registers_inherit(core);
    }
    uint32_t old = fcsr_of(&core->hart);
    uint32_t changed = (old & ~(change.clear << shift & field)) | (change.set << shift & field);
    core->hart.reg[op->rd] = (old & field) >> shift;
    if ((old & ~changed) || (old ^ changed) > FFLAGS_MASK)
        set_everywhere(core->chip, changed);
    core->hart.fflags = changed & FFLAGS_MASK;
    return true;
}

bool control_registers_access(struct core *core, const struct op *op)
{
    unsigned number = op->immediate & ((1 << CSR_NUMBER_BITS) - 1);
    struct change change = change_of(&core->hart, op);
    if (number >= CSR_FFLAGS && number <= CSR_FCSR)
        return access_fcsr(core, op, number, change);
    if (number < CSR_CYCLE || number > CSR_INSTRET || change.writes)
        return core_fault(core, SIGILL, block_site_pc(core->block, op));

    if (core->spmt && core->thread->speculative)
        return core_hold(core, USE_COMMIT);

    const struct watcher *watcher = &core->chip->watcher;
    struct guest_clocks clocks = chip_guest_clocks(core->chip, core);
    uint64_t cycle = clocks.cycles;
    if (number == CSR_INSTRET)
        core->hart.reg[op->rd] = clocks.instructions;
    else
        core->hart.reg[op->rd] = number == CSR_TIME ? chip_nanoseconds(core->chip, cycle) : cycle;
    if (watcher->counter)
        watcher->counter(watcher->context, core, &core->hart.reg[op->rd]);
    return true;
}
