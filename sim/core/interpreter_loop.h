/* The interpreter. Its includer defines INTERPRET, the function's name, and the switches
 * TIMED, PARALLEL, WATCHED, WARM, OUT_OF_ORDER and LOCAL.
 *
 * Each operation ends by jumping to the next one's handler. The handlers come from the rows of
 * instructions.def, and their macros use the loop's own variables: `core`, `reg`, `op` and
 * `slack`. What is here is only the case in which nothing misses and nothing is late. */
#include "isa/semantics.h"
#include "sim/coproc/local_memory.h"
#include "sim/core/chip.h"
#include "sim/core/front_end.h"
#include "sim/core/interpreter.h"
#include "sim/core/memory_access.h"
#include "sim/core/out_of_order_memory.h"
#include "sim/core/scoreboard.h"
#include "sim/core/special.h"
#include "sim/core/storage.h"
#include "sim/core/turns.h"
#include "sim/spmt/spmt.h"

#include <signal.h>

/* An operation whose cycle is within the slack may take its turn at once. */
ALWAYS_INLINE int64_t slack_of(const struct core *core)
{
    return core->careful ? -1 : core->limit - core->cycle;
}

/* Stops before `op` if its schedule alone puts it after another core's turn. */
ALWAYS_INLINE bool yields(struct core *core, struct op *op, int64_t slack)
{
    return op->cycle > slack && !core->careful && !scoreboard_take_turn(core, op);
}

ALWAYS_INLINE bool check_local(struct core *core, struct op *op, const uint8_t *memory,
                               uint64_t address, unsigned size, enum byte_state state)
{
    if (G_LIKELY(local_memory_allows(memory, address, size, state)))
        return true;
    core->op = op;
    local_memory_refuse(core->local, address, size, state);
    return false;
}

ALWAYS_INLINE bool load_out_of_order(struct core *core, struct op *op, const uint8_t *memory,
                                     uint64_t address, unsigned size, uint64_t *value)
{
    if (!out_of_order_take_turn(core, op))
        return false;
    int64_t ready = out_of_order_plain_load(core, op, address, size);
    bool hits = ready < UNRESOLVED;
    struct version *version = NULL;
    if (core->thread->speculative && G_LIKELY(hits)) {
        version = version_set_find_recent(&core->thread->versions, address);
        hits = version && !core_load_needs_admission(core, op, version, address, size);
    }
    if (G_LIKELY(hits)) {
        out_of_order_dispatch(core, op->rd, ready, core->window.latency[UNIT_LOAD]);
        *value = version ? version_read(version, address, size, op->site)
                         : bytes_read(memory + address, size);
    } else {
        if (!core_load_shared(core, op, address, size))
            return false;
        *value = core->loaded;
    }
    core->counts.loads++;
    return true;
}

ALWAYS_INLINE bool load(struct core *core, struct op *op, const uint8_t *memory, int64_t *slack,
                        unsigned size, bool past_l1, uint64_t *value)
{
    uint64_t address = core->hart.reg[op->rs1] + op->immediate;
    if (LOCAL) {
        if (!check_local(core, op, memory, address, size, BYTE_DEFINED))
            return false;
        *value = bytes_read(memory + address, size);
        return true;
    }
    if (OUT_OF_ORDER)
        return load_out_of_order(core, op, memory, address, size, value);
    if (!TIMED) {
        bool is_warm = WARM && !past_l1 && cache_is_hot(&core->caches.l1d, address, size);
        if (!is_warm && !core_check_access(core, op, address, size, PAGE_READ))
            return false;
        if (WARM && G_UNLIKELY(!is_warm))
            storage_warm_load(core, address, size, past_l1);
        if (WATCHED)
            chip_watch_load(core->chip, op, address, size);
        *value = bytes_read(memory + address, size);
        return true;
    }
    bool hits = !past_l1 && op->cycle <= *slack && cache_is_hot(&core->caches.l1d, address, size);
    struct version *version = NULL;
    bool speculative = PARALLEL && core->caches.order;
    if (speculative && G_LIKELY(hits)) {
        version = version_set_find_recent(&core->thread->versions, address);
        hits = version && !core_load_needs_admission(core, op, version, address, size);
    }
    if (G_LIKELY(hits)) {
        *value = speculative ? version_read(version, address, size, op->site)
                             : bytes_read(memory + address, size);
    } else {
        if (yields(core, op, *slack) ||
            !(speculative ? past_l1 ? core_load_version_past_l1 : core_load_version
              : past_l1   ? core_load_past_l1
                          : core_load)(core, op, address, size))
            return false;
        *slack = slack_of(core);
        *value = core->loaded;
    }
    core->counts.loads += !past_l1;
    return true;
}

ALWAYS_INLINE bool store(struct core *core, struct op *op, uint8_t *memory, int64_t *slack,
                         unsigned size)
{
    uint64_t address = core->hart.reg[op->rs1] + op->immediate;
    uint64_t value = core->hart.reg[op->rs2];
    if (LOCAL) {
        if (!check_local(core, op, memory, address, size, BYTE_WRITABLE))
            return false;
        local_memory_write(memory, address, size, value);
        return true;
    }
    if (!TIMED) {
        if (!WARM || G_UNLIKELY(!cache_is_hot(&core->caches.l2, address, size))) {
            if (!core_check_access(core, op, address, size, PAGE_WRITE))
                return false;
            if (WATCHED || WARM)
                chip_watch_store(core->chip, op, address, size, value);
            if (WARM)
                storage_warm_store(core, address, size);
        }
        bytes_write(memory + address, size, value);
        return true;
    }
    if (OUT_OF_ORDER) {
        if (!out_of_order_take_turn(core, op) || !core_store_shared(core, op, address, size, value))
            return false;
    } else if (G_LIKELY(op->cycle <= *slack && cache_is_hot(&core->caches.l2, address, size) &&
                        !(PARALLEL && (core->caches.order | core->chip->tls.store.live)))) {
        bytes_write(memory + address, size, value);
    } else {
        if (yields(core, op, *slack) || !core_store(core, op, address, size, value))
            return false;
        *slack = slack_of(core);
    }
    core->counts.stores++;
    return true;
}

/* Goes straight from one block to the next, if neither needs the front end or the scoreboard. */
ALWAYS_INLINE bool cross(struct core *core, const struct block *from, struct block *to,
                         unsigned penalty, int64_t *slack)
{
    if (G_UNLIKELY(!to) || (!TIMED && G_UNLIKELY((int64_t)core->counts.executed > core->limit)))
        return false;
    if (WARM && G_UNLIKELY(to->is_entry || !front_end_has_fetched(core, to)))
        return false;
    if (OUT_OF_ORDER) {
        if (G_UNLIKELY(penalty) || G_UNLIKELY(core->untouched & to->registers.all) ||
            G_UNLIKELY((core->cycle > core->limit) & !to->takes_turns))
            return false;
    } else if (TIMED) {
        int64_t left = *slack - from->cycles - penalty;
        if (G_UNLIKELY(core->careful | from->late_results) ||
            G_UNLIKELY(core->late & to->touches) || G_UNLIKELY(!front_end_has_fetched(core, to)) ||
            (PARALLEL && G_UNLIKELY(core->untouched & to->registers.all)) ||
            (G_UNLIKELY(left < 0) && (LOCAL || !to->takes_turns)))
            return false;
        scoreboard_charge_schedule(core, from);
        front_end_charge(core, penalty);
        to->runs++;
        *slack = left;
    }
    core->block = to;
    return true;
}

ALWAYS_INLINE bool takes_gate(struct core *core, const struct op *op)
{
    struct chip *chip = core->chip;
    if (op->immediate == SPECULATION_GATE) {
        if (core != chip->gate_core)
            return false;
        core->speculation.gate = core->block->end - MARKER_BYTES;
        return true;
    }
    if (!chip->coprocessor || core != chip->main)
        return false;
    chip->coprocessor_region = op->immediate;
    return true;
}

#define DISPATCH()                                                                                 \
    do {                                                                                           \
        goto *handlers[op->code];                                                                  \
    } while (0)
#define NEXT()                                                                                     \
    do {                                                                                           \
        op++;                                                                                      \
        DISPATCH();                                                                                \
    } while (0)

/* Out of order, an instruction that reads so many source registers enters the window first. */
#define ENTER(sources, unit)                                                                       \
    do {                                                                                           \
        if (OUT_OF_ORDER && !out_of_order_compute(core, op, sources, unit))                        \
            goto stopped;                                                                          \
    } while (0)

/* Leaves the block by `op`, having run the instructions before `done`. */
#define LEAVE(to, done, slow_path)                                                                 \
    do {                                                                                           \
        struct block *successor = (to);                                                            \
        core->counts.executed += (done) - core->block->ops;                                        \
        if (!cross(core, core->block, successor, penalty, &slack))                                 \
            goto slow_path;                                                                        \
        op = successor->ops;                                                                       \
        DISPATCH();                                                                                \
    } while (0)

void INTERPRET(struct core *core)
{
    static const void *const handlers[OP_CODES] = {
#define ROW(name, ...) [OP_##name] = &&run_##name,
#define BRANCH(name, ...) [OP_##name] = &&run_##name, [OP_SKIP_##name] = &&skip_##name,
#include "isa/instructions.def"
        [OP_PROBE] = &&run_PROBE,
        [OP_WATCHED_RETURN] = &&run_WATCHED_RETURN,
        [OP_RETURN] = &&run_RETURN,
        [OP_FALL_THROUGH] = &&fall_through,
    };
    uint64_t *reg = core->hart.reg;
    uint8_t *const memory = LOCAL ? core->local->bytes : core->chip->space.base;
    struct op *op;
    int64_t slack;
    unsigned penalty;
    uint64_t target;

resume:
    if (core->phase != PHASE_RUNNING) {
        if (WARM || (LOCAL && core->cycle > core->limit))
            return;
        if (!TIMED) {
            front_end_find_block(core);
            core->phase = PHASE_RUNNING;
            if ((int64_t)core->counts.executed > core->limit)
                return;
        } else if (!(OUT_OF_ORDER ? out_of_order_advance : front_end_advance)(core)) {
            goto stopped;
        }
    }
    op = core->op;
    slack = slack_of(core);
    DISPATCH();

    // clang-format off
#define ROW(...)
#define COMPUTE(name, mnemonic, bits, operands, unit, ...)                                         \
run_##name:                                                                                        \
    ENTER(2, unit);                                                                                \
    reg[op->rd] = meaning_##name(reg[op->rs1], reg[op->rs2]);                                      \
    NEXT();
#define IMMEDIATE(name, mnemonic, bits, operands, unit, ...)                                       \
run_##name:                                                                                        \
    ENTER(1, unit);                                                                                \
    reg[op->rd] = meaning_##name(reg[op->rs1], op->immediate);                                     \
    NEXT();
#define UPPER(name, mnemonic, bits, operands, unit, ...)                                           \
run_##name:                                                                                        \
    ENTER(0, unit);                                                                                \
    reg[op->rd] = op->constant;                                                                    \
    NEXT();
#define FLOAT(name, mnemonic, bits, operands, unit, ...)                                           \
run_##name: {                                                                                      \
    struct fp_env env = {op->immediate == ROUNDING_DYNAMIC ? core->hart.frm                        \
                                                           : (unsigned)op->immediate,              \
                         &core->hart.fflags};                                                      \
    if (G_UNLIKELY(env.rounding > FP_NEAREST_MAX))                                                   \
        goto run_ILLEGAL;                                                                          \
    ENTER(3, unit);                                                                                \
    reg[op->rd] = meaning_##name(reg[op->rs1], reg[op->rs2], reg[op->rs3], env);                   \
    NEXT();                                                                                        \
}
#define LOAD(name, mnemonic, bits, operands, unit, size, ...)                                      \
run_##name: {                                                                                      \
    uint64_t value;                                                                                \
    bool past_l1 = (unit) == UNIT_FLOAT_LOAD && !core->floats_use_l1;                              \
    if (!load(core, op, memory, &slack, size, past_l1, &value))                                    \
        goto stopped;                                                                              \
    reg[op->rd] = meaning_##name(value);                                                           \
    NEXT();                                                                                        \
}
#define STORE(name, mnemonic, bits, operands, unit, size)                                          \
run_##name:                                                                                        \
    if (!store(core, op, memory, &slack, size))                                                    \
        goto stopped;                                                                              \
    NEXT();
#define BRANCH(name, ...)                                                                          \
run_##name:                                                                                        \
    ENTER(2, UNIT_BRANCH);                                                                         \
    if (meaning_##name(reg[op->rs1], reg[op->rs2])) {                                              \
        penalty = TIMED || WARM ? branch_predictor_conditional(&core->predictor, op->immediate, true) : 0;        \
        LEAVE(op->link, op + 1, leave_directly);                                                   \
    }                                                                                              \
    penalty = TIMED || WARM ? branch_predictor_conditional(&core->predictor, op->immediate, false) : 0;           \
    if (G_UNLIKELY((++op)->code != OP_FALL_THROUGH))                                                 \
        goto next_way;                                                                             \
    LEAVE(op->link, op, leave_directly);                                                           \
skip_##name:                                                                                       \
    if (meaning_##name(reg[op->rs1], reg[op->rs2])) {                                              \
        core->counts.executed -= op->immediate;                                                    \
        op += op->immediate;                                                                       \
    }                                                                                              \
    NEXT();
#include "isa/instructions.def"

#define ROW(...)
#define ATOMIC(name, ...) run_##name:
#include "isa/instructions.def"
run_LR_W: run_LR_D: run_SC_W: run_SC_D:
run_FENCE: run_FENCE_I: run_ECALL: run_EBREAK:
run_CSRRW: run_CSRRS: run_CSRRC: run_CSRRWI: run_CSRRSI: run_CSRRCI:
run_SPEC_CORES: run_SPEC_SELF: run_SPEC_ENTER: run_SPEC_COMMIT: run_SPEC_DISCARD: run_SPEC_PASS:
run_RESTEER: run_SEND: run_SEND2: run_RECEIVE: run_REGION_BEGIN: run_REGION_END:
run_COPROC_LAUNCH: run_COPROC_ABORT: run_COPROC_REFUSE: run_COPROC_SIZE: run_COPROC_PEEK:
run_BOUNDARY: run_ILLEGAL: run_UNFETCHABLE:
    // clang-format on
    core->op = op;
    if (LOCAL)
        return;
    if (OUT_OF_ORDER ? !out_of_order_run_special(core)
                     : (TIMED && !scoreboard_take_turn(core, op)) || !core_run_special(core))
        goto stopped;
    goto resume;

stopped:
    if (!PARALLEL)
        return;
    turns_requeue(core->chip, core);
    core = turns_begin(core->chip);
    reg = core->hart.reg;
    if (G_UNLIKELY(core->next > core->limit))
        return;
    goto resume;

next_way: /* of a multiway branch */
    if (TIMED && penalty) {
        core->penalty += penalty;
        if (!core->careful)
            scoreboard_turn_careful(core);
    }
    DISPATCH();

run_PROBE:
    ENTER(2, UNIT_ALU);
    if (WATCHED && core->chip->watcher.probe) {
        core->op = op;
        core->chip->watcher.probe(core->chip->watcher.context, core, reg[op->rs1], reg[op->rs2]);
    }
    NEXT();

run_SPAWN:
run_JOIN:
run_CANCEL:
    if (TIMED && !(OUT_OF_ORDER ? out_of_order_take_turn : scoreboard_take_turn)(core, op))
        goto stopped;
    if (TIMED && core->spmt && !spmt_run_marker(core, op))
        goto stopped;
    ENTER(0, UNIT_MARKER);
    slack = slack_of(core);
    op++;
    goto fall_through;

run_GATE:
    ENTER(0, UNIT_JUMP);
    if (TIMED && takes_gate(core, op)) {
        penalty = core->predictor.model.taken_penalty;
        LEAVE(op->link, op + 1, leave_directly);
    }
    op++;
fall_through:
    penalty = 0;
    LEAVE(op->link, op, leave_directly);

run_JAL:
    ENTER(0, UNIT_JUMP);
    reg[op->rd] = core->block->end;
    if ((TIMED || WARM) && is_link_register(op->rd))
        branch_predictor_call(&core->predictor, core->block->end);
    penalty = core->predictor.model.taken_penalty;
    LEAVE(op->link, op + 1, leave_directly);

run_JALR:
    ENTER(1, UNIT_JUMP);
    target = (reg[op->rs1] + op->immediate) & ~UINT64_C(1);
    reg[op->rd] = core->block->end;
    if ((TIMED || WARM) && is_link_register(op->rd))
        branch_predictor_call(&core->predictor, core->block->end);
    penalty =
        TIMED || WARM ? branch_predictor_indirect(&core->predictor, core->block->end, target) : 0;
    LEAVE(code_cache_recent(core->code, target), op + 1, leave_for_target);

run_WATCHED_RETURN:
    if (G_UNLIKELY(reg[REG_SP] >= core->chip->sampling.watched_frame))
        goto run_BOUNDARY;
run_RETURN:
    ENTER(1, UNIT_JUMP);
    target = (reg[op->rs1] + op->immediate) & ~UINT64_C(1);
    penalty = TIMED || WARM ? branch_predictor_return(&core->predictor, target) : 0;
    LEAVE(code_cache_recent(core->code, target), op + 1, leave_for_target);

leave_directly:
    core->link = &op->link;
    target = block_exit_pc(core->block, op);
leave_for_target:
    core->hart.pc = target;
    core->penalty += penalty;
    core->phase = PHASE_LEAVING;
    goto resume;
}
