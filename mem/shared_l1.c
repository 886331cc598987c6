#include "mem/shared_l1.h"

#include "mem/version_store.h"

static uint64_t set_span(const struct cache *tags)
{
    return tags->set_count * cache_line_bytes(tags);
}

void shared_l1_init(struct shared_l1 *l1, const struct cache_geometry *geometry, unsigned latency,
                    unsigned threads, struct bus_port memory)
{
    uint64_t ways = geometry->size / geometry->line_bytes;
    *l1 = (struct shared_l1){
        .pins = g_new0(uint32_t, ways),
        .misses = g_new0(struct shared_l1_miss, ways),
        .holders = g_new(struct shared_l1_holder, threads),
        .holder_count = threads,
        .latency = latency,
        .memory = memory,
    };
    cache_init(&l1->tags, geometry);
    /* A version's tag lies above all data. The odd factor gives the versions of one line different
     * buckets on the host. */
    uint64_t stride = set_span(&l1->tags) * ((SPACE_SIZE / set_span(&l1->tags) + 1) | 1);
    for (unsigned id = 0; id < threads; id++)
        l1->holders[id] = (struct shared_l1_holder){
            .alias = (id + 1) * stride + version_set_offset(id) * geometry->line_bytes,
            .held = g_new0(uint64_t, ways / 64 + 1)};
}

void shared_l1_destroy(struct shared_l1 *l1)
{
    for (unsigned id = 0; id < l1->holder_count; id++) {
        g_free(l1->holders[id].held);
        g_free(l1->holders[id].lines);
    }
    g_free(l1->holders);
    g_free(l1->pins);
    g_free(l1->misses);
    cache_destroy(&l1->tags);
}

static size_t number_of(const struct shared_l1 *l1, const struct cache_line *line)
{
    return line - l1->tags.lines;
}

static uint64_t last_line(const struct shared_l1 *l1, uint64_t address, unsigned size)
{
    return (address + size - 1) & l1->tags.line_mask;
}

static void request(struct shared_l1 *l1, enum bus_command command, uint64_t address, int64_t cycle)
{
    l1->memory.request(l1->memory.context,
                       &(struct bus_request){.command = command, .address = address}, cycle);
}

/* Ways */

static void install(struct shared_l1 *l1, struct cache_line *line, uint64_t tag, int64_t ready)
{
    cache_install(&l1->tags, line, tag);
    line->state = SHARED;
    line->ready = ready;
}

static __attribute__((noinline)) struct cache_line *allocate(struct shared_l1 *l1, uint64_t tag,
                                                             int64_t now)
{
    struct cache_line *line = cache_victim(&l1->tags, tag);
    if (!line) {
        l1->refused = tag;
        return NULL;
    }
    if (line->state == MODIFIED) {
        request(l1, BUS_WRITE_BACK, line->address, now + l1->latency);
        l1->counts.write_backs++;
    }
    install(l1, line, tag, CYCLE_NEVER);
    return line;
}

static inline struct cache_line *find_or_allocate(struct shared_l1 *l1, uint64_t tag, int64_t now)
{
    struct cache_line *line = cache_find(&l1->tags, tag);
    if (!line)
        return allocate(l1, tag, now);
    cache_touch(&l1->tags, line);
    return line;
}

static void pin(struct shared_l1 *l1, struct cache_line *line)
{
    l1->pins[number_of(l1, line)]++;
    line->pinned = true;
}

static void unpin(struct shared_l1 *l1, struct cache_line *line)
{
    line->pinned = --l1->pins[number_of(l1, line)] != 0;
}

static bool holds(const struct shared_l1_holder *holder, size_t way)
{
    return holder->held[way / 64] >> way % 64 & 1;
}

static inline bool hold(struct shared_l1 *l1, struct shared_l1_holder *holder,
                        struct cache_line *line)
{
    if (!line)
        return false;
    size_t way = number_of(l1, line);
    if (holds(holder, way))
        return true;
    if (G_UNLIKELY(holder->count == holder->capacity)) {
        holder->capacity = 2 * holder->capacity + 64;
        holder->lines = g_renew(struct cache_line *, holder->lines, holder->capacity);
    }
    holder->lines[holder->count++] = line;
    holder->held[way / 64] |= UINT64_C(1) << way % 64;
    pin(l1, line);
    return true;
}

/* NULL if there is no room. */
static inline __attribute__((always_inline)) struct cache_line *
reserve_line(struct shared_l1 *l1, struct shared_l1_holder *holder, uint64_t address, bool writes,
             int64_t now)
{
    struct cache_line *line = find_or_allocate(l1, address, now);
    if (!line)
        return NULL;
    if ((int64_t)line->ready <= now)
        cache_heat(&l1->tags, line, address);
    if (!holder) {
        line->state = writes ? MODIFIED : line->state;
        return line;
    }
    hold(l1, holder, line);
    return !writes || hold(l1, holder, find_or_allocate(l1, address + holder->alias, now)) ? line
                                                                                           : NULL;
}

static size_t first_way_of_set(const struct shared_l1 *l1, uint64_t address)
{
    return (address >> l1->tags.line_shift) % l1->tags.set_count * l1->tags.ways;
}

static uint64_t holders_of_way(const struct shared_l1 *l1, size_t way)
{
    uint64_t holders = 0;
    for (unsigned id = 0; id < l1->holder_count; id++)
        holders |= (uint64_t)holds(&l1->holders[id], way) << id;
    return holders;
}

static __attribute__((noinline)) enum shared_l1_room refuse(const struct shared_l1 *l1,
                                                            uint64_t *refused)
{
    *refused = l1->refused;
    size_t first = first_way_of_set(l1, l1->refused);
    for (size_t way = first; way < first + l1->tags.ways; way++) {
        if ((l1->pins[way] || l1->tags.lines[way].miss) && !holders_of_way(l1, way))
            return ROOM_BUSY;
    }
    return ROOM_HELD;
}

/* It must not replace the first. */
static __attribute__((noinline)) struct cache_line *
reserve_second_line(struct shared_l1 *l1, struct shared_l1_holder *holder,
                    const struct shared_l1_access *access, int64_t now)
{
    pin(l1, access->first);
    struct cache_line *line =
        reserve_line(l1, holder, last_line(l1, access->address, access->size), access->writes, now);
    unpin(l1, access->first);
    return line;
}

enum shared_l1_room shared_l1_reserve(struct shared_l1 *l1, struct shared_l1_holder *holder,
                                      struct shared_l1_access *access, int64_t now,
                                      uint64_t *refused)
{
    uint64_t last = last_line(l1, access->address, access->size);
    access->first = access->last = reserve_line(l1, holder, access->address, access->writes, now);
    if (G_UNLIKELY(!access->first))
        return refuse(l1, refused);
    if (G_LIKELY(last <= access->address))
        return ROOM_GRANTED;
    access->last = reserve_second_line(l1, holder, access, now);
    return access->last ? ROOM_GRANTED : refuse(l1, refused);
}

void shared_l1_keep(struct shared_l1 *l1, const struct shared_l1_access *access)
{
    pin(l1, access->first);
    if (G_UNLIKELY(access->last != access->first))
        pin(l1, access->last);
}

void shared_l1_let_go(struct shared_l1 *l1, const struct shared_l1_access *access)
{
    unpin(l1, access->first);
    if (G_UNLIKELY(access->last != access->first))
        unpin(l1, access->last);
}

/* Misses */

/* Whether stores have left in the absent line all of its bytes that the access wants. A store adds
 * its own. */
static bool is_buffered(const struct shared_l1 *l1, const struct cache_line *line,
                        const struct shared_l1_access *access)
{
    uint64_t *stored = l1->misses[number_of(l1, line)].stored;
    uint64_t end = MIN(access->address + access->size - line->address, cache_line_bytes(&l1->tags));
    for (uint64_t byte = MAX(access->address, line->address) - line->address; byte < end; byte++) {
        stored[byte / 64] |= (uint64_t)access->writes << byte % 64;
        if (!(stored[byte / 64] >> byte % 64 & 1))
            return false;
    }
    return true;
}

static __attribute__((noinline)) int64_t miss_line(struct shared_l1 *l1, unsigned core,
                                                   const struct shared_l1_access *access,
                                                   struct cache_line *line, int64_t looked_up)
{
    struct shared_l1_miss *miss = &l1->misses[number_of(l1, line)];
    if (!line->miss) {
        *miss = (struct shared_l1_miss){.leaves = CYCLE_NEVER};
        line->miss = 1;
        l1->counts.misses++;
        l1->outstanding++;
    }
    if (looked_up < miss->leaves) {
        miss->leaves = looked_up;
        request(l1, BUS_READ, line->address, looked_up);
    }
    if (is_buffered(l1, line, access))
        return looked_up;
    miss->waiters |= UINT64_C(1) << core;
    return CYCLE_NEVER;
}

static inline int64_t issue_in_line(struct shared_l1 *l1, unsigned core,
                                    const struct shared_l1_access *access, struct cache_line *line,
                                    int64_t looked_up)
{
    if (line->ready == CYCLE_NEVER)
        return miss_line(l1, core, access, line, looked_up);
    return MAX(looked_up, (int64_t)line->ready);
}

int64_t shared_l1_issue(struct shared_l1 *l1, unsigned core, const struct shared_l1_access *access,
                        int64_t cycle)
{
    int64_t first = issue_in_line(l1, core, access, access->first, cycle + l1->latency);
    if (G_LIKELY(access->last == access->first))
        return first;
    int64_t last = issue_in_line(l1, core, access, access->last, cycle + l1->latency);
    return MAX(first, last);
}

uint64_t shared_l1_fill(struct shared_l1 *l1, uint64_t address, int64_t cycle)
{
    struct cache_line *line = cache_find(&l1->tags, address);
    l1->outstanding--;
    line->miss = 0;
    line->ready = cycle;
    return l1->misses[number_of(l1, line)].waiters;
}

/* Threads */

static void release(struct shared_l1 *l1, struct shared_l1_holder *holder, bool commits)
{
    for (unsigned i = 0; i < holder->count; i++) {
        struct cache_line *line = holder->lines[i];
        holder->held[number_of(l1, line) / 64] = 0;
        unpin(l1, line);
        if (line->address < SPACE_SIZE)
            continue;
        if (commits)
            cache_find(&l1->tags, line->address - holder->alias)->state = MODIFIED;
        cache_remove(&l1->tags, line);
    }
    holder->count = 0;
}

void shared_l1_commit(struct shared_l1 *l1, struct shared_l1_holder *holder)
{
    release(l1, holder, true);
}

void shared_l1_squash(struct shared_l1 *l1, struct shared_l1_holder *holder)
{
    release(l1, holder, false);
}

uint64_t shared_l1_holders_of_set(const struct shared_l1 *l1, uint64_t address)
{
    uint64_t holders = 0;
    size_t first = first_way_of_set(l1, address);
    for (size_t way = first; way < first + l1->tags.ways; way++)
        holders |= holders_of_way(l1, way);
    return holders;
}

/* Warming */

static void warm_line(struct shared_l1 *l1, uint64_t address, bool writes)
{
    struct cache_line *line = cache_find(&l1->tags, address);
    if (!line) {
        line = cache_victim(&l1->tags, address);
        if (!line)
            return;
        install(l1, line, address, 0);
    }
    cache_touch(&l1->tags, line);
    line->state = writes ? MODIFIED : line->state;
    if (!line->miss) {
        line->ready = 0;
        cache_heat(&l1->tags, line, address);
    }
}

void shared_l1_warm(struct shared_l1 *l1, uint64_t address, unsigned size, bool writes)
{
    if (!writes && cache_is_hot(&l1->tags, address, size))
        return;
    warm_line(l1, address, writes);
    if (last_line(l1, address, size) > address)
        warm_line(l1, last_line(l1, address, size), writes);
}
