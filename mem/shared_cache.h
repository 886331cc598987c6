/* The shared L3: write-back, and neither inclusive nor exclusive of the L2s. */
#pragma once

#include "mem/cache.h"

struct shared_cache {
    struct cache tags;
    uint64_t reads, read_misses, write_backs;
};

struct shared_cache_result {
    bool hit;
    bool evicts_dirty;
    uint64_t evicted; /* the address that must go to memory */
};

/* A miss takes its way at once. A write brings a whole line, so it needs nothing from memory. */
struct shared_cache_result shared_cache_access(struct shared_cache *cache, uint64_t address,
                                               bool write);
