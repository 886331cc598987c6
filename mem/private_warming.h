/* What accesses leave in a core's private caches, brought about at once: no time passes and nothing
 * is counted. The core must have no miss outstanding and no speculative thread. Others may. */
#pragma once

#include "mem/private_caches.h"
#include "mem/shared_cache.h"

/* Stands in for the bus. */
struct warming_bus {
    struct private_caches **caches; /* of all cores */
    unsigned cores;
    struct shared_cache *l3; /* NULL in a functional run */
};

void private_caches_warm_load(struct private_caches *caches, const struct warming_bus *bus,
                              uint64_t address, unsigned size, bool bypass_l1);
void private_caches_warm_store(struct private_caches *caches, const struct warming_bus *bus,
                               uint64_t address, unsigned size);
void private_caches_warm_fetch(struct private_caches *caches, const struct warming_bus *bus,
                               uint64_t address);
