#include "sim/check/checker.h"

#include "sim/check/shadow.h"

#include <inttypes.h>

bool checker_differ(struct checker *checker, uint64_t pc, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    checker->difference = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    chip_stop(checker->twins.real, (struct ending){.outcome = OUTCOME_CHECK_FAILED, .pc = pc});
    return false;
}

bool checker_differ_in_byte(struct checker *checker, uint64_t pc, uint64_t address)
{
    const struct twins *twins = &checker->twins;
    return checker_differ(
        checker, pc, "the byte at 0x%" PRIx64 " is 0x%02x where sequentially it is 0x%02x", address,
        twins->real->space.base[address], twins->shadow->space.base[address]);
}

bool checker_compare_fcsr(struct checker *checker, const struct hart *real, uint64_t pc)
{
    const struct hart *shadow = &shadow_core(checker)->hart;
    if (real->fflags != shadow->fflags || real->frm != shadow->frm)
        return checker_differ(
            checker, pc, "fflags and frm are 0x%x and %u where sequentially they are 0x%x and %u",
            real->fflags, real->frm, shadow->fflags, shadow->frm);
    return true;
}

char *checker_describe(const struct meeting *meeting, const struct hart *hart)
{
    if (meeting->at_region_end)
        return g_strdup_printf("leaves region %u", meeting->region);
    if (meeting->trap.kind == TRAP_FAULT)
        return g_strdup_printf("gets signal %d", meeting->trap.signal);
    return g_strdup_printf("makes system call %" PRIu64, hart->reg[REG_A7]);
}

void checker_run_shadow(struct checker *checker, int64_t count)
{
    checker->twins.shadow->ending.outcome = OUTCOME_RUNNING;
    chip_run_functional_until(checker->twins.shadow, count);
    g_array_set_size(checker->counter_reads, checker->next_counter_read = 0);
    checker->comparisons++;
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

/* Whether it has SpMT's threads, and no loop of Spice's. */
static bool runs_only_sequential_code(const struct program *program)
{
    unsigned count;
    const struct region *regions = program_regions(program, &count);
    for (unsigned i = 0; i < count; i++) {
        if (regions[i].scheme == SCHEME_SPICE)
            return false;
    }
    return program_has_marker(program, MARKER_SPAWN);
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
    bool is_exact = runs_only_sequential_code(chip->program);
    if (!twins_init(&checker->twins, chip, shadow) && chip->regions.count && !is_exact) {
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_FAILED,
                    "--check needs the symbols of %s, which has been stripped",
                    launch->arguments[0]);
        checker_free(checker);
        return NULL;
    }
    address_space_mirror(&chip->space, &shadow->space);
    struct watcher of_shadow = {checker, .counter = shadow_counter, .trap = shadow_trap};
    struct watcher of_real = {checker, .commit = real_commit, .counter = real_counter,
                              .memory = real_memory};
    (is_exact ? check_threads : check_regions)(&of_real, &of_shadow);
    chip_watch(shadow, of_shadow);
    chip_watch(chip, of_real);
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
