/* One core's L1I, L1D and L2, with its outstanding misses and its store buffer.
 *
 * They decide when an access completes, never what it reads. L2 includes L1D and keeps coherence
 * for both. A speculative thread pins the L2 lines that it touches until it commits or is squashed.
 * private_caches.c has the core's side, and private_coherence.c the bus's. */
#pragma once

#include "mem/cache.h"
#include "mem/coherence.h"

#include <glib.h>

enum { MAX_LINE_BYTES = 256, MAX_L2_BANKS = 64, L2_BANK_BYTES = 16 };

struct private_caches_model {
    struct cache_geometry l1i, l1d, l2;
    unsigned l1d_latency, l2_latency;
    unsigned l2_banks, l2_conflict_penalty;
    unsigned outstanding_loads, store_buffer;
};

enum line_pin { PIN_READ = 1, PIN_WRITTEN = 2, PIN_FORWARDED = 4 };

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
    uint64_t order;             /* of the running thread; 0 outside speculation */
    struct cache_line **pinned; /* the L2 lines with pins */
    unsigned pinned_count;
    GPtrArray *outdated; /* the L2 ways that are listed */
    struct miss *misses; /* numbered from 1 */
    unsigned loads_outstanding, stores_outstanding, misses_outstanding;
    bool has_victim; /* a dirty line that the miss being opened has replaced */
    uint64_t victim;
    struct {
        int64_t cycle;
        unsigned reads;
    } banks[MAX_L2_BANKS];
    struct private_cache_counts counts;
};

void private_caches_init(struct private_caches *caches, unsigned core,
                         const struct private_caches_model *model, struct bus_port port);
void private_caches_destroy(struct private_caches *caches);

/* Accesses at cycle `now`, to pages that allow them. A load or fetch gives its stamp, and a store
 * 0, or else STAMP_REFUSED. */
uint64_t private_caches_load(struct private_caches *caches, uint64_t address, unsigned size,
                             bool bypass_l1, int64_t now);
uint64_t private_caches_store(struct private_caches *caches, uint64_t address, unsigned size,
                              int64_t now);
uint64_t private_caches_fetch(struct private_caches *caches, uint64_t address, int64_t now);

/* Every cache sees a request in the cycle of its grant. */
void private_caches_snoop(struct private_caches *caches, struct bus_request *request);

/* The answer to one of this core's misses has arrived. */
void private_caches_fill(struct private_caches *caches, const struct bus_request *request,
                         int64_t now);

/* A thread starts. Copies that were kept from the versions of younger threads are now stale. */
void private_caches_begin(struct private_caches *caches, uint64_t order);
void private_caches_commit(struct private_caches *caches, int64_t now);
void private_caches_squash(struct private_caches *caches);
