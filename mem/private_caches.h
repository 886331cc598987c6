/* One core's L1I, L1D and L2, with its outstanding misses and its store buffer.
 *
 * They decide when an access completes, never what it reads. L2 includes L1D and keeps coherence
 * for both. A speculative thread pins the L2 lines that it touches until it commits or is squashed.
 * Several threads may have pins, and each further one that writes a line takes another way for it.
 * A thread's own bytes outlive the invalidation of their line.
 *
 * private_caches.c has the core's side, private_coherence.c the bus's, and private_threads.c the
 * starts and ends of threads. */
#pragma once

#include "mem/cache.h"
#include "mem/coherence.h"
#include "mem/version_store.h"

#include <glib.h>

enum { MAX_LINE_BYTES = 256, MAX_L2_BANKS = 64, L2_BANK_BYTES = 16 };

struct private_caches_model {
    struct cache_geometry l1i, l1d, l2;
    unsigned l1d_latency, l2_latency;
    unsigned l2_banks, l2_conflict_penalty;
    unsigned outstanding_loads, store_buffer;
};

/* The threads that pin an L2 line, a bit for each. */
struct line_pins {
    uint64_t all, writers;
    uint64_t forwarded; /* those for which it holds the data of another speculative thread */
};

struct pinning_thread {
    const struct version_set *versions;
    struct cache_line **lines;
    unsigned count, room;
    bool hidden; /* its data has been dropped since it last ran */
};

struct miss {
    struct cache_line *line; /* NULL when free */
    bool for_load, for_store;
    bool awaits_data;
    bool granted_write;
    bool dropped; /* its thread was squashed, and the line may hold that thread's data */
    uint64_t stored[MAX_LINE_BYTES / 64]; /* a bit for each byte in the store buffer */
};

struct private_cache_counts {
    uint64_t l1i_misses, l1d_load_misses, l2_reads, l2_read_misses, l2_write_misses;
    uint64_t invalidations;
};

struct private_caches {
    struct cache l1d; /* hot: a load hits */
    struct cache l2;  /* hot: a store outside speculation hits a modified line */
    struct cache l1i;
    struct private_caches_model model;
    struct bus_port port;
    unsigned core;
    uint64_t order;         /* of the running thread; 0 outside speculation */
    uint64_t self;          /* its bit; 0 outside speculation */
    uint64_t pinning;       /* a bit for each thread that has run here and not yet ended */
    struct line_pins *pins; /* for each L2 line */
    uint64_t refused;       /* the last address that found no way */
    GPtrArray *outdated;    /* the L2 ways that are listed */
    struct miss *misses;    /* numbered from 1 */
    unsigned loads_outstanding, stores_outstanding, misses_outstanding;
    bool has_victim; /* a dirty line that the miss being opened has replaced */
    uint64_t victim;
    struct {
        int64_t cycle;
        unsigned reads;
    } banks[MAX_L2_BANKS];
    struct private_cache_counts counts;
    struct pinning_thread threads[MAX_THREADS];
};

void private_caches_init(struct private_caches *caches, unsigned core,
                         const struct private_caches_model *model, struct bus_port port);
void private_caches_destroy(struct private_caches *caches);

/* Accesses at cycle `now`, to pages that allow them. A load or fetch gives its stamp, and a store
 * 0, or else STAMP_REFUSED. */
uint64_t private_caches_load(struct private_caches *caches, uint64_t address, unsigned size,
                             bool bypass_l1, int64_t now);
/* The same for bytes of one granule that the running thread has written. */
uint64_t private_caches_load_own(struct private_caches *caches, uint64_t address, unsigned size,
                                 bool bypass_l1, int64_t now);
uint64_t private_caches_store(struct private_caches *caches, uint64_t address, unsigned size,
                              int64_t now);
uint64_t private_caches_fetch(struct private_caches *caches, uint64_t address, int64_t now);

/* Every cache sees a request in the cycle of its grant. */
void private_caches_snoop(struct private_caches *caches, struct bus_request *request);

/* The answer to one of this core's misses has arrived. */
void private_caches_fill(struct private_caches *caches, const struct bus_request *request,
                         int64_t now);

/* The core turns to another thread, NULL if that is not speculative. Lines that show too little or
 * too much for its place in the order are dropped. */
void private_caches_switch(struct private_caches *caches, const struct version_set *thread,
                           int64_t now);
void private_caches_commit(struct private_caches *caches, const struct version_set *thread,
                           int64_t now);
void private_caches_squash(struct private_caches *caches, const struct version_set *thread);

/* The threads that pin the set in which an access last found no way. */
uint64_t private_caches_blockers(const struct private_caches *caches);
