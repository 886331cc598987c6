/* A core: an in-order EPIC one, or the one of out_of_order.h.
 *
 * Values are computed in program order, and time is kept beside them. Whatever another core could
 * see or affect, such as a memory access, waits for its turn: it happens in order of cycle, and
 * then of core number. Between two turns the core runs on by itself, the same way under any driver.
 *
 * In order, while nothing is late, a block costs what its schedule says. When a live-in or a load
 * is late, the core turns careful and takes the rest of the block through the scoreboard, group by
 * group. */
#pragma once

#include "mem/bus_arbiter.h"
#include "mem/private_caches.h"
#include "sim/code/code_cache.h"
#include "sim/core/branch_predictor.h"
#include "sim/core/window.h"
#include "tls/channel.h"
#include "tls/threads.h"

enum cycle_use {
#define USE(name, ...) USE_##name,
#include "sim/core/cycle_uses.def"
#undef USE
    CYCLE_USES
};

enum core_phase {
    PHASE_IDLE,
    PHASE_ENTERING, /* the block at hart.pc */
    PHASE_RUNNING,  /* `op` is next */
    PHASE_LEAVING,  /* the block's values are done, and its last groups have yet to issue */
};

/* What makes a core leave its program for the operating system. */
struct trap {
    enum { TRAP_SYSTEM_CALL, TRAP_FAULT, TRAP_ALARM } kind;
    uint64_t pc;
    int signal; /* of a fault, at `address` */
    uint64_t address;
};

/* A store will find that a younger thread's load has issued before it. */
struct violation_notice {
    struct tls_thread *reader;
    uint64_t attempt;
    struct doom doom;
};

/* What is on its way to a core. */
struct arrival {
    struct arrival *next;
    int64_t cycle;
    enum { ARRIVAL_REQUEST, ARRIVAL_ALARM, ARRIVAL_VIOLATION } kind;
    union {
        struct bus_request request; /* a line or a message */
        struct violation_notice violation;
    };
};

struct core_counts {
    uint64_t cycles[CYCLE_USES];
    uint64_t executed;         /* instructions, up to the start of the present block */
    uint64_t squashed;         /* those of them that were undone */
    uint64_t loads, stores;    /* the loads that use L1D */
    uint64_t shared_l1_misses; /* loads that had to wait for their line */
};

/* Where the running speculative thread began. */
struct speculation {
    int64_t cycle;
    uint64_t cycles[CYCLE_USES];
    uint64_t executed;
    unsigned restarts;
    uint8_t result_register;
    bool has_token;
    /* For statistics: the last gate that core 0 took, or had taken when it last sent to this core.
     */
    uint64_t gate;
};

/* When the work that a core has begun will be done. */
struct register_times {
    uint64_t late; /* a bit for each register that has an entry in `ready` */
    int64_t done;
    int64_t ready[REG_COUNT];
};

/* The types of message below this are speculation.c's. */
enum { FIRST_SPMT_MESSAGE = 8 };

struct core {
    struct hart hart;
    struct chip *chip;
    unsigned id;
    bool out_of_order;
    bool floats_use_l1;
    struct code_cache *code;

    enum core_phase phase;
    struct block *block;
    struct op *op;
    struct block **link; /* the exit that waits to learn its block */
    unsigned penalty;    /* cycles that the block's branches have cost */

    /* All before `cycle` is in the cycle stack. It is the block's start, and when careful that plus
     * the stalls so far, so that group G issues at cycle + G. */
    int64_t cycle;
    int64_t now;  /* of the turn that it is taking */
    int64_t next; /* of its next turn; CYCLE_NEVER while it waits for an arrival */
    /* The last cycle in which it may take turns before others have theirs. A functional run counts
     * instructions instead, and stops between blocks. */
    int64_t limit;
    int64_t next_arrival;
    enum cycle_use waiting;
    bool held;   /* an operation or a fetch will be tried again after the next arrival */
    bool asleep; /* and not even then, until the SpMT hardware says so */

    bool careful;
    const struct wait *wait; /* the next, when careful */
    uint64_t late;           /* a bit for each register whose stamps may lie ahead */
    uint64_t fetched_to;     /* while entering; 0 at first */
    uint64_t fetch_ready;
    uint64_t loaded; /* what core_load read */

    struct core_counts counts;
    struct branch_predictor predictor;
    struct tls_thread *thread;
    struct spmt_thread *spmt; /* NULL unless it has one */
    uint64_t untouched;       /* registers that the thread has inherited and not yet used */
    uint64_t saving;          /* pending ones that the present block has yet to save */
    bool in_prelude;
    bool spawning;            /* it waits at a spawn that has been allowed */
    struct arrival *arrivals; /* by cycle */
    struct channel *channels; /* from each core */
    unsigned messages_queued; /* that the bus has not yet taken */
    struct speculation speculation;

    struct window window;
    bool has_former_work; /* its thread still has instructions in flight from before it came */
    uint64_t refused;     /* an address in the set of the shared L1 that last had no way for it */

    struct local_memory *local; /* of a coprocessor, which has no caches */

    uint64_t times[TIMES];
    struct private_caches caches;
};

void core_init(struct core *core, struct chip *chip, unsigned id);
void core_destroy(struct core *core);

/* Those that it has executed before `op`. */
static inline uint64_t core_instructions_so_far(const struct core *core)
{
    return core->counts.executed + (core->phase == PHASE_RUNNING ? core->op - core->block->ops : 0);
}

/* Takes the arrival that is next, or else turns: its own, and then perhaps those of other cores. */
void core_step(struct core *core);

/* Makes the operation or fetch whose turn it is wait for the next arrival. Returns false, as do all
 * of the core's functions when it cannot go on for now. */
bool core_hold(struct core *core, enum cycle_use why);
void core_wake(struct core *core, int64_t now);

/* Leaves the present block for `pc`, after a misprediction's penalty from cycle `now`. */
void core_redirect(struct core *core, uint64_t pc, int64_t now, enum cycle_use penalty_use);

/* Leaves the block for hart.pc at no cost, once its last group has issued. */
void core_end_block(struct core *core);

/* Goes idle in cycle `now`, or as soon after as it can, with its next instruction in hart.pc. */
void core_suspend(struct core *core, int64_t now);

/* Starts an idle core at hart.pc, `penalty` cycles after `now`. */
void core_resume(struct core *core, int64_t now, unsigned penalty, enum cycle_use penalty_use);

/* Whether some register's time is still unknown. The next arrival may change that. */
bool core_awaits_loads(const struct core *core);

/* For a core that has ended its block and awaits no loads. Adds `delay` to each register's time. */
void core_register_times(const struct core *core, struct register_times *times, unsigned delay);

/* A register that the present block has not yet used will be ready only in `cycle`. */
void core_delay_register(struct core *core, unsigned reg, int64_t cycle);

/* The message leaves no earlier than `cycle`. */
void core_send(struct core *core, struct bus_message message, int64_t cycle);

/* Counts the instructions of the present block that come before `op`. */
void core_retire_partly(struct core *core);

/* Raises a signal for `op`, once the thread is no longer speculative. */
bool core_fault(struct core *core, int signal, uint64_t address);

/* Lets the process deliver its timers' signals before the core's next instruction. */
void core_interrupt(struct core *core);

/* Brings the cycle stack to exactly `end`. */
void core_close_accounts(struct core *core, int64_t end);
