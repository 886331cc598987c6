/* The coprocessor: an in-order VLIW core with memories of its own. The main core waits while it
 * copies a thread in, runs it and copies its results out.
 *
 * A running thread touches nothing that anything else can see, so it takes no turns. It runs ahead
 * as far as the next event that could stop it: a timer, the watchdog or --max-instructions. */
#pragma once

#include "sim/coproc/coprocessor_port.h"
#include "sim/coproc/instruction_memory.h"
#include "sim/coproc/job.h"
#include "sim/core/core.h"

enum coprocessor_phase {
    COPROCESSOR_IDLE,
    COPROCESSOR_COPYING_IN,
    COPROCESSOR_RUNNING, /* until the cycle in which its core has gone idle */
    COPROCESSOR_COPYING_OUT,
    COPROCESSOR_ENDED, /* the main core has yet to collect the result */
};

struct thread_counts {
    uint64_t launches, refusals, skipped;
    uint64_t aborts[COPROC_CAUSES];
    uint64_t instructions;
    uint64_t communication_cycles, execution_cycles;
    uint64_t aborted_cycles; /* of execution */
    uint64_t bytes_in, bytes_out;
    uint64_t distances; /* from the end of each launch to the next */
    int64_t last_end;
    uint64_t local_bytes, code_bytes; /* the most that a launch needed */
};

struct coprocessor {
    struct core core;
    struct local_memory local;
    struct instruction_memory code;
    struct dma dma;
    struct dma_port port;

    enum coprocessor_phase phase;
    int64_t phase_began;
    bool is_interrupted;
    struct job job;
    enum coproc_cause cause;
    uint64_t executed_before; /* this launch */

    struct thread_counts *threads; /* for each region, and then for launches behind no gate */
    struct thread_counts *thread;  /* of this launch */
};

struct coprocessor *coprocessor_new(struct chip *chip);
void coprocessor_free(struct coprocessor *coprocessor);

static inline bool coprocessor_is_busy(const struct coprocessor *coprocessor)
{
    return coprocessor && coprocessor->phase != COPROCESSOR_IDLE;
}

/* These three are the main core's, in its turn. */
void coprocessor_launch(struct coprocessor *coprocessor, uint64_t descriptor);
void coprocessor_refuse(struct coprocessor *coprocessor, uint64_t cause);
enum coproc_cause coprocessor_collect(struct coprocessor *coprocessor);

/* Of the threads that completed, and of the one that is running. */
uint64_t coprocessor_instructions(const struct coprocessor *coprocessor);

void coprocessor_close_accounts(struct coprocessor *coprocessor, int64_t end);
