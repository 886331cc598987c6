#include "sim/core/chip.h"

#include "sim/coproc/coprocessor.h"
#include "sim/core/interpreter.h"
#include "sim/core/speculation.h"
#include "sim/core/turns.h"
#include "sim/spmt/spmt.h"

#include <errno.h>

static void on_doom(void *context, struct tls_thread *thread)
{
    struct chip *chip = context;
    if (chip_has_stopped(chip))
        return;
    if (chip->spmt)
        spmt_send_squash(chip->acting, thread);
    else
        speculation_send_squash(chip->acting, thread);
}

void chip_flush_code(struct chip *chip)
{
    struct block *running[MAX_CORES];
    for (unsigned id = 0; id < chip->config.cores; id++)
        running[id] = chip->cores[id].block;
    code_cache_flush(&chip->code, running, chip->config.cores);
    if (chip->coprocessor)
        chip->coprocessor->code.is_stale = true;
    tls_doom_all(&chip->tls, SQUASH_ENVIRONMENT);
}

static void on_memory_change(void *context, enum space_change change, uint64_t address,
                             uint64_t size)
{
    struct chip *chip = context;
    if (chip->watcher.memory)
        chip->watcher.memory(chip->watcher.context, change, address, size);
    if (change == SPACE_WRITTEN) {
        version_store_written(&chip->tls.store, address, size, VIOLATION_SYSTEM_CALL,
                              (uint32_t)chip->trap_pc);
        return;
    }
    version_store_remapped(&chip->tls.store, address, size);
    /* A hot entry also stands for its page's permissions. */
    for (unsigned id = 0; id < chip->config.cores; id++) {
        cache_cool_all(&chip->cores[id].caches.l1d);
        cache_cool_all(&chip->cores[id].caches.l2);
    }
    cache_cool_all(&chip->shared.l1.tags);
    if (change == SPACE_CODE_REMAPPED)
        chip_flush_code(chip);
}

static void request_memory(void *context, const struct bus_request *request, int64_t cycle)
{
    chip_request_bus(context, request, cycle);
}

static void build_shared_memory(struct chip *chip)
{
    shared_l1_init(&chip->shared.l1, &chip->model.caches.l1d, chip->config.l1d_latency,
                   chip->tls.thread_count, (struct bus_port){chip, request_memory});
    chip->shared.races = g_array_new(false, false, sizeof(struct race));
}

static void destroy_shared_memory(struct shared_memory *shared)
{
    shared_l1_destroy(&shared->l1);
    store_table_destroy(&shared->stores);
    g_array_unref(shared->races);
}

static void build_cores(struct chip *chip)
{
    const struct config *config = &chip->config;
    uint64_t versioned = config->l1d_shared ? config->l1d_size : config->cores * config->l2_size;
    tls_init(&chip->tls, &chip->space, MAX(config->cores, config->spmt_threads),
             MAX(versioned / GRANULE_BYTES, 2), on_doom, chip);
    if (config->l1d_shared)
        build_shared_memory(chip);
    dependence_predictor_init(&chip->tls.dependences, config->spmt_dependence_entries);
    code_cache_init(&chip->code, &chip->space, chip->program, &chip->model.core,
                    chip->timed ? config->cores : 0, config->branch_histories);
    chip->cores = g_new0(struct core, config->cores);
    chip->warming_bus =
        (struct warming_bus){g_new(struct private_caches *, config->cores), config->cores, NULL};
    for (unsigned id = 0; id < config->cores; id++) {
        core_init(&chip->cores[id], chip, id);
        chip->warming_bus.caches[id] = &chip->cores[id].caches;
    }
    chip->speculates = chip->timed && config->speculation_enabled;
    chip->gate_core = chip->speculates && config->cores > 1 ? &chip->cores[0] : NULL;
    program_regions(chip->program, &chip->regions.count);
    chip->regions.clocks = g_new0(struct region_clock, chip->regions.count);
    chip->region_threads = g_new0(struct tls_counts, chip->regions.count);
    chip->main = &chip->cores[0];
    chip->spmt = spmt_new(chip);
    if (chip->spmt)
        chip->gate_core = NULL;
    else if (chip->timed && config->coproc_enabled)
        chip->coprocessor = coprocessor_new(chip);
    chip->coprocessor_region = chip->regions.count;
}

struct chip *chip_new(const struct chip_launch *launch, GError **error)
{
    struct chip *chip = g_new0(struct chip, 1);
    if (!address_space_init(&chip->space)) {
        g_set_error(error, G_FILE_ERROR, g_file_error_from_errno(errno),
                    "cannot reserve addresses for the guest (is `ulimit -v` set?): %s",
                    g_strerror(errno));
        g_free(chip);
        return NULL;
    }
    chip->config = *launch->config;
    chip->model = machine_model_from(launch->config);
    chip->program = launch->program;
    chip->timed = launch->timed;
    chip->alarm = chip->sampling.next_look = CYCLE_NEVER;
    chip->sampling.watched_frame = UINT64_MAX;
    build_cores(chip);

    struct core *first = chip->acting = &chip->cores[0];
    struct process_launch process = {
        .arguments = launch->arguments,
        .environment = launch->environment,
        .stack_size = chip->config.process_stack,
        .memory_limit = chip->config.process_memory,
        .cores = chip->config.cores,
    };
    chip->process = process_start(chip->program, &process, &chip->space, &first->hart, error);
    if (!chip->process) {
        chip_free(chip);
        return NULL;
    }
    chip->space.observer = on_memory_change;
    chip->space.observer_context = chip;
    first->phase = PHASE_ENTERING;
    first->next = 0;
    for (unsigned id = 0; id <= MAX_CORES; id++)
        chip->turns[id] = id < chip->config.cores ? turn_of(&chip->cores[id]) : INT64_MAX;
    return chip;
}

static void free_arrivals(struct arrival *arrival)
{
    while (arrival) {
        struct arrival *next = arrival->next;
        g_free(arrival);
        arrival = next;
    }
}

void chip_free(struct chip *chip)
{
    chip->space.observer = NULL;
    if (chip->process)
        process_free(chip->process);
    for (unsigned id = 0; id < chip->config.cores; id++) {
        free_arrivals(chip->cores[id].arrivals);
        core_destroy(&chip->cores[id]);
    }
    if (chip->config.l1d_shared)
        destroy_shared_memory(&chip->shared);
    spmt_free(chip->spmt);
    g_clear_pointer(&chip->coprocessor, coprocessor_free);
    dependence_predictor_destroy(&chip->tls.dependences);
    free_arrivals(chip->spare_arrivals);
    g_free(chip->cores);
    g_free(chip->warming_bus.caches);
    g_free(chip->regions.clocks);
    g_free(chip->region_threads);
    code_cache_destroy(&chip->code);
    tls_destroy(&chip->tls);
    address_space_destroy(&chip->space);
    g_free(chip);
}

uint64_t chip_nanoseconds(const struct chip *chip, uint64_t cycle)
{
    return (unsigned __int128)cycle * 1000 / chip->config.clock_mhz;
}

bool chip_has_stopped(const struct chip *chip)
{
    return chip->ending.outcome != OUTCOME_RUNNING;
}

void chip_stop(struct chip *chip, struct ending ending)
{
    const struct core *core = chip->acting;
    chip->ending = ending;
    chip->ending.return_address = core->hart.reg[REG_RA];
    chip->ending.stack_pointer = core->hart.reg[REG_SP];
    chip->cycles = chip->timed ? core->now + 1 : 0;
    chip->until = 0;
}

void chip_watch(struct chip *chip, struct watcher watcher)
{
    chip->watcher = watcher;
    for (unsigned id = 0; id < chip->config.cores; id++)
        chip->cores[id].caches.l2.stays_cold |= watcher.store != NULL;
}

void chip_finish(struct chip *chip)
{
    spmt_end_speculation(chip->spmt, chip->cycles);
    for (unsigned id = 0; id < chip->config.cores; id++) {
        struct core *core = &chip->cores[id];
        if (core->thread->speculative)
            speculation_squash(core, SQUASH_EXIT, chip->cycles);
        core_close_accounts(core, chip->cycles);
    }
    if (chip->coprocessor)
        coprocessor_close_accounts(chip->coprocessor, chip->cycles);
    region_clocks_stop(&chip->regions, chip->cycles, chip->main->hart.reg[REG_SP]);
}

void chip_run_functional_until(struct chip *chip, int64_t count)
{
    struct core *core = &chip->cores[0];
    bool watched = chip->watcher.load || chip->watcher.store || chip->watcher.probe;
    while (!chip_has_stopped(chip) && (int64_t)core->counts.executed < count) {
        core->limit = MIN(chip->alarm, count) - 1;
        if ((int64_t)core->counts.executed >= chip->alarm)
            chip_ring_alarm(chip);
        else if (watched)
            interpret_watched(core);
        else
            interpret_functional(core);
    }
}

void chip_run_functional(struct chip *chip)
{
    chip_run_functional_until(chip, INT64_MAX);
    if (chip->ending.outcome != OUTCOME_PAUSED)
        chip_finish(chip);
}

uint64_t chip_committed_instructions(const struct chip *chip)
{
    if (chip->spmt)
        return spmt_instructions(chip->spmt);
    uint64_t sum = chip->coprocessor ? coprocessor_instructions(chip->coprocessor) : 0;
    for (unsigned id = 0; id < chip->config.cores; id++) {
        const struct core *core = &chip->cores[id];
        sum += (core->thread->speculative ? core->speculation.executed
                                          : core_instructions_so_far(core)) -
               core->counts.squashed;
    }
    return sum;
}
