/* Loads and stores in full. The interpreter takes the commonest cases itself. */
#pragma once

#include "sim/core/chip.h"

/* Each takes the turn of `op`. A load leaves its zero-extended bytes in core->loaded. */
bool core_load(struct core *core, struct op *op, uint64_t address, unsigned size);
bool core_load_past_l1(struct core *core, struct op *op, uint64_t address, unsigned size);
bool core_load_version(struct core *core, struct op *op, uint64_t address, unsigned size);
bool core_load_version_past_l1(struct core *core, struct op *op, uint64_t address, unsigned size);
bool core_store(struct core *core, struct op *op, uint64_t address, unsigned size, uint64_t value);

/* The same for an out-of-order core, once it has taken the turn. */
bool core_load_shared(struct core *core, struct op *op, uint64_t address, unsigned size);
bool core_store_shared(struct core *core, struct op *op, uint64_t address, unsigned size,
                       uint64_t value);

bool core_access_fault(struct core *core, struct op *op, uint64_t address, enum page_flags access);

/* Faults unless the pages allow the access. */
static inline bool core_check_access(struct core *core, struct op *op, uint64_t address,
                                     unsigned size, enum page_flags access)
{
    const struct address_space *space = &core->chip->space;
    enum page_flags across = access == PAGE_READ ? PAGE_READ_ACROSS : PAGE_WRITE_ACROSS;
    return G_LIKELY(address_space_page_has(space, address, across)) ||
           (address_space_page_has(space, address, access) &&
            address_space_page_has(space, address + size - 1, access)) ||
           core_access_fault(core, op, address, access);
}

/* Whether the SpMT hardware has to see a speculative load before it is made. */
static inline bool core_load_needs_admission(const struct core *core, const struct op *op,
                                             const struct version *version, uint64_t address,
                                             unsigned size)
{
    return version_unsettled(version, address, size) &&
           (version->deferred ||
            dependence_predictor_holds(&core->chip->tls.dependences, op->site));
}

/* Holds the operation that the caches have refused. */
bool core_hold_for_caches(struct core *core);
