#include "mem/private_internal.h"

void private_caches_init(struct private_caches *caches, unsigned core,
                         const struct private_caches_model *model, struct bus_port port)
{
    *caches = (struct private_caches){.model = *model, .port = port, .core = core};
    cache_init(&caches->l1i, &model->l1i);
    cache_init(&caches->l1d, &model->l1d);
    cache_init(&caches->l2, &model->l2);
    caches->pins = g_new0(struct line_pins, model->l2.size / model->l2.line_bytes);
    caches->outdated = g_ptr_array_new();
    caches->misses = g_new0(struct miss, 1 + model->outstanding_loads + model->store_buffer);
}

void private_caches_destroy(struct private_caches *caches)
{
    cache_destroy(&caches->l1i);
    cache_destroy(&caches->l1d);
    cache_destroy(&caches->l2);
    g_free(caches->pins);
    for (unsigned id = 0; id < MAX_THREADS; id++)
        g_free(caches->threads[id].lines);
    g_ptr_array_unref(caches->outdated);
    g_free(caches->misses);
}

static __attribute__((noinline)) void add_pin(struct private_caches *caches,
                                              struct cache_line *line)
{
    struct pinning_thread *thread = &caches->threads[__builtin_ctzll(caches->self)];
    if (thread->count == thread->room) {
        thread->room = 2 * thread->room + 1;
        thread->lines = g_renew(struct cache_line *, thread->lines, thread->room);
    }
    thread->lines[thread->count++] = line;
    private_pins(caches, line)->all |= caches->self;
    line->pinned = true;
}

static void pin(struct private_caches *caches, struct cache_line *line)
{
    if (!(private_pins(caches, line)->all & caches->self))
        add_pin(caches, line);
}

/* Gives `address` a way of L2, or NULL if all are pinned or awaited. */
static __attribute__((noinline)) struct cache_line *allocate_line(struct private_caches *caches,
                                                                  uint64_t address)
{
    struct cache_line *line = cache_victim(&caches->l2, address);
    if (!line) {
        caches->refused = address;
        return NULL;
    }
    if (cache_holds(&caches->l2, line)) {
        caches->has_victim = line->state == MODIFIED;
        caches->victim = line->address;
        private_invalidate(caches, line);
    }
    cache_install(&caches->l2, line, address);
    return line;
}

static void write_victim_back(struct private_caches *caches, int64_t now)
{
    if (!caches->has_victim)
        return;
    struct bus_request write_back = {
        .command = BUS_WRITE_BACK, .source = caches->core, .address = caches->victim};
    caches->port.request(caches->port.context, &write_back, now + caches->model.l2_latency);
    caches->has_victim = false;
}

/* The line that it replaces waits until the request has gone. */
static void open_miss(struct private_caches *caches, struct cache_line *line,
                      enum bus_command command, int64_t now)
{
    struct miss *miss = &caches->misses[1];
    while (miss->line)
        miss++;
    *miss = (struct miss){.line = line, .awaits_data = line->state == INVALID};
    line->miss = miss - caches->misses;
    caches->misses_outstanding++;
    private_request(caches, command, line, now);
    write_victim_back(caches, now);
}

static uint64_t byte_bit(const struct private_caches *caches, uint64_t address, unsigned *word)
{
    unsigned offset = address & (cache_line_bytes(&caches->l2) - 1);
    *word = offset / 64;
    return UINT64_C(1) << offset % 64;
}

static __attribute__((noinline)) bool store_buffer_covers(const struct private_caches *caches,
                                                          const struct miss *miss, uint64_t address,
                                                          unsigned size)
{
    for (unsigned i = 0, word; i < size; i++) {
        uint64_t bit = byte_bit(caches, address + i, &word);
        if (!(miss->stored[word] & bit))
            return false;
    }
    return true;
}

/* The first read of a bank in a cycle bypasses the queue; the second takes a later bypass, and any
 * other issues from the queue. */
static uint64_t l2_hit(struct private_caches *caches, uint64_t address, int64_t now)
{
    unsigned index = address / L2_BANK_BYTES & (caches->model.l2_banks - 1);
    unsigned ahead = caches->banks[index].cycle == now ? caches->banks[index].reads : 0;
    caches->banks[index].cycle = now;
    caches->banks[index].reads = ahead + 1;
    return stamp_at(now + caches->model.l2_latency +
                        MIN(ahead, 2) * caches->model.l2_conflict_penalty,
                    FROM_L2);
}

static bool has_data(const struct private_caches *caches, const struct cache_line *line)
{
    return line->state != INVALID && (!line->miss || !caches->misses[line->miss].awaits_data);
}

/* Returns the line, now awaited by a load; NULL if there is no room for that. */
static __attribute__((noinline)) struct cache_line *
l2_read_miss(struct private_caches *caches, struct cache_line *line, uint64_t address, int64_t now)
{
    bool already_loading = line && caches->misses[line->miss].for_load;
    if (!already_loading && caches->loads_outstanding == caches->model.outstanding_loads)
        return NULL;
    if (!line)
        line = allocate_line(caches, address);
    if (!line)
        return NULL;
    if (!line->miss) {
        open_miss(caches, line, BUS_READ, now);
        caches->counts.l2_read_misses++;
    }
    caches->loads_outstanding += !already_loading;
    caches->misses[line->miss].for_load = true;
    return line;
}

/* Sets *fills unless the bytes come from the store buffer, which gives L1 no line. */
static inline __attribute__((always_inline)) uint64_t l2_read(struct private_caches *caches,
                                                              uint64_t address, unsigned size,
                                                              bool pins, int64_t now, bool *fills)
{
    struct cache_line *line = cache_find(&caches->l2, address);
    uint64_t stamp;
    *fills = G_LIKELY(line && has_data(caches, line));
    if (*fills ||
        (line && store_buffer_covers(caches, &caches->misses[line->miss], address, size))) {
        stamp = l2_hit(caches, address, now);
    } else {
        line = l2_read_miss(caches, line, address, now);
        if (!line)
            return STAMP_REFUSED;
        stamp = stamp_pending(line->miss);
        *fills = true;
    }
    caches->counts.l2_reads++;
    cache_touch(&caches->l2, line);
    if (pins)
        pin(caches, line);
    return stamp;
}

static inline __attribute__((always_inline)) struct cache_line *
fill_l1(struct cache *l1, uint64_t address, uint64_t stamp)
{
    struct cache_line *line = cache_victim(l1, address);
    cache_install(l1, line, address);
    line->ready = stamp;
    line->state = 0;
    return line;
}

static inline uint64_t load_line(struct private_caches *caches, uint64_t address, unsigned size,
                                 bool bypass_l1, int64_t now)
{
    bool fills;
    if (bypass_l1)
        return l2_read(caches, address, size, caches->order, now, &fills);
    struct cache_line *line = cache_find(&caches->l1d, address);
    if (line && G_UNLIKELY(line->state == L1_OWN_BYTES)) {
        cache_remove(&caches->l1d, line);
        line = NULL;
    }
    if (!line) {
        uint64_t stamp = l2_read(caches, address, size, caches->order, now, &fills);
        caches->counts.l1d_load_misses += stamp != STAMP_REFUSED;
        if (fills)
            fill_l1(&caches->l1d, address, stamp);
        return stamp;
    }
    cache_touch(&caches->l1d, line);
    if (caches->order)
        pin(caches, cache_find(&caches->l2, address));
    int64_t hit = now + caches->model.l1d_latency;
    if (stamp_cycle(line->ready) > hit)
        return line->ready;
    cache_heat(&caches->l1d, line, address);
    return stamp_at(hit, FROM_CORE);
}

/* The bytes of an access that lie in its first line. */
static unsigned bytes_in_line(const struct cache *cache, uint64_t address, unsigned size)
{
    unsigned room = cache_line_bytes(cache) - (address & (cache_line_bytes(cache) - 1));
    return MIN(size, room);
}

static __attribute__((noinline)) uint64_t load_two_lines(struct private_caches *caches,
                                                         uint64_t address, unsigned size,
                                                         unsigned first, bool bypass_l1,
                                                         int64_t now)
{
    uint64_t stamp = private_caches_load(caches, address, first, bypass_l1, now);
    if (stamp == STAMP_REFUSED)
        return stamp;
    uint64_t second = private_caches_load(caches, address + first, size - first, bypass_l1, now);
    /* A stamp can wait for only one miss. */
    return MIN(stamp, second) >= STAMP_PENDING && stamp != second ? STAMP_REFUSED
                                                                  : stamp_later(stamp, second);
}

uint64_t private_caches_load(struct private_caches *caches, uint64_t address, unsigned size,
                             bool bypass_l1, int64_t now)
{
    unsigned first = bytes_in_line(bypass_l1 ? &caches->l2 : &caches->l1d, address, size);
    if (G_UNLIKELY(first < size))
        return load_two_lines(caches, address, size, first, bypass_l1, now);
    return load_line(caches, address, size, bypass_l1, now);
}

uint64_t private_caches_load_own(struct private_caches *caches, uint64_t address, unsigned size,
                                 bool bypass_l1, int64_t now)
{
    struct cache_line *copy = bypass_l1 ? NULL : cache_find(&caches->l1d, address);
    if (copy && copy->state == L1_OWN_BYTES) {
        cache_touch(&caches->l1d, copy);
        return stamp_at(now + caches->model.l1d_latency, FROM_CORE);
    }
    struct cache_line *line = copy ? NULL : cache_find(&caches->l2, address);
    if (!line || has_data(caches, line) || !private_has_version(caches, line))
        return private_caches_load(caches, address, size, bypass_l1, now);
    caches->counts.l2_reads++;
    caches->counts.l1d_load_misses += !bypass_l1;
    if (!bypass_l1)
        fill_l1(&caches->l1d, address, 0)->state = L1_OWN_BYTES;
    return l2_hit(caches, address, now);
}

uint64_t private_caches_fetch(struct private_caches *caches, uint64_t address, int64_t now)
{
    struct cache_line *line = cache_find(&caches->l1i, address);
    if (line) {
        cache_touch(&caches->l1i, line);
        return line->ready;
    }
    bool fills;
    uint64_t stamp = l2_read(caches, address, 1, false, now, &fills);
    if (fills) {
        caches->counts.l1i_misses++;
        fill_l1(&caches->l1i, address, stamp);
    }
    return stamp;
}

static __attribute__((noinline)) void buffer_store(struct private_caches *caches,
                                                   struct cache_line *line, uint64_t address,
                                                   unsigned size, int64_t now)
{
    if (!line->miss) {
        open_miss(caches, line, caches->order ? BUS_SPECULATIVE_WRITE : BUS_WRITE, now);
        caches->counts.l2_write_misses++;
    }
    struct miss *miss = &caches->misses[line->miss];
    caches->stores_outstanding += !miss->for_store;
    miss->for_store = true;
    for (unsigned i = 0, word; i < size; i++) {
        uint64_t bit = byte_bit(caches, address + i, &word);
        miss->stored[word] |= bit;
    }
}

/* Takes a way under an address that no access has. */
static bool take_another_way(struct private_caches *caches, const struct cache_line *line,
                             int64_t now)
{
    uint64_t offset = version_set_offset(__builtin_ctzll(caches->self));
    struct cache_line *way =
        allocate_line(caches, line->address + (offset << caches->l2.line_shift));
    if (!way)
        return false;
    cache_unlink(&caches->l2, way);
    way->address = ~line->address & caches->l2.line_mask;
    cache_link(&caches->l2, way);
    pin(caches, way);
    write_victim_back(caches, now);
    return true;
}

static __attribute__((noinline)) bool make_version(struct private_caches *caches,
                                                   struct cache_line *line, int64_t now)
{
    struct line_pins *pins = private_pins(caches, line);
    if (pins->writers && !take_another_way(caches, line, now))
        return false;
    /* The version is about to replace the only copy of the committed data. */
    if (line->state == MODIFIED && !line->miss) {
        private_request(caches, BUS_WRITE_BACK, line, now);
        line->state = EXCLUSIVE;
    }
    cache_cool(&caches->l2, line);
    pin(caches, line);
    pins->writers |= caches->self;
    return true;
}

static bool store_line(struct private_caches *caches, uint64_t address, unsigned size, int64_t now)
{
    struct cache_line *line = cache_find(&caches->l2, address);
    bool buffer_full = caches->stores_outstanding == caches->model.store_buffer;
    if (!line && !buffer_full)
        line = allocate_line(caches, address);
    if (!line)
        return false;
    cache_touch(&caches->l2, line);
    if (caches->order) {
        if (!private_has_version(caches, line) && !make_version(caches, line, now))
            return false;
        if (line->quiet_for == private_quiet_mark(caches) ||
            (!line->miss && private_hides_version(line)))
            return true;
    } else if (!line->miss && private_modify_locally(line)) {
        cache_heat(&caches->l2, line, address);
        return true;
    }
    if (buffer_full && !caches->misses[line->miss].for_store)
        return false;
    buffer_store(caches, line, address, size, now);
    return true;
}

/* L1D writes through and does not allocate, so only L2 has anything to decide. */
uint64_t private_caches_store(struct private_caches *caches, uint64_t address, unsigned size,
                              int64_t now)
{
    unsigned first = bytes_in_line(&caches->l2, address, size);
    if (!store_line(caches, address, first, now))
        return STAMP_REFUSED;
    return first == size ? 0 : private_caches_store(caches, address + first, size - first, now);
}
