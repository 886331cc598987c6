/* What the parts of the SpMT hardware share. */
#pragma once

#include "sim/core/chip.h"
#include "sim/spmt/ledger.h"
#include "sim/spmt/spmt.h"
#include "tls/live_ins.h"
#include "tls/sequence.h"
#include "tls/throttle.h"

enum { MOST_WATCHED_LOADS = 16, MOST_DEFERRED_SAVES = 64, PRODUCED_ADDRESSES = 16 };

enum thread_state {
    THREAD_FREE,
    THREAD_SENT, /* its spawn is on the way */
    THREAD_READY,
    THREAD_RUNNING,
    THREAD_WAITING, /* on its core, until another thread needs that */
    THREAD_FINISHED,
};

/* Any wait also ends when the thread becomes the oldest. */
enum awaited { AWAITS_OLDEST, AWAITS_REGISTER, AWAITS_STORE, AWAITS_WAY };

struct spawn {
    struct spawn_counts counts;
    struct live_in_history history;
};

/* A value that a prelude has stored. */
struct prediction {
    uint64_t address, value;
    unsigned size;
};

/* A load that the dependence predictor has stopped. */
struct watched_load {
    uint64_t address;
    uint32_t site;
    uint8_t size;
    bool guessed, waited;
    uint64_t value; /* as guessed */
    uint64_t first; /* as it stood at the first try */
};

/* A pending register that a prologue has stored. */
struct deferred_save {
    struct version *version;
    uint64_t address;
    uint32_t site;
    unsigned reg;
};

struct region_mark {
    unsigned region;
    bool begins;
    uint64_t stack_pointer;
};

struct spmt_thread {
    struct place place; /* first, so that a place leads to its thread */
    struct tls_thread *tls;
    enum thread_state state;
    struct core *core; /* that it is on, or NULL */
    unsigned home;     /* the core that it was last on */
    uint64_t serial;   /* of its spawn, so that a late message finds it gone */

    struct spawn *spawn; /* NULL for the program's first thread */
    uint64_t parent;     /* a serial */
    uint64_t spawned_at; /* in instructions: the parent's, until that commits; then the program's */
    uint64_t start;      /* the address after its join */
    uint64_t borrowed;   /* registers that its parent was missing */
    bool in_prelude, has_started, has_children, has_forwarded;

    int64_t ready_at;
    unsigned start_penalty;
    enum cycle_use start_use;
    enum awaited awaits;
    uint64_t awaited;   /* an address, or the threads that hold the ways */
    uint32_t held_load; /* the site of the load that waits; 0 for any other wait */
    int64_t waiting_since;
    uint64_t waited, waited_on_core;

    unsigned prediction_count, load_count, save_count, late_saves;
    GArray *region_marks;
    struct ledger ledger;
    uint64_t produced[PRODUCED_ADDRESSES]; /* by stores that the dependence predictor knows */
    struct live_ins live_ins;
    struct hart hart; /* while it is off the cores */
    struct register_times times;
    struct prediction predictions[MOST_WATCHED_LOADS];
    struct watched_load loads[MOST_WATCHED_LOADS];
    struct deferred_save saves[MOST_DEFERRED_SAVES];
};

struct spmt {
    struct chip *chip;
    struct sequence sequence;
    struct spmt_thread *threads;
    uint64_t free;    /* a bit for each thread */
    unsigned ready;   /* threads in THREAD_READY */
    uint64_t serials; /* given out */
    uint64_t retired; /* instructions, up to the start of the oldest thread */
    struct spawn *spawns;
    unsigned spawn_count;
    unsigned *spawn_of_marker;
    struct value_predictor values;
    struct throttle throttle;
    struct spmt_counts counts;
    uint64_t broadcast[REG_COUNT]; /* the registers as the messages so far have left them */
};

static inline struct spmt_thread *thread_at(const struct place *place)
{
    return (struct spmt_thread *)place;
}

static inline struct hart *thread_hart(struct spmt_thread *thread)
{
    return thread->core ? &thread->core->hart : &thread->hart;
}

static inline uint64_t thread_instructions(const struct spmt_thread *thread)
{
    return ledger_instructions(&thread->ledger, thread->core);
}

/* In instructions: from its own start while it is speculative, and then from the program's. */
static inline uint64_t thread_position(const struct spmt *spmt, const struct spmt_thread *thread)
{
    return thread_instructions(thread) + (thread->tls->speculative ? 0 : spmt->retired);
}

static inline uint64_t thread_throttle_key(const struct spmt *spmt,
                                           const struct spmt_thread *thread)
{
    return throttle_key(thread->spawn - spmt->spawns, thread->place.stack_pointer);
}

static inline struct live_in_source thread_live_in_source(struct spmt *spmt,
                                                          const struct spmt_thread *thread)
{
    return (struct live_in_source){&thread->spawn->history, &spmt->values,
                                   thread->spawn - spmt->spawns + 1};
}

/* scheduler.c: which thread has which core */

void scheduler_set_state(struct spmt *spmt, struct spmt_thread *thread, enum thread_state state);
/* These change no other thread's core until scheduler_run. */
void scheduler_make_ready(struct spmt *spmt, struct spmt_thread *thread, int64_t at);
void scheduler_detach(struct spmt_thread *thread, int64_t now);
void scheduler_wake(struct spmt *spmt, struct spmt_thread *thread, int64_t at);
void scheduler_run(struct spmt *spmt, int64_t now);
/* For a core that is held. Returns false. */
bool scheduler_wait(struct core *core, enum awaited awaits, uint64_t awaited);
/* Tells the thread's core what it has to look out for. */
void scheduler_update_core(struct spmt_thread *thread);

/* squash.c */

void squash_restart(struct spmt *spmt, struct spmt_thread *thread, enum squash_cause cause,
                    int64_t now);
/* Ends the threads from `first` up to but not including `end`, which may be NULL. */
void squash_kill(struct spmt *spmt, struct place *first, const struct place *end,
                 enum squash_cause cause, int64_t now);
void squash_free(struct spmt *spmt, struct spmt_thread *thread);

/* messages.c: forwarding and the commit token */

enum spmt_message {
    SPMT_SPAWN = FIRST_SPMT_MESSAGE,
    SPMT_FORWARD,
    SPMT_TOKEN,
    SPMT_SQUASH,
    SPMT_KILL
};

/* `registers` may be NULL. */
void message_send(struct core *sender, enum spmt_message type, const struct spmt_thread *target,
                  const uint64_t *registers, int64_t cycle);
/* A finished thread tells its successor what it now can. */
void message_successor(struct spmt *spmt, struct spmt_thread *thread, int64_t now);

/* commit.c */

void commit_take_registers(struct spmt *spmt, struct spmt_thread *thread, int64_t now);
void commit_take_token(struct spmt *spmt, struct spmt_thread *thread, int64_t now);

/* loads.c: loads that wait or are predicted */

/* Lets `reader` see what the prelude of `thread` has predicted. */
void loads_show_predictions(struct spmt *spmt, const struct spmt_thread *thread,
                            struct spmt_thread *reader);
/* Wakes the next unfinished thread after `thread` if it waits for a store that has come or will
 * not. */
void loads_release_successor(struct spmt *spmt, const struct spmt_thread *thread, int64_t now);
/* When all older threads have committed: trains the predictors, and checks each guess. */
bool loads_validate(struct spmt *spmt, struct spmt_thread *thread);

/* registers.c: pending registers */

void registers_defer_save(struct core *core, uint64_t address);
bool registers_restore(struct core *core, const struct version *version, uint64_t address,
                       unsigned size);
void registers_complete_saves(struct spmt *spmt, struct spmt_thread *thread, uint64_t arrived);

/* scores.c: what each outcome tells the throttle */

void score_commit(struct spmt *spmt, const struct spmt_thread *thread);
void score_squash(struct spmt *spmt, const struct spmt_thread *thread, enum squash_cause cause);
