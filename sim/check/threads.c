/* Checks SpMT, whose threads together run exactly the sequential instructions. So the shadow can
 * run to the very instruction at which a thread retires or enters the operating system, and there
 * the two must agree in every register and byte. */
#include "isa/disassemble.h"
#include "sim/check/shadow.h"
#include "sim/core/front_end.h"
#include "sim/spmt/thread.h"

#include <inttypes.h>

static void note_store(void *context, const struct op *op G_GNUC_UNUSED, uint64_t address,
                       unsigned size, uint64_t value G_GNUC_UNUSED)
{
    written_bytes_add(&((struct checker *)context)->twins.written, address, size);
}

static bool compare_registers(struct checker *checker, const struct hart *real, uint64_t pc)
{
    const struct hart *shadow = &shadow_core(checker)->hart;
    if (real->pc != shadow->pc)
        return checker_differ(checker, pc,
                              "the pc is 0x%" PRIx64 " where sequentially it is 0x%" PRIx64,
                              real->pc, shadow->pc);
    for (unsigned reg = 0; reg < REG_COUNT; reg++) {
        if (real->reg[reg] != shadow->reg[reg])
            return checker_differ(checker, pc,
                                  "%s is 0x%" PRIx64 " where sequentially it is 0x%" PRIx64,
                                  disassemble_register(reg), real->reg[reg], shadow->reg[reg]);
    }
    return checker_compare_fcsr(checker, real, pc);
}

static bool compare_memory(struct checker *checker, uint64_t pc)
{
    struct twins *twins = &checker->twins;
    const uint8_t *real = twins->real->space.base, *shadow = twins->shadow->space.base;
    for (unsigned i = 0; i < twins->written.granules->len; i++) {
        uint64_t address =
            g_array_index(twins->written.granules, struct written_granule, i).address;
        if (memcmp(real + address, shadow + address, GRANULE_BYTES) == 0)
            continue;
        while (real[address] == shadow[address])
            address++;
        return checker_differ_in_byte(checker, pc, address);
    }
    written_bytes_clear(&twins->written);
    return true;
}

/* Whether the shadow has come to the same trap, or like the real run to none. */
static bool compare_traps(struct checker *checker, const struct hart *hart, const struct trap *trap,
                          uint64_t pc)
{
    const struct trap *other =
        chip_has_stopped(checker->twins.shadow) ? &checker->shadow_at.trap : NULL;
    if (trap && other ? trap->kind == other->kind && trap->signal == other->signal : trap == other)
        return true;
    g_autofree char *does =
        trap ? checker_describe(&(struct meeting){.trap = *trap}, hart) : g_strdup("runs on");
    g_autofree char *should =
        other ? checker_describe(&checker->shadow_at, &shadow_core(checker)->hart)
              : g_strdup("runs on");
    return checker_differ(checker, pc, "the program %s where sequentially it %s", does, should);
}

static bool compare_counts(struct checker *checker, int64_t count, uint64_t pc)
{
    int64_t sequential = (int64_t)shadow_core(checker)->counts.executed;
    return count == sequential ||
           checker_differ(checker, pc,
                          "%" PRId64 " instructions have run where sequentially %" PRId64 " have",
                          count, sequential);
}

static void name_thread(struct checker *checker, const struct marker *spawn)
{
    unsigned count;
    struct source_line source =
        program_regions(checker->twins.real->program, &count)[spawn->region].source;
    g_autofree char *difference = checker->difference;
    checker->difference =
        g_strdup_printf("in a thread spawned at %s:%u, %s", source.file, source.line, difference);
}

/* Where the real run stands. */
struct position {
    const struct hart *hart;
    int64_t count;              /* of instructions */
    const struct trap *trap;    /* that an instruction has caused, or NULL */
    const struct marker *spawn; /* of its thread; NULL for the first */
    uint64_t pc;                /* for the report */
};

static bool compare(struct checker *checker, struct position at)
{
    if (compare_traps(checker, at.hart, at.trap, at.pc) &&
        compare_registers(checker, at.hart, at.pc) && compare_memory(checker, at.pc) &&
        compare_counts(checker, at.count, at.pc))
        return true;
    if (at.spawn)
        name_thread(checker, at.spawn);
    return false;
}

/* A join ends its block in the shadow too. */
static void real_retire(void *context, const struct hart *hart, uint64_t instructions,
                        const struct marker *spawn)
{
    struct checker *checker = context;
    int64_t count = (int64_t)instructions + checker->twins.real->sampling.ahead.instructions;
    checker_run_shadow(checker, count);
    compare(checker, (struct position){hart, count, NULL, spawn, hart->pc - MARKER_BYTES});
}

/* An alarm may come in the middle of a block. */
static void run_shadow_exactly(struct checker *checker, int64_t count)
{
    struct chip *shadow = checker->twins.shadow;
    struct core *core = shadow_core(checker);
    shadow->ending.outcome = OUTCOME_RUNNING;
    chip_run_functional_until(shadow, count - BLOCK_MAX_INSTRUCTIONS);
    while (!chip_has_stopped(shadow) && (int64_t)core->counts.executed < count) {
        front_end_find_block(core);
        front_end_stop_at(core, count);
        core->phase = PHASE_RUNNING;
        chip_run_functional_until(shadow, (int64_t)core->counts.executed + 1);
    }
    if (!chip_has_stopped(shadow))
        checker_run_shadow(checker, count);
}

/* A thread inherits no register that its present block is about to overwrite, and a fault or an
 * alarm may come first. */
static void excuse_dead_registers(struct checker *checker, const struct hart *real)
{
    struct code_cache *code = &checker->twins.shadow->code;
    struct basic_block block;
    basic_block_read(&block, &code->code.reader, &code->bundler.model, real->pc);
    struct register_use use = register_use_of(&block);
    for (uint64_t dead = use.writes & ~(use.reads | use.saves); dead; dead &= dead - 1)
        shadow_core(checker)->hart.reg[__builtin_ctzll(dead)] = real->reg[__builtin_ctzll(dead)];
}

/* All that the process then does to the real run, a signal's frame included, is copied. */
static void real_trap(void *context, struct core *core, const struct trap *trap)
{
    struct checker *checker = context;
    const struct spawn *spawn = core->spmt ? core->spmt->spawn : NULL;
    int64_t before = chip_guest_clocks(core->chip, core).instructions;
    if (trap->kind == TRAP_ALARM)
        run_shadow_exactly(checker, before);
    else
        checker_run_shadow(checker, before + 1);
    if (spawn && trap->kind != TRAP_SYSTEM_CALL)
        excuse_dead_registers(checker, &core->hart);
    if (!compare(checker, (struct position){&core->hart, before + (trap->kind == TRAP_SYSTEM_CALL),
                                            trap->kind == TRAP_ALARM ? NULL : trap,
                                            spawn ? spawn->counts.marker : NULL, trap->pc}))
        return;
    chip_enter_process(core->chip, core, trap);
    shadow_core(checker)->hart = core->hart;
    core_redirect(shadow_core(checker), core->hart.pc, 0, USE_BRANCH);
}

void check_threads(struct watcher *real, struct watcher *shadow)
{
    real->store = shadow->store = note_store;
    real->retire = real_retire;
    real->trap = real_trap;
}
