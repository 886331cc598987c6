/* Loads and stores in full. The interpreter takes the commonest cases itself. */
#pragma once

#include "sim/core/core.h"

/* Each takes the turn of `op`. A load leaves its zero-extended bytes in core->loaded. */
bool core_load(struct core *core, struct op *op, uint64_t address, unsigned size);
bool core_load_past_l1(struct core *core, struct op *op, uint64_t address, unsigned size);
bool core_store(struct core *core, struct op *op, uint64_t address, unsigned size, uint64_t value);

/* For a functional run, which has no caches and no threads. */
bool core_check_access(struct core *core, struct op *op, uint64_t address, unsigned size,
                       enum page_flags access);

/* Holds the operation that the caches have refused. */
bool core_hold_for_caches(struct core *core);
