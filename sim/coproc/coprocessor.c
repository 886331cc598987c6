#include "sim/coproc/coprocessor.h"

#include "sim/core/chip.h"
#include "sim/core/interpreter.h"
#include "sim/core/scoreboard.h"

/* The return address that a thread starts with. No code lies there. */
#define THREAD_EXIT SPACE_SIZE

enum { STACK_ALIGNMENT = 16 };

struct coprocessor *coprocessor_new(struct chip *chip)
{
    struct coprocessor *coprocessor = g_new0(struct coprocessor, 1);
    struct core *core = &coprocessor->core;
    core->chip = chip;
    core->local = &coprocessor->local;
    core->next = CYCLE_NEVER;
    core->waiting = USE_IDLE;
    branch_predictor_init(&core->predictor, &chip->model.coprocessor_branches);
    local_memory_init(&coprocessor->local, chip->config.coproc_local_memory);
    dma_init(&coprocessor->dma, &chip->config);
    coprocessor->threads = g_new0(struct thread_counts, chip->regions.count + 1);
    return coprocessor;
}

void coprocessor_free(struct coprocessor *coprocessor)
{
    branch_predictor_destroy(&coprocessor->core.predictor);
    local_memory_destroy(&coprocessor->local);
    instruction_memory_clear(&coprocessor->code);
    dma_destroy(&coprocessor->dma);
    g_free(coprocessor->threads);
    g_free(coprocessor);
}

struct dma *coprocessor_dma(struct coprocessor *coprocessor)
{
    return &coprocessor->dma;
}

void coprocessor_connect(struct coprocessor *coprocessor, struct dma_port port)
{
    coprocessor->port = port;
}

static void enter_phase(struct coprocessor *coprocessor, enum coprocessor_phase phase, int64_t now)
{
    struct thread_counts *thread = coprocessor->thread;
    uint64_t cycles = now - coprocessor->phase_began;
    if (coprocessor->phase == COPROCESSOR_RUNNING) {
        thread->execution_cycles += cycles;
        thread->aborted_cycles += coprocessor->cause == COPROC_DONE ? 0 : cycles;
    } else if (coprocessor->phase != COPROCESSOR_IDLE) {
        thread->communication_cycles += cycles;
    }
    coprocessor->phase = phase;
    coprocessor->phase_began = now;
}

static void copy_registers(struct hart *to, const struct hart *from, unsigned integers,
                           unsigned floats)
{
    memcpy(&to->reg[REG_A0], &from->reg[REG_A0], integers * sizeof *to->reg);
    memcpy(&to->reg[REG_FA0], &from->reg[REG_FA0], floats * sizeof *to->reg);
}

static enum coproc_cause named_cause(uint64_t number)
{
    return number > COPROC_DONE && number < COPROC_CAUSES ? number : COPROC_DESCRIPTOR;
}

/* Copying in */

static enum coproc_cause load_code(struct coprocessor *coprocessor)
{
    struct chip *chip = coprocessor->core.chip;
    const struct coproc_descriptor *descriptor = &coprocessor->job.descriptor;
    struct address_range range = {descriptor->code_begin,
                                  descriptor->code_end - descriptor->code_begin};
    uint64_t capacity = chip->config.coproc_instruction_memory;
    /* Bundles are never smaller than the instructions that they hold. */
    if (range.size > capacity)
        return COPROC_CODE;
    if (!address_space_allows(&chip->space, range.address, range.size, PAGE_EXECUTE))
        return COPROC_MAIN_MEMORY;
    struct code_image *image = instruction_memory_find(&coprocessor->code, chip, range);
    coprocessor->thread->code_bytes = MAX(coprocessor->thread->code_bytes, image->bytes);
    if (image->bytes > capacity)
        return COPROC_CODE;
    if (!image->is_resident) {
        instruction_memory_load(&coprocessor->code, capacity);
        dma_add_memory(&coprocessor->dma, code_image_address(image), image->bytes);
    }
    coprocessor->core.code = &image->cache;
    return COPROC_DONE;
}

static enum coproc_cause copy_in(struct coprocessor *coprocessor, uint64_t address)
{
    const struct chip *chip = coprocessor->core.chip;
    const struct coproc_descriptor *descriptor = &coprocessor->job.descriptor;
    enum coproc_cause cause = job_read(&coprocessor->job, chip, address, &coprocessor->dma);
    if (cause == COPROC_DONE)
        cause = load_code(coprocessor);
    if (cause != COPROC_DONE)
        return cause;
    job_copy_in(&coprocessor->job, chip, &coprocessor->local, &coprocessor->dma);

    struct hart *hart = &coprocessor->core.hart;
    *hart = (struct hart){.pc = descriptor->entry, .frm = chip->main->hart.frm};
    hart->reg[REG_RA] = THREAD_EXIT;
    hart->reg[REG_SP] = coprocessor->local.size & -(uint64_t)STACK_ALIGNMENT;
    copy_registers(hart, &chip->main->hart, descriptor->integers_in, descriptor->floats_in);
    dma_add_registers(&coprocessor->dma, descriptor->integers_in + descriptor->floats_in);
    return COPROC_DONE;
}

void coprocessor_launch(struct coprocessor *coprocessor, uint64_t descriptor)
{
    struct chip *chip = coprocessor->core.chip;
    int64_t now = chip->main->now;
    struct thread_counts *thread = &coprocessor->threads[chip->coprocessor_region];
    thread->distances += thread->launches++ ? now - thread->last_end : 0;
    coprocessor->thread = thread;
    coprocessor->executed_before = coprocessor->core.counts.executed;
    enter_phase(coprocessor, COPROCESSOR_COPYING_IN, now);

    dma_begin(&coprocessor->dma, BUS_DMA_READ, now);
    coprocessor->cause = copy_in(coprocessor, descriptor);
    thread->bytes_in += coprocessor->dma.bytes;
    chip_yield_at(chip, now + 1);
    coprocessor->port.start(coprocessor->port.context);
}

void coprocessor_refuse(struct coprocessor *coprocessor, uint64_t cause)
{
    struct thread_counts *thread =
        &coprocessor->threads[coprocessor->core.chip->coprocessor_region];
    if (cause == COPROC_SKIPPED) {
        thread->skipped++;
        return;
    }
    thread->refusals++;
    thread->aborts[named_cause(cause)]++;
}

/* Running */

static enum coproc_cause cause_of_stop(const struct core *core)
{
    if (core->local->fault != COPROC_DONE)
        return core->local->fault;
    if (core->op->code == OP_COPROC_ABORT)
        return named_cause(core->hart.reg[core->op->rs1]);
    if (core->op->code == OP_UNFETCHABLE)
        return core->block->pc == THREAD_EXIT ? COPROC_DONE : COPROC_CODE;
    return COPROC_OPERATION;
}

/* The thread ends when the operation that stopped it has issued and all results are in. */
static int64_t drain(struct core *core)
{
    struct register_times times;
    core->limit = CYCLE_NEVER;
    scoreboard_take_turn(core, core->op);
    core_register_times(core, &times, 0);
    core_suspend(core, times.done);
    return times.done;
}

/* Main memory changes here or not at all. */
static void end_run(struct coprocessor *coprocessor, int64_t now)
{
    struct core *core = &coprocessor->core;
    struct thread_counts *thread = coprocessor->thread;
    const struct job *job = &coprocessor->job;
    core_suspend(core, now);
    if (coprocessor->cause == COPROC_DONE)
        coprocessor->cause = job_copy_out(job, core->chip, &coprocessor->local, &coprocessor->dma);
    uint64_t instructions = core->counts.executed - coprocessor->executed_before;
    if (coprocessor->cause == COPROC_DONE) {
        dma_add_registers(&coprocessor->dma,
                          job->descriptor.integers_out + job->descriptor.floats_out);
        thread->instructions += instructions;
    } else {
        core->counts.squashed += instructions;
    }
    uint64_t used = job_close(job, &coprocessor->local);
    thread->local_bytes = MAX(thread->local_bytes, used);
}

static int64_t copy_out(struct coprocessor *coprocessor, int64_t now)
{
    dma_begin(&coprocessor->dma, BUS_DMA_WRITE, now);
    if (coprocessor->phase == COPROCESSOR_RUNNING)
        end_run(coprocessor, now);
    enter_phase(coprocessor, COPROCESSOR_COPYING_OUT, now);
    coprocessor->thread->bytes_out += coprocessor->dma.bytes;
    coprocessor->thread->aborts[coprocessor->cause] += coprocessor->cause != COPROC_DONE;
    coprocessor->port.start(coprocessor->port.context);
    return CYCLE_NEVER;
}

static int64_t run(struct coprocessor *coprocessor, int64_t now)
{
    struct core *core = &coprocessor->core;
    struct chip *chip = core->chip;
    if (now >= chip->sampling.next_look)
        chip->sampling.look(chip->sampling.context, now);
    if (chip_has_stopped(chip))
        return CYCLE_NEVER;
    if (core->phase == PHASE_IDLE)
        return copy_out(coprocessor, now);
    int64_t deadline = coprocessor->phase_began + (int64_t)chip->config.coproc_watchdog;
    if (coprocessor->is_interrupted || now >= deadline) {
        coprocessor->cause = coprocessor->is_interrupted ? COPROC_INTERRUPT : COPROC_WATCHDOG;
        return copy_out(coprocessor, now);
    }
    core->limit = MIN(chip->main->next_arrival, MIN(deadline, chip->sampling.next_look) - 1);
    core->limit = MAX(core->limit, now);
    interpret_local(core);
    if (core->phase != PHASE_RUNNING)
        return core->cycle;
    coprocessor->cause = cause_of_stop(core);
    return drain(core);
}

static int64_t start_run(struct coprocessor *coprocessor, int64_t now)
{
    enter_phase(coprocessor, COPROCESSOR_RUNNING, now);
    coprocessor->local.fault = COPROC_DONE;
    branch_predictor_call(&coprocessor->core.predictor, THREAD_EXIT);
    core_resume(&coprocessor->core, now, 0, USE_IDLE);
    return run(coprocessor, now);
}

int64_t coprocessor_step(struct coprocessor *coprocessor, int64_t now)
{
    struct chip *chip = coprocessor->core.chip;
    if (coprocessor->phase == COPROCESSOR_COPYING_IN)
        return (coprocessor->cause == COPROC_DONE ? start_run : copy_out)(coprocessor, now);
    if (coprocessor->phase == COPROCESSOR_RUNNING)
        return run(coprocessor, now);
    enter_phase(coprocessor, COPROCESSOR_ENDED, now);
    core_wake(chip->main, now);
    chip_reschedule(chip, chip->main);
    return CYCLE_NEVER;
}

enum coproc_cause coprocessor_collect(struct coprocessor *coprocessor)
{
    struct chip *chip = coprocessor->core.chip;
    const struct coproc_descriptor *descriptor = &coprocessor->job.descriptor;
    if (coprocessor->cause == COPROC_DONE) {
        copy_registers(&chip->main->hart, &coprocessor->core.hart, descriptor->integers_out,
                       descriptor->floats_out);
        chip->main->hart.fflags |= coprocessor->core.hart.fflags;
    }
    enter_phase(coprocessor, COPROCESSOR_IDLE, chip->main->now);
    coprocessor->thread->last_end = chip->main->now;
    if (coprocessor->is_interrupted)
        chip_repeat_alarm(chip);
    coprocessor->is_interrupted = false;
    return coprocessor->cause;
}

uint64_t coprocessor_instructions(const struct coprocessor *coprocessor)
{
    return core_instructions_so_far(&coprocessor->core) - coprocessor->core.counts.squashed;
}

/* A thread that the end of the run cuts short counts as far as it got. */
void coprocessor_close_accounts(struct coprocessor *coprocessor, int64_t end)
{
    struct core *core = &coprocessor->core;
    core_close_accounts(core, end);
    if (coprocessor->phase == COPROCESSOR_RUNNING)
        coprocessor->thread->instructions += core->counts.executed - coprocessor->executed_before;
    enter_phase(coprocessor, COPROCESSOR_IDLE, MAX(end, coprocessor->phase_began));
}
