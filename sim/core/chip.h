/* The cores and all that they share: the process, its memory, its code and its threads. */
#pragma once

#include "mem/private_warming.h"
#include "sim/core/chip_port.h"
#include "sim/core/core.h"
#include "sim/core/machine_model.h"
#include "sim/core/region_clocks.h"
#include "sim/core/sampling_port.h"
#include "sim/core/shared_memory.h"
#include "sim/core/watcher.h"
#include "sim/process/process.h"

enum { MAX_CORES = 64, CORE_BITS = 6, FEWEST_TURNS = 4 };

enum outcome {
    OUTCOME_RUNNING,
    OUTCOME_PAUSED, /* by a watcher, in a functional run */
    OUTCOME_EXITED,
    OUTCOME_FAULTED,
    OUTCOME_LIMIT,
    OUTCOME_DEADLOCK,
    OUTCOME_CHECK_FAILED,
};

struct ending {
    enum outcome outcome;
    int code; /* the exit status, or the signal */
    uint64_t pc;
    uint64_t return_address, stack_pointer;
    bool has_address; /* an instruction faulted, at `address` */
    uint64_t address;
};

struct chip {
    struct address_space space;
    struct tls tls;
    struct core *cores;
    struct core *gate_core;          /* the one that takes gate markers, if any does */
    struct core *main;               /* the one that has, or last had, the oldest thread */
    struct spmt *spmt;               /* NULL unless the program has spawns and they are heeded */
    struct coprocessor *coprocessor; /* NULL unless the machine has one, and it may be used */
    unsigned coprocessor_region;     /* of the last gate that led to it; regions.count at first */
    struct core *acting;             /* whose turn it is */
    bool taking_turn;
    bool threads_have_started; /* another core, or speculation */
    bool timed;
    bool speculates;
    int64_t until;
    uint64_t turns[MAX_CORES + 1]; /* see turns.h; those past the cores are later than any */
    struct bus_port bus;
    struct arrival *spare_arrivals;
    struct config config;
    struct machine_model model;
    struct program *program;
    struct process *process;
    struct region_clocks regions;
    struct tls_counts *region_threads; /* for each region */
    struct watcher watcher;
    struct sampling_port sampling;
    struct warming_bus warming_bus;
    uint64_t trap_pc;
    int64_t alarm; /* the cycle in which core 0 next looks at the timers */
    struct ending ending;
    int64_t cycles; /* once it has stopped */
    struct code_cache code;
    struct shared_memory shared; /* of out-of-order cores */
};

struct chip_launch {
    const struct config *config;
    struct program *program;
    char *const *arguments;
    char *const *environment;
    bool timed;
};

struct chip *chip_new(const struct chip_launch *launch, GError **error);
void chip_free(struct chip *chip);

/* Before the run. */
void chip_watch(struct chip *chip, struct watcher watcher);

/* Runs an untimed chip until it stops. */
void chip_run_functional(struct chip *chip);
/* Or until it has run `count` instructions, and the rest of their last block. */
void chip_run_functional_until(struct chip *chip, int64_t count);

/* For the core whose turn it is. */
void chip_trap(struct chip *chip, struct core *core, const struct trap *trap);
void chip_enter_process(struct chip *chip, struct core *core, const struct trap *trap);
void chip_ring_alarm(struct chip *chip);
/* Rings again for a timer that expired while the coprocessor was busy. */
void chip_repeat_alarm(struct chip *chip);
void chip_flush_code(struct chip *chip);
void chip_stop(struct chip *chip, struct ending ending);
void chip_request_bus(struct chip *chip, const struct bus_request *request, int64_t cycle);

/* The platform will act in `cycle`, so no core may take that turn yet. */
void chip_yield_at(struct chip *chip, int64_t cycle);

/* Another core's next event has changed. */
void chip_reschedule(struct chip *chip, struct core *core);

/* The caller fills in what arrives. */
struct arrival *chip_expect(struct chip *chip, struct core *core, int64_t cycle);
void chip_recycle(struct chip *chip, struct arrival *arrival);

/* Settles every core's accounts after the last turn. */
void chip_finish(struct chip *chip);

/* The counters that a core outside speculation reads. */
struct guest_clocks chip_guest_clocks(const struct chip *chip, const struct core *core);

/* Around a change to how time and instructions are counted, which the guest must not see. */
struct guest_clocks chip_stop_clocks(struct chip *chip, const struct core *core);
void chip_restart_clocks(struct chip *chip, const struct core *core, struct guest_clocks clocks);

/* Brings sampling.next_look forward, during a turn. */
void chip_look_at(struct chip *chip, int64_t cycle);

/* Those that no squash can undo. */
uint64_t chip_committed_instructions(const struct chip *chip);

uint64_t chip_nanoseconds(const struct chip *chip, uint64_t cycle);

static inline void chip_watch_load(const struct chip *chip, const struct op *op, uint64_t address,
                                   unsigned size)
{
    if (chip->watcher.load)
        chip->watcher.load(chip->watcher.context, op, address, size);
}

static inline void chip_watch_store(const struct chip *chip, const struct op *op, uint64_t address,
                                    unsigned size, uint64_t value)
{
    if (chip->watcher.store)
        chip->watcher.store(chip->watcher.context, op, address, size, value);
}
