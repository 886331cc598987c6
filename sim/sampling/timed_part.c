#include "sim/sampling/timed_part.h"

#include "sim/coproc/coprocessor.h"
#include "sim/sampling/fast_forward.h"
#include "sim/spmt/spmt.h"

#include <inttypes.h>

#define ENDLESS ((uint64_t)INT64_MAX)

bool timed_part_is_whole_run(const struct timed_part *part)
{
    const struct timed_part_request *request = &part->request;
    return !request->skip && !request->limit && !request->function && !part->is_marked;
}

/* Fast-forwarding */

static void enter_function(struct timed_part *part, struct core *core)
{
    part->depth = 1;
    part->function = program_function_at(part->chip->program, core->hart.pc);
    part->chip->sampling.watched_frame = core->hart.reg[REG_SP];
}

static void fast_forward(struct timed_part *part, int64_t now)
{
    struct chip *chip = part->chip;
    int64_t started = g_get_monotonic_time();
    uint64_t skip = part->entries ? 0 : part->request.skip;
    struct fast_forward forward = fast_forward_begin(chip, now);
    struct core *core = forward.core;
    while (!chip_has_stopped(chip)) {
        if (!part->depth && fast_forward_peek(core)->is_entry)
            enter_function(part, core);
        bool skips = core->counts.executed < skip;
        if (!skips && part->depth)
            break;
        fast_forward_step(core, skips ? skip : ENDLESS);
    }
    part->fast_forwarded += fast_forward_end(&forward);
    part->fast_forward_microseconds += g_get_monotonic_time() - started;
    part->is_timing = true;
    part->timed_since = now;
    part->entries += !chip_has_stopped(chip);
}

/* Leaving the region of interest */

/* A function that never returns, such as _start, may call others without a frame of its own. */
static bool has_left_function(const struct timed_part *part, const struct core *core)
{
    const struct chip *chip = part->chip;
    return core == chip->main &&
           (core->hart.reg[REG_SP] > chip->sampling.watched_frame ||
            program_function_at(chip->program, core->hart.pc - 1) != part->function);
}

/* Its run-time needs the workers, and so the timed machine, until the loop is over. */
static bool is_in_spice_loop(const struct timed_part *part)
{
    const struct chip *chip = part->chip;
    unsigned count;
    const struct region *regions = program_regions(chip->program, &count);
    for (unsigned i = 0; chip->gate_core && i < count; i++) {
        const struct region_clock *clock = &chip->regions.clocks[i];
        if (regions[i].scheme == SCHEME_SPICE && clock->is_counted &&
            clock->started >= part->timed_since &&
            region_clock_is_open(clock, chip->gate_core->hart.reg[REG_SP]))
            return true;
    }
    return false;
}

static void cross(void *context, struct core *core, enum boundary boundary)
{
    struct timed_part *part = context;
    struct sampling_port *port = &part->chip->sampling;
    if (boundary == BOUNDARY_BEGIN) {
        part->depth++;
    } else if (boundary == BOUNDARY_END) {
        part->depth -= part->depth > 0;
    } else if (boundary == BOUNDARY_RETURN && has_left_function(part, core)) {
        part->depth = 0;
        port->watched_frame = UINT64_MAX;
    }
    bool leaves = part->is_timing && !part->depth;
    port->awaits_region_end = leaves && is_in_spice_loop(part);
    if (!leaves || port->awaits_region_end)
        return;
    part->is_timing = false;
    spmt_end_speculation(part->chip->spmt, core->now);
    if (part->chip->timed)
        chip_look_at(part->chip, core->next);
}

/* The limit */

static bool stop_at_limit(struct timed_part *part, int64_t now)
{
    struct chip *chip = part->chip;
    uint64_t committed = chip_committed_instructions(chip);
    if (!part->request.limit || committed < part->request.limit)
        return false;
    struct core *core = chip->acting = chip->main;
    /* A core computes values ahead of its clock, as far as its next turn. */
    if (!chip->threads_have_started) {
        struct core *ahead = chip->coprocessor && chip->coprocessor->phase == COPROCESSOR_RUNNING
                                 ? &chip->coprocessor->core
                                 : core;
        core_retire_partly(ahead);
        ahead->counts.executed -= committed - part->request.limit;
    }
    chip_stop(chip, (struct ending){.outcome = OUTCOME_LIMIT, .pc = core->hart.pc});
    chip->cycles = now;
    return true;
}

/* So few that the cores cannot reach the limit in them, even if every thread commits. */
static int64_t cycles_short_of_limit(const struct timed_part *part)
{
    const struct chip *chip = part->chip;
    int64_t left = (int64_t)part->request.limit;
    for (unsigned id = 0; id < chip->config.cores; id++) {
        const struct core *core = &chip->cores[id];
        left -= (int64_t)(core_instructions_so_far(core) - core->counts.squashed) +
                BLOCK_MAX_INSTRUCTIONS;
    }
    uint64_t width = chip->config.cores * chip->config.core_issue_width;
    if (chip->coprocessor) {
        left -= (int64_t)coprocessor_instructions(chip->coprocessor) + BLOCK_MAX_INSTRUCTIONS;
        width += chip->config.coproc_issue_width;
    }
    return MAX(left, 0) / (int64_t)MAX(width, 1);
}

static void look(void *context, int64_t now)
{
    struct timed_part *part = context;
    if (stop_at_limit(part, now))
        return;
    if (!part->is_timing)
        fast_forward(part, now);
    int64_t wait = part->request.limit ? 1 + cycles_short_of_limit(part) : CYCLE_NEVER;
    part->chip->sampling.next_look = now + MIN(wait, CYCLE_NEVER - now);
}

void timed_part_run_functional(struct timed_part *part)
{
    struct chip *chip = part->chip;
    uint64_t limit = part->request.limit ? part->request.limit : ENDLESS;
    while (!chip_has_stopped(chip) && !stop_at_limit(part, 0)) {
        if (part->is_timing)
            fast_forward_step(chip->main, limit);
        else
            fast_forward(part, 0);
    }
    chip_finish(chip);
}

/* Setting up */

static bool watch_function(struct chip *chip, const char *name, const char *path, GError **error)
{
    chip->code.entries = program_function_entries(chip->program, name);
    if (chip->code.entries->len)
        return true;
    g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                "--roi: %s has no function named %s; if it was inlined, declare it "
                "__attribute__((noinline)), or mark the region with spmt_roi.h",
                path, name);
    return false;
}

bool timed_part_attach(struct timed_part *part, struct chip *chip,
                       const struct timed_part_request *request, const char *path, GError **error)
{
    bool begins = !request->function && program_has_marker(chip->program, MARKER_ROI_BEGIN);
    bool ends = !request->function && program_has_marker(chip->program, MARKER_ROI_END);
    *part = (struct timed_part){
        .chip = chip,
        .request = *request,
        .is_marked = begins || ends,
        .depth = !request->function && !begins,
    };
    if (timed_part_is_whole_run(part)) {
        part->entries = 1;
        return true;
    }
    chip->sampling.context = part;
    chip->sampling.look = look;
    chip->sampling.cross = cross;
    chip->sampling.next_look = 0;
    chip->code.code.reads_roi_marks = part->is_marked;
    chip->code.cores = chip->config.cores;
    return !request->function || watch_function(chip, request->function, path, error);
}

char *timed_part_notice(const struct timed_part *part)
{
    const struct timed_part_request *request = &part->request;
    if (part->entries)
        return NULL;
    if (part->fast_forwarded <= request->skip)
        return g_strdup_printf("nothing was timed: the program ended after %" PRIu64
                               " instructions, within --skip",
                               part->fast_forwarded);
    const char *when = request->skip ? " after --skip" : "";
    if (request->function)
        return g_strdup_printf("nothing was timed: %s did not run%s; if its calls were inlined, "
                               "declare it __attribute__((noinline))",
                               request->function, when);
    return g_strdup_printf("nothing was timed: the region marked with spmt_roi_begin did not "
                           "run%s; --roi _start times the whole program",
                           when);
}
