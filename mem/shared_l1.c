#include "mem/shared_l1.h"

#include "mem/address_space.h"

static uint64_t set_span(const struct cache *tags)
{
    return tags->set_count * cache_line_bytes(tags);
}

void shared_l1_init(struct shared_l1 *l1, const struct cache_geometry *geometry, unsigned latency,
                    unsigned threads, struct bus_port memory)
{
    uint64_t ways = geometry->size / geometry->line_bytes;
    *l1 = (struct shared_l1){
        .ways = g_new0(struct shared_l1_way, ways),
        .holders = g_new(struct shared_l1_holder, threads),
        .holder_count = threads,
        .latency = latency,
        .memory = memory,
    };
    cache_init(&l1->tags, geometry);
    /* A version's tag lies above all data, in the set of its line. The odd factor gives the
     * versions of one line different buckets on the host. */
    uint64_t stride = set_span(&l1->tags) * ((SPACE_SIZE / set_span(&l1->tags) + 1) | 1);
    for (unsigned id = 0; id < threads; id++)
        l1->holders[id] = (struct shared_l1_holder){
            (id + 1) * stride, g_new0(uint64_t, ways / 64 + 1), g_ptr_array_new()};
}

void shared_l1_destroy(struct shared_l1 *l1)
{
    for (unsigned id = 0; id < l1->holder_count; id++) {
        g_free(l1->holders[id].held);
        g_ptr_array_unref(l1->holders[id].lines);
    }
    g_free(l1->holders);
    g_free(l1->ways);
    cache_destroy(&l1->tags);
}

static size_t number_of(const struct shared_l1 *l1, const struct cache_line *line)
{
    return line - l1->tags.lines;
}

static struct shared_l1_way *way_of(const struct shared_l1 *l1, const struct cache_line *line)
{
    return &l1->ways[number_of(l1, line)];
}

static uint64_t first_line(const struct shared_l1 *l1, struct shared_l1_access access)
{
    return access.address & l1->tags.line_mask;
}

static uint64_t last_line(const struct shared_l1 *l1, struct shared_l1_access access)
{
    return (access.address + access.size - 1) & l1->tags.line_mask;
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
    memset(way_of(l1, line)->stored, 0, sizeof l1->ways->stored);
}

static struct cache_line *find_or_allocate(struct shared_l1 *l1, uint64_t tag, int64_t now)
{
    struct cache_line *line = cache_find(&l1->tags, tag);
    if (line) {
        cache_touch(&l1->tags, line);
        return line;
    }
    line = cache_victim(&l1->tags, tag);
    if (!line)
        return NULL;
    if (line->state == MODIFIED) {
        request(l1, BUS_WRITE_BACK, line->address, now + l1->latency);
        l1->counts.write_backs++;
    }
    install(l1, line, tag, CYCLE_NEVER);
    return line;
}

static bool holds(const struct shared_l1_holder *holder, size_t way)
{
    return holder->held[way / 64] >> way % 64 & 1;
}

static bool hold(struct shared_l1 *l1, struct shared_l1_holder *holder, struct cache_line *line)
{
    if (!line)
        return false;
    size_t way = number_of(l1, line);
    if (!holds(holder, way)) {
        holder->held[way / 64] |= UINT64_C(1) << way % 64;
        g_ptr_array_add(holder->lines, line);
        l1->ways[way].threads++;
        line->pinned = true;
    }
    return true;
}

static bool reserve_line(struct shared_l1 *l1, struct shared_l1_holder *holder, uint64_t address,
                         bool writes, int64_t now)
{
    uint64_t tag = address & l1->tags.line_mask;
    struct cache_line *line = find_or_allocate(l1, tag, now);
    if (line && (int64_t)line->ready <= now)
        cache_heat(&l1->tags, line, address);
    if (holder)
        return hold(l1, holder, line) &&
               (!writes || hold(l1, holder, find_or_allocate(l1, tag + holder->alias, now)));
    if (line && writes)
        line->state = MODIFIED;
    return line != NULL;
}

static size_t first_way_of_set(const struct shared_l1 *l1, uint64_t address)
{
    return (address >> l1->tags.line_shift) % l1->tags.set_count * l1->tags.ways;
}

static enum shared_l1_room why_refused(const struct shared_l1 *l1, uint64_t address)
{
    size_t first = first_way_of_set(l1, address);
    for (size_t way = first; way < first + l1->tags.ways; way++) {
        if (!l1->ways[way].threads && (l1->ways[way].accesses || l1->tags.lines[way].miss))
            return ROOM_BUSY;
    }
    return ROOM_HELD;
}

static void count_access(struct shared_l1 *l1, uint64_t address, int change)
{
    struct cache_line *line = cache_find(&l1->tags, address);
    struct shared_l1_way *way = way_of(l1, line);
    way->accesses += change;
    line->pinned = way->accesses || way->threads;
}

enum shared_l1_room shared_l1_reserve(struct shared_l1 *l1, struct shared_l1_holder *holder,
                                      struct shared_l1_access access, int64_t now,
                                      uint64_t *refused)
{
    uint64_t first = *refused = first_line(l1, access);
    if (!reserve_line(l1, holder, access.address, access.writes, now))
        return why_refused(l1, first);
    if (last_line(l1, access) == first)
        return ROOM_GRANTED;
    /* The second line must not replace the first. */
    *refused = last_line(l1, access);
    count_access(l1, first, 1);
    bool granted = reserve_line(l1, holder, *refused, access.writes, now);
    count_access(l1, first, -1);
    return granted ? ROOM_GRANTED : why_refused(l1, *refused);
}

static void count_accesses(struct shared_l1 *l1, struct shared_l1_access access, int change)
{
    count_access(l1, first_line(l1, access), change);
    if (last_line(l1, access) != first_line(l1, access))
        count_access(l1, last_line(l1, access), change);
}

void shared_l1_keep(struct shared_l1 *l1, struct shared_l1_access access)
{
    count_accesses(l1, access, 1);
}

void shared_l1_let_go(struct shared_l1 *l1, struct shared_l1_access access)
{
    count_accesses(l1, access, -1);
}

/* Misses */

/* Whether stores have left all of the access's bytes in the absent line. A store adds its own. */
static bool is_buffered(struct shared_l1_way *way, unsigned offset, struct shared_l1_access access)
{
    for (unsigned byte = offset; byte < offset + access.size; byte++) {
        way->stored[byte / 64] |= (uint64_t)access.writes << byte % 64;
        if (!(way->stored[byte / 64] >> byte % 64 & 1))
            return false;
    }
    return true;
}

static int64_t issue_in_line(struct shared_l1 *l1, unsigned core, struct shared_l1_access access,
                             int64_t cycle)
{
    struct cache_line *line = cache_find(&l1->tags, access.address);
    int64_t looked_up = cycle + l1->latency;
    if (line->ready != CYCLE_NEVER)
        return access.writes ? looked_up : MAX(looked_up, (int64_t)line->ready);
    struct shared_l1_way *way = way_of(l1, line);
    if (!line->miss || looked_up < way->leaves) {
        l1->counts.misses += !line->miss;
        l1->outstanding += !line->miss;
        line->miss = 1;
        way->leaves = looked_up;
        request(l1, BUS_READ, line->address, looked_up);
    }
    if (is_buffered(way, access.address - line->address, access))
        return looked_up;
    way->waiters |= UINT64_C(1) << core;
    return CYCLE_NEVER;
}

int64_t shared_l1_issue(struct shared_l1 *l1, unsigned core, struct shared_l1_access access,
                        int64_t cycle)
{
    uint64_t second = last_line(l1, access);
    if (second == first_line(l1, access))
        return issue_in_line(l1, core, access, cycle);
    struct shared_l1_access head = {access.address, second - access.address, access.writes};
    struct shared_l1_access tail = {second, access.size - head.size, access.writes};
    int64_t head_ready = issue_in_line(l1, core, head, cycle);
    int64_t tail_ready = issue_in_line(l1, core, tail, cycle);
    return MAX(head_ready, tail_ready);
}

uint64_t shared_l1_fill(struct shared_l1 *l1, uint64_t address, int64_t cycle)
{
    struct cache_line *line = cache_find(&l1->tags, address);
    uint64_t waiters = way_of(l1, line)->waiters;
    way_of(l1, line)->waiters = 0;
    l1->outstanding--;
    line->miss = 0;
    line->ready = cycle;
    return waiters;
}

/* Threads */

static void release(struct shared_l1 *l1, struct shared_l1_holder *holder, bool commits)
{
    for (unsigned i = 0; i < holder->lines->len; i++) {
        struct cache_line *line = holder->lines->pdata[i];
        size_t way = number_of(l1, line);
        holder->held[way / 64] = 0;
        line->pinned = --l1->ways[way].threads || l1->ways[way].accesses;
        if (line->address < SPACE_SIZE)
            continue;
        if (commits)
            cache_find(&l1->tags, line->address - holder->alias)->state = MODIFIED;
        cache_remove(&l1->tags, line);
    }
    g_ptr_array_set_size(holder->lines, 0);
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
    for (size_t way = first; way < first + l1->tags.ways; way++) {
        for (unsigned id = 0; id < l1->holder_count; id++)
            holders |= (uint64_t)holds(&l1->holders[id], way) << id;
    }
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
    if (!line->miss)
        line->ready = 0;
    if (writes)
        line->state = MODIFIED;
    else if (!line->miss)
        cache_heat(&l1->tags, line, address);
}

void shared_l1_warm(struct shared_l1 *l1, struct shared_l1_access access)
{
    warm_line(l1, access.address, access.writes);
    if (last_line(l1, access) != first_line(l1, access))
        warm_line(l1, last_line(l1, access), access.writes);
}
