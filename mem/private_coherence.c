#include "mem/private_internal.h"

__attribute__((noinline)) void private_request(struct private_caches *caches,
                                               enum bus_command command,
                                               const struct cache_line *line, int64_t now)
{
    struct bus_request request = {
        .command = command,
        .source = caches->core,
        .miss = line->miss,
        .address = line->address,
        .order = command == BUS_CLAIM ? 0 : caches->order,
    };
    /* A commit already knows its lines; all else follows a look-up. */
    int64_t leaves = now + (command == BUS_CLAIM ? 1 : caches->model.l2_latency);
    caches->port.request(caches->port.context, &request, leaves);
}

static void invalidate(struct private_caches *caches, struct cache_line *line, bool keeps_own_bytes)
{
    uint64_t address = line->address;
    for (unsigned at = 0; at < cache_line_bytes(&caches->l2);
         at += cache_line_bytes(&caches->l1d)) {
        struct cache_line *copy = cache_find(&caches->l1d, address + at);
        if (copy && keeps_own_bytes) {
            cache_cool(&caches->l1d, copy);
            copy->state = L1_OWN_BYTES;
        } else if (copy) {
            cache_remove(&caches->l1d, copy);
        }
    }
    cache_cool(&caches->l2, line);
    line->state = INVALID;
    line->outdated = false;
    line->quiet_for = keeps_own_bytes ? private_quiet_mark(caches) : 0;
    if (line->miss)
        caches->misses[line->miss].awaits_data = true;
    private_release_if_unused(caches, line);
}

void private_invalidate(struct private_caches *caches, struct cache_line *line)
{
    invalidate(caches, line, false);
}

static void mark_outdated(struct private_caches *caches, struct cache_line *line)
{
    if (!line->listed)
        g_ptr_array_add(caches->outdated, line);
    line->outdated = line->listed = true;
}

/* What a cache does with a valid line when it sees another's request. */
static const struct reaction {
    bool keeps_if_older;   /* as a shared copy, if its thread is older than the asking one */
    bool keeps_if_younger; /* the same, if it is not */
    bool flushes;          /* a modified line also goes to L3 */
} reactions[] = {
    [BUS_READ] = {true, true, true},
    [BUS_WRITE] = {false, false, false},
    [BUS_SPECULATIVE_WRITE] = {true, false, true},
    [BUS_CLAIM] = {false, false, false},
    [BUS_DMA_WRITE] = {false, false, true},
};

/* Whether threads up to the asking one have versions of the line here. Notes any younger ones. */
static bool has_older_versions(const struct private_caches *caches, const struct cache_line *line,
                               struct bus_request *request)
{
    bool found = false;
    for (uint64_t left = line->pinned ? private_pins(caches, line)->writers : 0; left;
         left &= left - 1) {
        bool older = caches->threads[__builtin_ctzll(left)].versions->order <= request->order;
        found |= older;
        request->outdated |= !older;
    }
    return found;
}

static void snoop_other(struct private_caches *caches, struct cache_line *line,
                        struct bus_request *request)
{
    const struct reaction *reaction = &reactions[request->command];
    bool older = caches->order < request->order;
    bool forwards = has_older_versions(caches, line, request);
    bool dirty = line->state == MODIFIED && !caches->misses[line->miss].awaits_data;
    if (forwards || dirty) {
        request->supplied = true;
        request->supplying_core = caches->core;
        request->forwarded |= forwards;
        request->flushed |= dirty && reaction->flushes;
    }
    if (forwards)
        line->quiet_for = 0;
    if (line->state == INVALID)
        return;
    bool has_version = private_has_version(caches, line);
    if (older ? reaction->keeps_if_older : reaction->keeps_if_younger) {
        request->shared = true;
        line->state = has_version && !older && private_hides_version(line) ? VERSIONED : SHARED;
        cache_cool(&caches->l2, line);
        if (request->command == BUS_SPECULATIVE_WRITE)
            mark_outdated(caches, line);
    } else {
        /* Every younger thread loses its copy with this one. */
        caches->counts.invalidations++;
        invalidate(caches, line, has_version);
    }
}

static void snoop_own(struct private_caches *caches, struct cache_line *line,
                      struct bus_request *request)
{
    /* The state that a request gains, alone and when other copies remain. */
    static const enum line_state gained[][2] = {
        [BUS_READ] = {EXCLUSIVE, SHARED},
        [BUS_WRITE] = {MODIFIED, MODIFIED},
        [BUS_SPECULATIVE_WRITE] = {EXCLUSIVE, VERSIONED},
        [BUS_CLAIM] = {MODIFIED, MODIFIED},
    };
    if (request->command == BUS_CLAIM) {
        if (line->state == INVALID)
            return;
    } else {
        struct miss *miss = &caches->misses[request->miss];
        request->needs_data = miss->awaits_data;
        miss->granted_write = request->command != BUS_READ;
        if (request->forwarded && line->pinned)
            private_pins(caches, line)->forwarded |= private_pins(caches, line)->all;
        else if (request->forwarded)
            miss->dropped = true;
    }
    line->state = gained[request->command][request->shared];
    line->outdated = false;
    if (request->outdated)
        mark_outdated(caches, line);
    cache_cool(&caches->l2, line);
}

static void supply_burst(const struct private_caches *caches, const struct cache_line *line,
                         struct bus_request *request)
{
    if (line->state == INVALID || caches->misses[line->miss].awaits_data)
        return;
    request->supplied = true;
    request->supplying_core = caches->core;
}

void private_caches_snoop(struct private_caches *caches, struct bus_request *request)
{
    struct cache_line *line = cache_find(&caches->l2, request->address);
    if (!line)
        return;
    request->holders += line->state != INVALID;
    request->writers += private_is_only_copy(line);
    if (request->source == caches->core)
        snoop_own(caches, line, request);
    else if (request->command == BUS_DMA_READ)
        supply_burst(caches, line, request);
    else
        snoop_other(caches, line, request);
}

static void resolve_l1_lines(struct cache *l1, const struct private_caches *caches,
                             const struct bus_request *request, uint64_t arrival)
{
    for (unsigned at = 0; at < cache_line_bytes(&caches->l2); at += cache_line_bytes(l1)) {
        struct cache_line *copy = cache_find(l1, request->address + at);
        if (copy)
            stamp_resolve(&copy->ready, request->miss, arrival);
    }
}

/* A squash empties an entry of the store buffer, which stays taken until its answer comes. */
static bool holds_stores(const struct miss *miss)
{
    uint64_t any = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(miss->stored); i++)
        any |= miss->stored[i];
    return any != 0;
}

/* A store is done at its grant, even if another cache has taken the line since. */
static bool buffered_stores_are_done(struct miss *miss, bool speculative)
{
    if (speculative ? private_hides_version(miss->line) : private_modify_locally(miss->line))
        return true;
    if (miss->line->state != VERSIONED)
        return miss->granted_write && !miss->dropped;
    /* The thread has committed since it asked, so now the other copies must go too. */
    miss->line->state = SHARED;
    return false;
}

void private_caches_fill(struct private_caches *caches, const struct bus_request *request,
                         int64_t now)
{
    struct miss *miss = &caches->misses[request->miss];
    struct cache_line *line = miss->line;
    if (miss->for_load) {
        resolve_l1_lines(&caches->l1d, caches, request, stamp_at(now, request->supplier));
        resolve_l1_lines(&caches->l1i, caches, request, stamp_at(now, request->supplier));
        caches->loads_outstanding--;
    }
    if (miss->dropped || line->state == INVALID)
        invalidate(caches, line,
                   !miss->dropped && private_has_version(caches, line) && line->quiet_for);

    bool speculative = private_pins(caches, line)->writers != 0;
    if (holds_stores(miss) && !buffered_stores_are_done(miss, speculative)) {
        miss->for_load = miss->dropped = miss->granted_write = false;
        miss->awaits_data = line->state == INVALID;
        private_request(caches, speculative ? BUS_SPECULATIVE_WRITE : BUS_WRITE, line, now);
        return;
    }
    caches->stores_outstanding -= miss->for_store;
    caches->misses_outstanding--;
    *miss = (struct miss){0};
    line->miss = 0;
    private_release_if_unused(caches, line);
}
