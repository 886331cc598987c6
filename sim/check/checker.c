#include "sim/check/checker.h"

#include "isa/disassemble.h"
#include "sim/check/twins.h"
#include "sim/process/call_pointers.h"

#include <inttypes.h>

/* Where a run has to meet its twin. */
struct meeting {
    bool at_region_end;
    unsigned region;
    struct trap trap; /* only its pc, at a region's end */
};

struct outermost {
    unsigned region;
    struct region_clock clock;
};

struct counter_read {
    uint32_t site;
    uint64_t value;
};

struct checker {
    struct twins twins;
    struct outermost real_region, shadow_region;
    struct meeting shadow_at;
    /* A signal handler has run, which the shadow cannot follow. It takes over the real run's state
     * at the next meeting outside a region. */
    bool adrift;
    bool relocates; /* a call is being made inside a region, where the two have different frames */
    struct call_pointers real_pointers, shadow_pointers;
    GArray *counter_reads;
    unsigned next_counter_read;
    uint64_t comparisons;
    char *difference;
};

static struct core *shadow_core(const struct checker *checker)
{
    return &checker->twins.shadow->cores[0];
}

static G_GNUC_PRINTF(3, 4) bool differ(struct checker *checker, uint64_t pc, const char *format,
                                       ...)
{
    va_list arguments;
    va_start(arguments, format);
    checker->difference = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    chip_stop(checker->twins.real, (struct ending){.outcome = OUTCOME_CHECK_FAILED, .pc = pc});
    return false;
}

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

static void shadow_trap(void *context, struct core *core, const struct trap *trap)
{
    ((struct checker *)context)->shadow_at = (struct meeting){.trap = *trap};
    core->chip->ending.outcome = OUTCOME_PAUSED;
}

/* The run-time reads counters too, at sites that the shadow never reaches. */
static void shadow_counter(void *context, struct core *core, uint64_t *value)
{
    struct checker *checker = context;
    for (unsigned i = checker->next_counter_read; i < checker->counter_reads->len; i++) {
        struct counter_read read = g_array_index(checker->counter_reads, struct counter_read, i);
        if (read.site == core->op->site) {
            *value = read.value;
            checker->next_counter_read = i + 1;
            return;
        }
    }
}

static char *describe(const struct meeting *meeting, const struct hart *hart)
{
    if (meeting->at_region_end)
        return g_strdup_printf("leaves region %u", meeting->region);
    if (meeting->trap.kind == TRAP_FAULT)
        return g_strdup_printf("gets signal %d", meeting->trap.signal);
    return g_strdup_printf("makes system call %" PRIu64, hart->reg[REG_A7]);
}

static bool meet(struct checker *checker, const struct meeting *real, const struct hart *hart)
{
    checker->twins.shadow->ending.outcome = OUTCOME_RUNNING;
    chip_run_functional(checker->twins.shadow);
    g_array_set_size(checker->counter_reads, checker->next_counter_read = 0);
    checker->comparisons++;

    const struct meeting *shadow = &checker->shadow_at;
    bool is_call = !real->at_region_end && real->trap.kind == TRAP_SYSTEM_CALL;
    if (real->at_region_end == shadow->at_region_end && real->region == shadow->region &&
        real->trap.kind == shadow->trap.kind && real->trap.signal == shadow->trap.signal &&
        (!is_call || hart->reg[REG_A7] == shadow_core(checker)->hart.reg[REG_A7]))
        return true;
    g_autofree char *does = describe(real, hart);
    g_autofree char *should = describe(shadow, &shadow_core(checker)->hart);
    return differ(checker, real->trap.pc, "the program %s where sequentially it %s", does, should);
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
        return differ(
            checker, pc, "the byte at 0x%" PRIx64 " is 0x%02x where sequentially it is 0x%02x",
            address, twins->real->space.base[address], twins->shadow->space.base[address]);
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
            return differ(checker, pc,
                          "the live-out in %s is 0x%" PRIx64 " where sequentially it is 0x%" PRIx64,
                          disassemble_register(marker_live_out(here, i)), is, should_be);
    }
    if (real->fflags != shadow->fflags || real->frm != shadow->frm)
        return differ(checker, pc,
                      "fflags and frm are 0x%x and %u where sequentially they are 0x%x and %u",
                      real->fflags, real->frm, shadow->fflags, shadow->frm);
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
    return differ(checker, pc, "what it writes to descriptor %d differs from the sequential output",
                  (int)real->reg[REG_A0]);
}

/* The real run */

static void real_store(void *context, const struct op *op, uint64_t address, unsigned size,
                       uint64_t value G_GNUC_UNUSED)
{
    struct twins *twins = &((struct checker *)context)->twins;
    twins_note_store(twins, twins->real->acting->id, op, address, size);
}

static void real_commit(void *context, uint64_t address, uint64_t bytes)
{
    twins_note_commit(&((struct checker *)context)->twins, address, bytes);
}

static void real_counter(void *context, struct core *core, uint64_t *value)
{
    struct checker *checker = context;
    if (!core->thread->speculative && !checker->adrift)
        g_array_append_vals(checker->counter_reads, &(struct counter_read){core->op->site, *value},
                            1);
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

static void real_memory(void *context, enum space_change change, uint64_t address, uint64_t size)
{
    struct checker *checker = context;
    struct twins *twins = &checker->twins;
    if (change == SPACE_CODE_REMAPPED)
        chip_flush_code(twins->shadow);
    if (change != SPACE_WRITTEN)
        return;
    uint64_t to = address;
    if (checker->relocates && twins_is_private(twins, address)) {
        int pointer = call_pointers_index(&checker->real_pointers, address);
        if (pointer != NO_POINTER && pointer < (int)checker->shadow_pointers.count)
            to += checker->shadow_pointers.at[pointer] - checker->real_pointers.at[pointer];
    }
    if (address_space_allows(&twins->shadow->space, to, size, PAGE_MAPPED))
        memcpy(twins->shadow->space.base + to, twins->real->space.base + address, size);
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
        differ(checker, trap->pc, "it exits with status %d where sequentially it exits with %d",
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

struct checker *checker_attach(struct chip *chip, const struct chip_launch *launch, GError **error)
{
    struct chip_launch sequential = *launch;
    sequential.timed = false;
    struct chip *shadow = chip_new(&sequential, error);
    if (!shadow)
        return NULL;
    struct checker *checker = g_new0(struct checker, 1);
    checker->counter_reads = g_array_new(false, false, sizeof(struct counter_read));
    if (!twins_init(&checker->twins, chip, shadow) && chip->regions.count) {
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_FAILED,
                    "--check needs the symbols of %s, which has been stripped",
                    launch->arguments[0]);
        checker_free(checker);
        return NULL;
    }
    address_space_mirror(&chip->space, &shadow->space);
    chip_watch(shadow, (struct watcher){checker, .store = shadow_store, .marker = shadow_marker,
                                        .counter = shadow_counter, .trap = shadow_trap});
    chip_watch(chip, (struct watcher){checker, .store = real_store, .commit = real_commit,
                                      .marker = real_marker, .counter = real_counter,
                                      .memory = real_memory, .trap = real_trap});
    return checker;
}

void checker_free(struct checker *checker)
{
    chip_watch(checker->twins.real, (struct watcher){0});
    address_space_mirror(&checker->twins.real->space, NULL);
    chip_free(checker->twins.shadow);
    twins_destroy(&checker->twins);
    g_array_unref(checker->counter_reads);
    g_free(checker->difference);
    g_free(checker);
}

const char *checker_difference(const struct checker *checker)
{
    return checker->difference;
}

uint64_t checker_comparisons(const struct checker *checker)
{
    return checker->comparisons;
}
