/* When an out-of-order core's loads and stores happen. The caller moves the bytes.
 *
 * A load issues after the stores of its own thread that it reads from. It issues after those of an
 * older thread only if the dependence predictor holds it; otherwise, going first is a violation. */
#pragma once

#include "sim/core/out_of_order.h"

/* These are for the operation whose turn it is. Those that return false have not dispatched it. */

/* `inherited` has a bit for each byte that comes from older threads. */
bool out_of_order_load(struct core *core, const struct op *op, uint64_t address, unsigned size,
                       unsigned inherited);

/* `hits` says that the store has its ways, and that its line is there. `difference` is the
 * exclusive or of the old bytes and the new. */
bool out_of_order_store(struct core *core, const struct op *op, uint64_t address, unsigned size,
                        bool hits, uint64_t difference);

/* Holds the core until the line is there, and dispatches nothing. */
bool out_of_order_atomic(struct core *core, uint64_t address, unsigned size, bool writes);

/* For unresolved accesses: the line at `address` has come; an access has its operands and issues.
 */
void out_of_order_finish_loads(struct core *core, uint64_t address);
void out_of_order_issue_access(struct core *core, struct unresolved *entry, int64_t issue);

/* The thread has been squashed. */
void out_of_order_forget_accesses(struct chip *chip, unsigned thread);

/* A store has issued, and found that a younger thread's load went before it. */
void out_of_order_take_violation(struct chip *chip, const struct violation_notice *notice);

/* When a load that hits is ready to issue, if that is known and no other thread has a store in
 * flight near it; otherwise at least UNRESOLVED. */
static inline int64_t out_of_order_plain_load(struct core *core, const struct op *op,
                                              uint64_t address, unsigned size)
{
    struct shared_memory *shared = &core->chip->shared;
    const struct store_record *store =
        store_table_bucket(&shared->stores, address / STORE_WORD_BYTES);
    int64_t ready = MAX(core->cycle, core->window.ready[op->rs1]);
    if (G_UNLIKELY(address % size || !cache_is_hot(&shared->l1.tags, address, 1) || store->next))
        return UNRESOLVED;
    if (store->done <= ready || store->word != address / STORE_WORD_BYTES)
        return ready;
    if (store->thread != core->window.thread)
        return UNRESOLVED;
    return store->written & store_table_bytes(address, size) ? store->done : ready;
}
