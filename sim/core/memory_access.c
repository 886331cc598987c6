#include "sim/core/memory_access.h"

#include "isa/semantics.h"
#include "sim/core/chip.h"
#include "sim/core/scoreboard.h"

#include <signal.h>

bool core_check_access(struct core *core, struct op *op, uint64_t address, unsigned size,
                       enum page_flags access)
{
    const struct address_space *space = &core->chip->space;
    if (address_space_page_has(space, address, access)) {
        if (address_space_page_has(space, address + size - 1, access))
            return true;
        address = (address + size - 1) & -(uint64_t)SPACE_PAGE_SIZE;
    }
    core->op = op;
    return core_fault(core, SIGSEGV, address);
}

bool core_hold_for_caches(struct core *core)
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
    struct version *version = *version_set_recent(set, address >> GRANULE_SHIFT);
    if (version->granule == address >> GRANULE_SHIFT)
        return version;
    bool inherits;
    version = version_store_open(&core->chip->tls.store, set, address, &inherits);
    if (inherits)
        private_caches_expect_version(&core->caches, address, core->now);
    return version;
}

static inline struct version_span open_versions(struct core *core, uint64_t address, unsigned size)
{
    struct version_span span = {.first = open_version(core, address),
                                .first_size = MIN(size, GRANULE_BYTES - address % GRANULE_BYTES)};
    if (span.first_size < size)
        span.second = open_version(core, address + span.first_size);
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

ALWAYS_INLINE bool load(struct core *core, struct op *op, uint64_t address, unsigned size,
                        enum unit unit)
{
    if (!scoreboard_take_turn(core, op))
        return false;
    const struct chip *chip = core->chip;
    bool past_l1 = unit != UNIT_LOAD;
    bool speculative = core->thread->speculative;
    if (past_l1 || speculative || !cache_is_hot(&core->caches.l1d, address, size)) {
        if (!core_check_access(core, op, address, size, PAGE_READ))
            return false;
        struct version_span span = {0};
        if (speculative)
            span = open_versions(core, address, size);
        uint64_t stamp = private_caches_load(&core->caches, address, size, past_l1, core->now);
        if (stamp == STAMP_REFUSED)
            return core_hold_for_caches(core);
        if (past_l1)
            stamp = stamp_after(stamp, chip->config.latency_float_load);
        scoreboard_loaded(core, op, stamp, chip->model.core.latency[unit]);
        if (speculative)
            core->loaded = read_versions(core, span, address, size);
    }
    if (!speculative)
        core->loaded = bytes_read(chip->space.base + address, size);
    return true;
}

bool core_load(struct core *core, struct op *op, uint64_t address, unsigned size)
{
    return load(core, op, address, size, UNIT_LOAD);
}

bool core_load_past_l1(struct core *core, struct op *op, uint64_t address, unsigned size)
{
    return load(core, op, address, size, UNIT_FLOAT_LOAD);
}

bool core_store(struct core *core, struct op *op, uint64_t address, unsigned size, uint64_t value)
{
    if (!scoreboard_take_turn(core, op))
        return false;
    struct chip *chip = core->chip;
    bool speculative = core->thread->speculative;
    if (speculative || !cache_is_hot(&core->caches.l2, address, size)) {
        if (!core_check_access(core, op, address, size, PAGE_WRITE))
            return false;
        struct version_span span = {0};
        if (speculative)
            span = open_versions(core, address, size);
        if (private_caches_store(&core->caches, address, size, core->now) == STAMP_REFUSED)
            return core_hold_for_caches(core);
        if (speculative) {
            write_versions(core, span, address, size, value);
            return true;
        }
    }
    bytes_write(chip->space.base + address, size, value);
    if (chip->tls.store.live)
        version_store_written(&chip->tls.store, address, size, VIOLATION_STORE, op->site);
    return true;
}
