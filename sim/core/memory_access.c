#include "sim/core/memory_access.h"

#include "isa/semantics.h"
#include "sim/core/chip.h"
#include "sim/core/out_of_order_memory.h"
#include "sim/core/scoreboard.h"
#include "sim/spmt/spmt.h"

#include <signal.h>

__attribute__((noinline)) bool core_access_fault(struct core *core, struct op *op, uint64_t address,
                                                 enum page_flags access)
{
    if (address_space_page_has(&core->chip->space, address, access))
        address = (address | (SPACE_PAGE_SIZE - 1)) + 1;
    core->op = op;
    return core_fault(core, SIGSEGV, address);
}

__attribute__((noinline)) bool core_hold_for_caches(struct core *core)
{
    return core_hold(core, core->caches.misses_outstanding ? USE_BUFFERS : USE_OVERFLOW);
}

/* The one or two versions that an access touches. */
struct version_span {
    struct version *first, *second;
    unsigned first_size;
};

static inline struct version *open_version(struct core *core, uint64_t address)
{
    struct version_set *set = &core->thread->versions;
    struct version *version = version_set_find_recent(set, address);
    return version ? version : version_store_open(&core->chip->tls.store, set, address);
}

static __attribute__((noinline)) struct version *open_second_version(struct core *core,
                                                                     uint64_t address)
{
    return open_version(core, address);
}

static inline struct version_span open_versions(struct core *core, uint64_t address, unsigned size)
{
    if (size > sizeof(uint64_t))
        __builtin_unreachable();
    struct version_span span = {.first = open_version(core, address),
                                .first_size = MIN(size, GRANULE_BYTES - address % GRANULE_BYTES)};
    if (G_UNLIKELY(span.first_size < size))
        span.second = open_second_version(core, address + span.first_size);
    return span;
}

/* Only once the line is pinned, since the interpreter takes a recent version to mean that. */
static void remember(struct core *core, struct version *version)
{
    *version_set_recent(&core->thread->versions, version->granule) = version;
}

static uint64_t read_versions(struct core *core, struct version_span span, uint64_t address,
                              unsigned size)
{
    remember(core, span.first);
    uint64_t value = version_read(span.first, address, span.first_size, core->op->site);
    if (span.second)
        value |= version_read(span.second, address + span.first_size, size - span.first_size,
                              core->op->site)
                 << 8 * span.first_size;
    return value;
}

static void write_versions(struct core *core, struct version_span span, uint64_t address,
                           unsigned size, uint64_t value)
{
    struct version_store *store = &core->chip->tls.store;
    remember(core, span.first);
    version_store_write(store, span.first, address, span.first_size, value, core->op->site);
    if (span.second)
        version_store_write(store, span.second, address + span.first_size, size - span.first_size,
                            value >> 8 * span.first_size, core->op->site);
}

static bool admit_part(struct core *core, struct version *version, uint64_t address, unsigned size)
{
    return !version || !core_load_needs_admission(core, core->op, version, address, size) ||
           spmt_admit_load(core, version, address, size);
}

static bool admit(struct core *core, struct version_span span, uint64_t address, unsigned size)
{
    return admit_part(core, span.first, address, span.first_size) &&
           admit_part(core, span.second, address + span.first_size, size - span.first_size);
}

static bool reads_own_bytes(struct version_span span, uint64_t address, unsigned size)
{
    return !span.second && !(version_byte_mask(address, size) & ~span.first->written);
}

ALWAYS_INLINE bool load(struct core *core, struct op *op, uint64_t address, unsigned size,
                        bool past_l1, bool speculative)
{
    if (!scoreboard_take_turn(core, op))
        return false;
    const struct chip *chip = core->chip;
    struct version_span span = {0};
    bool hits = !past_l1 && cache_is_hot(&core->caches.l1d, address, size);
    if (speculative) {
        span = (struct version_span){version_set_find_recent(&core->thread->versions, address),
                                     NULL, size};
        hits =
            hits && span.first && !core_load_needs_admission(core, op, span.first, address, size);
    }
    if (!hits) {
        if (!core_check_access(core, op, address, size, PAGE_READ))
            return false;
        if (speculative) {
            span = open_versions(core, address, size);
            if (!admit(core, span, address, size))
                return false;
        }
        uint64_t stamp =
            (speculative && reads_own_bytes(span, address, size)
                 ? private_caches_load_own
                 : private_caches_load)(&core->caches, address, size, past_l1, core->now);
        if (G_UNLIKELY(stamp == STAMP_REFUSED))
            return core_hold_for_caches(core);
        if (past_l1)
            stamp = stamp_after(stamp, chip->config.latency_float_load);
        scoreboard_loaded(core, op, stamp,
                          chip->model.core.latency[past_l1 ? UNIT_FLOAT_LOAD : UNIT_LOAD]);
    }
    core->loaded = speculative ? read_versions(core, span, address, size)
                               : bytes_read(chip->space.base + address, size);
    return true;
}

/* Each is one piece of host code, with all but the rare cases inside it. */
#define LOAD_VARIANT(name, past_l1, speculative)                                                   \
    __attribute__((flatten, noinline)) bool name(struct core *core, struct op *op,                 \
                                                 uint64_t address, unsigned size)                  \
    {                                                                                              \
        return load(core, op, address, size, past_l1, speculative);                                \
    }
LOAD_VARIANT(core_load, false, false)
LOAD_VARIANT(core_load_past_l1, true, false)
LOAD_VARIANT(core_load_version, false, true)
LOAD_VARIANT(core_load_version_past_l1, true, true)

static bool note_store(struct core *core, const struct op *op, uint64_t address)
{
    if (core->saving >> op->rs2 & 1 ||
        dependence_predictor_produces(&core->chip->tls.dependences, op->site))
        spmt_stored(core, address);
    return true;
}

static bool write_committed(struct core *core, const struct op *op, uint64_t address, unsigned size,
                            uint64_t value)
{
    struct chip *chip = core->chip;
    bytes_write(chip->space.base + address, size, value);
    /* The interpreter may make such a store itself, so nothing may depend on who does. */
    if (!chip->tls.store.live)
        return true;
    version_store_written(&chip->tls.store, address, size, VIOLATION_STORE, op->site);
    return note_store(core, op, address);
}

__attribute__((flatten, noinline)) bool core_store(struct core *core, struct op *op,
                                                   uint64_t address, unsigned size, uint64_t value)
{
    if (!scoreboard_take_turn(core, op))
        return false;
    struct chip *chip = core->chip;
    bool speculative = core->thread->speculative;
    if (speculative || !cache_is_hot(&core->caches.l2, address, size)) {
        if (!core_check_access(core, op, address, size, PAGE_WRITE))
            return false;
        if (G_UNLIKELY(core->in_prelude)) {
            spmt_predict_store(core, address, size, value);
            return true;
        }
        struct version_span span = {0};
        if (speculative)
            span = open_versions(core, address, size);
        if (private_caches_store(&core->caches, address, size, core->now) == STAMP_REFUSED)
            return core_hold_for_caches(core);
        if (speculative) {
            write_versions(core, span, address, size, value);
            return note_store(core, op, address);
        }
        chip_watch_store(chip, op, address, size, value);
    }
    return write_committed(core, op, address, size, value);
}

/* The shared L1 */

/* A bit for each byte of the access that the thread has neither written nor guessed. */
static unsigned inherited_bytes(struct version_span span, uint64_t address)
{
    uint64_t own = (span.first->written | span.first->guessed) >> address % GRANULE_BYTES;
    if (span.second)
        own |= (span.second->written | span.second->guessed) << span.first_size;
    return (uint8_t)~own;
}

__attribute__((noinline)) bool core_load_shared(struct core *core, struct op *op, uint64_t address,
                                                unsigned size)
{
    if (!core_check_access(core, op, address, size, PAGE_READ))
        return false;
    if (!core->thread->speculative) {
        core->loaded = bytes_read(core->chip->space.base + address, size);
        return out_of_order_load(core, op, address, size, UINT8_MAX);
    }
    struct version_span span = open_versions(core, address, size);
    if (!admit(core, span, address, size) ||
        !out_of_order_load(core, op, address, size, inherited_bytes(span, address)))
        return false;
    core->loaded = read_versions(core, span, address, size);
    return true;
}

static uint64_t peek_versions(struct version_span span, uint64_t address, unsigned size)
{
    uint64_t value = version_peek(span.first, address, span.first_size);
    if (span.second)
        value |= version_peek(span.second, address + span.first_size, size - span.first_size)
                 << 8 * span.first_size;
    return value;
}

__attribute__((noinline)) bool core_store_shared(struct core *core, struct op *op, uint64_t address,
                                                 unsigned size, uint64_t value)
{
    struct chip *chip = core->chip;
    if (!core_check_access(core, op, address, size, PAGE_WRITE))
        return false;
    if (G_UNLIKELY(core->in_prelude)) {
        spmt_predict_store(core, address, size, value);
        return out_of_order_compute(core, op, 2, UNIT_STORE);
    }
    struct version_span span = {0};
    bool hits;
    uint64_t old;
    if (core->thread->speculative) {
        span = open_versions(core, address, size);
        /* A hot line is no smaller than a granule, so the first store there has taken the way. */
        hits = span.first->written && cache_is_hot(&chip->shared.l1.tags, address, size);
        old = peek_versions(span, address, size);
    } else {
        hits = shared_l1_store_hits(&chip->shared.l1, address, size);
        old = bytes_read(chip->space.base + address, size);
    }
    if (!out_of_order_store(core, op, address, size, hits, old ^ value))
        return false;
    if (span.first) {
        write_versions(core, span, address, size, value);
        return note_store(core, op, address);
    }
    chip_watch_store(chip, op, address, size, value);
    return write_committed(core, op, address, size, value);
}
