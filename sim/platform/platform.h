/* Runs a chip on the SystemC platform. SystemC elaborates only once, and so does this. */
#pragma once

#include "sim/config/config.h"

G_BEGIN_DECLS

struct chip;

struct platform_counts {
    uint64_t bus_transfers, bus_busy_cycles, bus_waited_cycles, cache_to_cache, messages;
    uint64_t l3_reads, l3_read_misses, l3_write_backs;
};

struct platform_counts platform_run(struct chip *chip, const struct config *machine, bool lockstep);

G_END_DECLS
