/* A block waits for the pending registers that it reads.
 *
 * A prologue's save of one does not count. RV64 code saves registers that its caller may never use
 * again, where Itanium has a register stack. So the save is deferred until the value comes, and
 * the matching restore makes the register pending again. */
#include "sim/spmt/thread.h"

enum { SAVE_BYTES = 8 };

static uint64_t deferred_bytes(const struct deferred_save *save)
{
    return save->version->deferred & version_byte_mask(save->address, SAVE_BYTES);
}

static void forget_overwritten_saves(struct spmt_thread *thread)
{
    for (unsigned i = thread->save_count; i-- > 0;) {
        if (!deferred_bytes(&thread->saves[i]))
            thread->saves[i] = thread->saves[--thread->save_count];
    }
}

static bool has_room(const struct spmt *spmt, struct spmt_thread *thread, unsigned saves)
{
    forget_overwritten_saves(thread);
    return thread->save_count + saves <= spmt->chip->config.spmt_deferred_saves;
}

static bool await(struct core *core, uint64_t registers)
{
    core->chip->spmt->counts.register_waits++;
    core_hold(core, USE_RECEIVE);
    return scheduler_wait(core, AWAITS_REGISTER, registers);
}

bool spmt_enter_block(struct core *core)
{
    struct spmt_thread *thread = core->spmt;
    struct live_ins *live_ins = &thread->live_ins;
    const struct register_use *use = &core->block->registers;
    uint64_t missing = live_ins_missing(live_ins);
    uint64_t saving = missing & use->saves;
    live_ins->needed |= live_ins->untouched & use->reads;
    if (missing & use->reads)
        return await(core, missing & use->reads);
    if (saving && !has_room(core->chip->spmt, thread, __builtin_popcountll(saving)))
        return await(core, saving);
    live_ins->used |= live_ins->untouched & (use->reads | use->saves) & ~saving;
    live_ins->untouched &= ~use->all | saving;
    core->saving = saving;
    core->untouched = live_ins->untouched;
    return true;
}

/* The store has been made, with whatever the register held. */
void registers_defer_save(struct core *core, uint64_t address)
{
    struct spmt_thread *thread = core->spmt;
    struct live_ins *live_ins = &thread->live_ins;
    unsigned reg = core->op->rs2;
    uint64_t bit = UINT64_C(1) << reg;
    core->saving &= ~bit;
    live_ins->untouched &= ~(core->block->registers.writes & bit);
    core->untouched = live_ins->untouched;
    if (!(live_ins->pending & bit) || address % SAVE_BYTES) {
        live_ins->used |= bit;
        return;
    }
    struct spmt *spmt = core->chip->spmt;
    forget_overwritten_saves(thread);
    struct version *version =
        version_store_open(&core->chip->tls.store, &thread->tls->versions, address);
    version->deferred |= version_byte_mask(address, SAVE_BYTES);
    version->settled &= ~version->deferred;
    thread->saves[thread->save_count++] =
        (struct deferred_save){version, address, core->op->site, reg};
    spmt->counts.deferred_saves++;
}

bool registers_restore(struct core *core, const struct version *version, uint64_t address,
                       unsigned size)
{
    struct spmt_thread *thread = core->spmt;
    uint64_t bytes = version_byte_mask(address, size);
    const struct deferred_save *save = thread->saves;
    while (save->version != version || !(deferred_bytes(save) & bytes))
        save++;
    uint64_t bit = UINT64_C(1) << save->reg;
    bool is_restore = core->op->code == OP_LD || core->op->code == OP_FLD;
    if (deferred_bytes(save) != bytes || !is_restore || core->op->rd != save->reg ||
        !(core->block->registers.restores & bit))
        return await(core, bit);
    thread->live_ins.untouched |= bit;
    core->untouched |= bit;
    return true;
}

void registers_complete_saves(struct spmt *spmt, struct spmt_thread *thread, uint64_t arrived)
{
    for (unsigned i = thread->save_count; i-- > 0;) {
        struct deferred_save save = thread->saves[i];
        if (!(arrived >> save.reg & 1))
            continue;
        thread->saves[i] = thread->saves[--thread->save_count];
        uint64_t bytes = deferred_bytes(&save) >> save.address % GRANULE_BYTES;
        if (!bytes)
            continue;
        uint64_t spread = version_spread(bytes);
        uint64_t others = save.version->data.words[save.address % GRANULE_BYTES / SAVE_BYTES];
        version_store_write(&spmt->chip->tls.store, save.version, save.address, SAVE_BYTES,
                            (thread->live_ins.start[save.reg] & spread) | (others & ~spread),
                            save.site);
        thread->live_ins.used |= UINT64_C(1) << save.reg;
        thread->late_saves++;
    }
}
