#include "sim/core/atomics.h"

#include "isa/semantics.h"
#include "sim/core/memory_access.h"
#include "sim/core/out_of_order_memory.h"
#include "sim/core/scoreboard.h"

#include <signal.h>

unsigned atomic_size(enum opcode opcode)
{
    static const uint8_t sizes[OPCODE_COUNT] = {
        [OP_LR_W] = 4,
        [OP_SC_W] = 4,
        [OP_LR_D] = 8,
        [OP_SC_D] = 8,
#define ROW(...)
#define ATOMIC(name, mnemonic, bits, operands, unit, size, ...) [OP_##name] = (size),
#include "isa/instructions.def"
    };
    return sizes[opcode];
}

static uint64_t atomic_result(enum opcode opcode, uint64_t old, uint64_t operand)
{
    switch (opcode) {
#define ROW(...)
#define ATOMIC(name, ...)                                                                          \
    case OP_##name:                                                                                \
        return meaning_##name(old, operand);
#include "isa/instructions.def"
    default:
        return operand;
    }
}

/* In order, an atomic is performed in L2. */
static bool time_atomic(struct core *core, uint64_t address, unsigned size, bool writes)
{
    if (core->out_of_order)
        return out_of_order_atomic(core, address, size, writes);
    uint64_t stamp = private_caches_load(&core->caches, address, size, true, core->now);
    if (stamp == STAMP_REFUSED ||
        (writes && private_caches_store(&core->caches, address, size, core->now) == STAMP_REFUSED))
        return core_hold_for_caches(core);
    scoreboard_loaded(core, core->op, stamp, core->chip->model.core.latency[UNIT_ATOMIC]);
    return true;
}

/* Leaves the bytes in core->loaded. An SpMT thread's atomic is a load and a store of its version,
 * which its commit makes indivisible. */
static bool read_old(struct core *core, struct op *op, uint64_t address, unsigned size)
{
    if (!core->thread->speculative) {
        core->loaded = bytes_read(core->chip->space.base + address, size);
        return true;
    }
    if (!core->out_of_order)
        return core_load_version_past_l1(core, op, address, size);
    return time_atomic(core, address, size, false) && core_load_shared(core, op, address, size);
}

/* `value` is NULL if nothing is written. */
static bool complete(struct core *core, struct op *op, uint64_t address, unsigned size,
                     const uint64_t *value)
{
    struct chip *chip = core->chip;
    if (core->thread->speculative)
        return !value || (core->out_of_order ? core_store_shared : core_store)(core, op, address,
                                                                               size, *value);
    if (chip->timed && !time_atomic(core, address, size, value != NULL))
        return false;
    if (!chip->timed)
        chip_watch_load(chip, op, address, size);
    if (value) {
        chip_watch_store(chip, op, address, size, *value);
        bytes_write(chip->space.base + address, size, *value);
        version_store_written(&chip->tls.store, address, size, VIOLATION_STORE, op->site);
    }
    return true;
}

/* sc succeeds if memory still holds what lr read, which no program can tell from a reservation
 * that was never disturbed except by the same value. */
bool atomic_run(struct core *core, struct op *op)
{
    struct hart *hart = &core->hart;
    unsigned size = atomic_size(op->code);
    uint64_t address = hart->reg[op->rs1];
    bool reserves = op->code == OP_LR_W || op->code == OP_LR_D;
    bool conditional = op->code == OP_SC_W || op->code == OP_SC_D;
    if (core->thread->speculative &&
        (!core->spmt || core->in_prelude ||
         (conditional && hart->reserved_address == RESERVATION_INHERITED)))
        return core_hold(core, USE_COMMIT);
    if (address % size)
        return core_fault(core, SIGBUS, address);
    if (!core_check_access(core, op, address, size, reserves ? PAGE_READ : PAGE_WRITE) ||
        !read_old(core, op, address, size))
        return false;

    uint64_t old = core->loaded, operand = hart->reg[op->rs2];
    if (size == 4) {
        old = word(old);
        operand = word(operand);
    }
    bool fails = conditional && (hart->reserved_address != address || hart->reserved_value != old);
    uint64_t value = atomic_result(op->code, old, operand);
    if (!complete(core, op, address, size, reserves || fails ? NULL : &value))
        return false;
    if (reserves || conditional) {
        hart->reserved_address = reserves ? address : 0;
        hart->reserved_value = old;
    }
    hart->reg[op->rd] = conditional ? fails : old;
    return true;
}
