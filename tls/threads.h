/* Speculative threads: their order, checkpoints, commit and squash. Time is the caller's business.
 *
 * A violation dooms its reader at once, so that it cannot commit. The reader runs on until the
 * caller, told through the doom handler, gets a squash to it. */
#pragma once

#include "isa/hart.h"
#include "mem/version_store.h"
#include "tls/dependence_predictor.h"

enum squash_cause {
#define CAUSE(name, ...) SQUASH_##name,
#include "tls/squash_causes.def"
#undef CAUSE
    SQUASH_CAUSES
};

struct doom {
    enum squash_cause cause;
    uint32_t store_site, load_site;
};

struct tls_counts {
    uint64_t spawned, committed, squashed;
    uint64_t squashes[SQUASH_CAUSES];
    uint64_t cycles_lost;
};

struct tls_thread {
    struct version_set versions; /* first, so that a set leads to its thread */
    unsigned id;
    bool speculative;
    bool doomed;
    struct doom doom;
    uint64_t attempt; /* counts every start, so that a late squash finds its thread gone */
    uint64_t rank;
    struct tls_counts *counts; /* of its region; its owner sets this before it starts */
    struct hart checkpoint;
};

/* The squashes that one store caused at one load. */
struct conflict {
    uint32_t store_site, load_site;
    uint64_t squashes, cycles_lost;
};

typedef void doom_handler(void *context, struct tls_thread *thread);

struct tls {
    struct version_store store;
    struct dependence_predictor dependences; /* its owner sets it up */
    struct tls_thread *threads;
    unsigned thread_count;
    doom_handler *on_doom;
    void *context;
    struct tls_counts counts; /* of the threads that belong to no region */
    GHashTable *conflicts;    /* a set of struct conflict */
};

/* `capacity` is the granules that the caches can hold for all threads together. */
void tls_init(struct tls *tls, struct address_space *space, unsigned threads, uint64_t capacity,
              doom_handler *on_doom, void *context);
void tls_destroy(struct tls *tls);

/* Starts speculation, for a caller that sets the order and the checkpoint itself. */
void tls_attempt(struct tls_thread *thread);

/* Starts speculation. Threads are ordered by rank, which is below 2^55, and then by id. */
void tls_enter(struct tls_thread *thread, uint64_t rank, const struct hart *hart);

/* Another speculative thread that is older than `thread`, or NULL. */
struct tls_thread *tls_older_than(const struct tls *tls, const struct tls_thread *thread);

/* The thread must be the oldest, and not doomed. */
void tls_commit(struct tls *tls, struct tls_thread *thread);

/* Drops the thread's versions, dooming those that used them. A thread that was doomed is counted
 * under the cause of its doom, and any other under `cause`. */
void tls_squash(struct tls *tls, struct tls_thread *thread, enum squash_cause cause,
                uint64_t cycles_lost);

void tls_doom(struct tls *tls, struct tls_thread *thread, struct doom why);
void tls_doom_all(struct tls *tls, enum squash_cause cause);
