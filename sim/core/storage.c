#include "sim/core/storage.h"

#include "sim/core/out_of_order.h"

void storage_switch(struct core *core, int64_t now)
{
    if (core->out_of_order)
        out_of_order_switch(core, now);
    else
        private_caches_switch(&core->caches,
                              core->thread->speculative ? &core->thread->versions : NULL, now);
}

void storage_reorder(struct chip *chip)
{
    for (unsigned id = 0; id < chip->config.cores; id++) {
        struct private_caches *caches = &chip->cores[id].caches;
        if (caches->self)
            caches->order = chip->tls.threads[__builtin_ctzll(caches->self)].versions.order;
    }
}

static void report_commit(const struct watcher *watcher, const struct tls_thread *thread)
{
    if (!watcher->commit)
        return;
    for (const struct version *version = thread->versions.versions; version;
         version = version->next_owned) {
        if (version->written)
            watcher->commit(watcher->context, version->granule << GRANULE_SHIFT, version->written);
    }
}

void storage_commit(struct chip *chip, struct tls_thread *thread, int64_t now)
{
    report_commit(&chip->watcher, thread);
    tls_commit(&chip->tls, thread);
    if (chip->config.l1d_shared) {
        shared_l1_commit(&chip->shared.l1, &chip->shared.l1.holders[thread->id]);
        return;
    }
    for (unsigned id = 0; id < chip->config.cores; id++) {
        if (chip->cores[id].caches.pinning >> thread->id & 1)
            private_caches_commit(&chip->cores[id].caches, &thread->versions, now);
    }
}

void storage_squash(struct chip *chip, const struct tls_thread *thread)
{
    if (chip->config.l1d_shared) {
        out_of_order_squash(chip, thread->id);
        shared_l1_squash(&chip->shared.l1, &chip->shared.l1.holders[thread->id]);
        return;
    }
    for (unsigned id = 0; id < chip->config.cores; id++) {
        if (chip->cores[id].caches.pinning >> thread->id & 1)
            private_caches_squash(&chip->cores[id].caches, &thread->versions);
    }
}

uint64_t storage_blockers(const struct core *core)
{
    if (core->out_of_order)
        return shared_l1_holders_of_set(&core->chip->shared.l1, core->refused);
    return private_caches_blockers(&core->caches);
}

__attribute__((noinline)) void storage_warm_load(struct core *core, uint64_t address, unsigned size,
                                                 bool past_l1)
{
    if (core->out_of_order)
        shared_l1_warm(&core->chip->shared.l1, address, size, false);
    else
        private_caches_warm_load(&core->caches, &core->chip->warming_bus, address, size, past_l1);
}

__attribute__((noinline)) void storage_warm_store(struct core *core, uint64_t address,
                                                  unsigned size)
{
    if (core->out_of_order)
        shared_l1_warm(&core->chip->shared.l1, address, size, true);
    else
        private_caches_warm_store(&core->caches, &core->chip->warming_bus, address, size);
}

void storage_warm_fetch(struct core *core, struct block *block)
{
    const struct cache *l1i = &core->caches.l1i;
    uint64_t end = block->bundle_address + block->timing.fetch_bytes;
    block->fetched[core->id] = l1i->epoch;
    for (uint64_t line = block->bundle_address & l1i->line_mask; line < end;
         line += cache_line_bytes(l1i))
        private_caches_warm_fetch(&core->caches, &core->chip->warming_bus, line);
}
