/* Checks Spice, whose regions run other code than the shadow does. The shadow catches up whenever
 * the real run leaves an outermost region or enters the operating system. */
#include "isa/disassemble.h"
#include "sim/check/shadow.h"

#include <inttypes.h>

/* Whether the marker ends an outermost region. One that begins higher in the stack shows that
 * longjmp has left the last. */
static bool leaves_regions(struct outermost *outermost, const struct core *core)
{
    struct region_clock *clock = &outermost->clock;
    bool begins = core->op->code == OP_REGION_BEGIN;
    uint64_t stack_pointer = core->hart.reg[REG_SP];
    if (begins && (!clock->depth || stack_pointer > clock->stack_pointer))
        outermost->region = core->op->immediate;
    if (outermost->region != (unsigned)core->op->immediate)
        return false;
    bool was_inside = clock->depth > 0;
    region_clocks_mark(&(struct region_clocks){.clocks = clock, .count = 1}, 0, begins, 0,
                       stack_pointer);
    return was_inside && clock->depth == 0;
}

static struct meeting region_end_of(const struct core *core)
{
    return (struct meeting){
        true, core->op->immediate, {.pc = block_site_pc(core->block, core->op)}};
}

static bool is_inside_region(const struct checker *checker)
{
    const struct region_clock *depth = &checker->real_region.clock;
    return depth->depth > 0 &&
           checker->twins.real->cores[0].hart.reg[REG_SP] <= depth->stack_pointer;
}

/* The shadow */

static void shadow_store(void *context, const struct op *op, uint64_t address, unsigned size,
                         uint64_t value G_GNUC_UNUSED)
{
    twins_note_store(&((struct checker *)context)->twins, 0, op, address, size);
}

static void shadow_marker(void *context, struct core *core)
{
    struct checker *checker = context;
    if (leaves_regions(&checker->shadow_region, core)) {
        checker->shadow_at = region_end_of(core);
        core->chip->ending.outcome = OUTCOME_PAUSED;
    }
}

static bool meet(struct checker *checker, const struct meeting *real, const struct hart *hart)
{
    checker_run_shadow(checker, INT64_MAX);
    const struct meeting *shadow = &checker->shadow_at;
    bool is_call = !real->at_region_end && real->trap.kind == TRAP_SYSTEM_CALL;
    if (real->at_region_end == shadow->at_region_end && real->region == shadow->region &&
        real->trap.kind == shadow->trap.kind && real->trap.signal == shadow->trap.signal &&
        (!is_call || hart->reg[REG_A7] == shadow_core(checker)->hart.reg[REG_A7]))
        return true;
    g_autofree char *does = checker_describe(real, hart);
    g_autofree char *should = checker_describe(shadow, &shadow_core(checker)->hart);
    return checker_differ(checker, real->trap.pc, "the program %s where sequentially it %s", does,
                          should);
}

static void take_over(struct checker *checker, const struct hart *hart, uint64_t pc)
{
    struct core *shadow = shadow_core(checker);
    twins_forget(&checker->twins, hart->reg[REG_SP], true);
    shadow->hart = *hart;
    core_redirect(shadow, pc, 0, USE_BRANCH);
    checker->shadow_region = checker->real_region;
    checker->adrift = false;
}

/* Comparisons */

static bool compare_memory(struct checker *checker, const struct hart *hart, uint64_t pc)
{
    struct twins *twins = &checker->twins;
    uint64_t address = twins_first_difference(twins, hart->reg[REG_SP]);
    if (address)
        return checker_differ_in_byte(checker, pc, address);
    twins_forget(twins, hart->reg[REG_SP], false);
    return true;
}

static bool compare_registers(struct checker *checker, const struct hart *real, uint64_t pc)
{
    struct program *program = checker->twins.real->program;
    struct hart *shadow = &shadow_core(checker)->hart;
    uint64_t here = program_marker_at(program, pc)->live_outs;
    uint64_t there = program_marker_at(program, checker->shadow_at.trap.pc)->live_outs;
    for (unsigned i = 0; marker_live_out(here, i) && marker_live_out(there, i); i++) {
        uint64_t is = real->reg[marker_live_out(here, i)];
        uint64_t should_be = shadow->reg[marker_live_out(there, i)];
        if (is != should_be)
            return checker_differ(checker, pc,
                                  "the live-out in %s is 0x%" PRIx64
                                  " where sequentially it is 0x%" PRIx64,
                                  disassemble_register(marker_live_out(here, i)), is, should_be);
    }
    if (!checker_compare_fcsr(checker, real, pc))
        return false;
    /* The rest are equal or dead, and a dead one may yet be saved and copied as padding. */
    if ((here & MARKER_ALL_LIVE_OUTS) && pc == checker->shadow_at.trap.pc)
        memcpy(shadow->reg, real->reg, sizeof shadow->reg);
    return true;
}

static void append_bytes(void *text, const uint8_t *bytes, uint64_t size)
{
    g_string_append_len(text, (const char *)bytes, (gssize)size);
}

static bool compare_output(struct checker *checker, const struct hart *real, uint64_t pc)
{
    const struct hart *shadow = &shadow_core(checker)->hart;
    g_autoptr(GString) is = g_string_new(NULL);
    g_autoptr(GString) should_be = g_string_new(NULL);
    call_output(real, &checker->twins.real->space, append_bytes, is);
    call_output(shadow, &checker->twins.shadow->space, append_bytes, should_be);
    if (g_string_equal(is, should_be) && (int)real->reg[REG_A0] == (int)shadow->reg[REG_A0])
        return true;
    return checker_differ(checker, pc,
                          "what it writes to descriptor %d differs from the sequential output",
                          (int)real->reg[REG_A0]);
}

/* The real run */

static void real_store(void *context, const struct op *op, uint64_t address, unsigned size,
                       uint64_t value G_GNUC_UNUSED)
{
    struct twins *twins = &((struct checker *)context)->twins;
    twins_note_store(twins, twins->real->acting->id, op, address, size);
}

static void real_marker(void *context, struct core *core)
{
    struct checker *checker = context;
    if (!leaves_regions(&checker->real_region, core))
        return;
    struct meeting meeting = region_end_of(core);
    if (checker->adrift)
        take_over(checker, &core->hart, meeting.trap.pc + MARKER_BYTES);
    else if (meet(checker, &meeting, &core->hart) &&
             compare_registers(checker, &core->hart, meeting.trap.pc))
        compare_memory(checker, &core->hart, meeting.trap.pc);
}

/* Returns whether the shadow can follow: whether the call gave nothing but a result. */
static bool make_call(struct checker *checker, struct core *core, const struct trap *trap)
{
    struct hart *shadow = &shadow_core(checker)->hart;
    uint64_t next_pc = core->hart.pc;
    bool restores_registers = call_is_signal_return(&core->hart);
    checker->relocates = is_inside_region(checker);
    call_pointers_find(&checker->real_pointers, &core->hart, &checker->twins.real->space);
    call_pointers_find(&checker->shadow_pointers, shadow, &checker->twins.shadow->space);
    chip_enter_process(core->chip, core, trap);
    checker->relocates = false;

    int status = (int)(shadow->reg[REG_A0] & 0xff);
    if (core->chip->ending.outcome == OUTCOME_EXITED && core->chip->ending.code != status)
        checker_differ(checker, trap->pc,
                       "it exits with status %d where sequentially it exits with %d",
                       core->chip->ending.code, status);
    shadow->reg[REG_A0] = core->hart.reg[REG_A0];
    shadow->reserved_address = 0;
    return core->hart.pc == next_pc && !restores_registers;
}

static void real_trap(void *context, struct core *core, const struct trap *trap)
{
    struct checker *checker = context;
    bool follows = !checker->adrift && trap->kind != TRAP_ALARM;
    if (follows &&
        (!meet(checker, &(struct meeting){.trap = *trap}, &core->hart) ||
         (!is_inside_region(checker) && !compare_memory(checker, &core->hart, trap->pc))))
        return;
    if (follows && trap->kind == TRAP_SYSTEM_CALL) {
        if ((call_is_output(&core->hart) && !compare_output(checker, &core->hart, trap->pc)) ||
            make_call(checker, core, trap))
            return;
    } else {
        chip_enter_process(core->chip, core, trap);
    }
    checker->adrift = true;
    if (core->id == 0 && !is_inside_region(checker))
        take_over(checker, &core->hart, core->hart.pc);
}

void check_regions(struct watcher *real, struct watcher *shadow)
{
    real->store = real_store;
    real->marker = real_marker;
    real->trap = real_trap;
    shadow->store = shadow_store;
    shadow->marker = shadow_marker;
}
