#include "mem/private_warming.h"

#include "mem/private_internal.h"

static void warm_l3(struct shared_cache *l3, uint64_t address, bool write)
{
    if (!l3)
        return;
    uint64_t reads = l3->reads, read_misses = l3->read_misses, write_backs = l3->write_backs;
    shared_cache_access(l3, address, write);
    l3->reads = reads;
    l3->read_misses = read_misses;
    l3->write_backs = write_backs;
}

static void acquire(struct private_caches *caches, const struct warming_bus *bus,
                    struct cache_line *line, bool write)
{
    struct bus_request request = {
        .command = write ? BUS_WRITE : BUS_READ, .source = caches->core, .address = line->address};
    for (unsigned core = 0; core < bus->cores; core++) {
        struct private_caches *other = bus->caches[core];
        uint64_t invalidations = other->counts.invalidations;
        if (other != caches)
            private_caches_snoop(other, &request);
        other->counts.invalidations = invalidations;
    }
    if (request.flushed || (line->state == INVALID && !request.supplied))
        warm_l3(bus->l3, line->address, request.flushed);
    line->state = write ? MODIFIED : request.shared ? SHARED : EXCLUSIVE;
    line->outdated = false;
    line->quiet_for = 0;
}

static struct cache_line *warm_l2(struct private_caches *caches, const struct warming_bus *bus,
                                  uint64_t address, bool write)
{
    struct cache_line *line = cache_find(&caches->l2, address);
    if (line) {
        cache_touch(&caches->l2, line);
        if (write ? !private_modify_locally(line) : line->state == INVALID)
            acquire(caches, bus, line, write);
        return line;
    }
    line = cache_victim(&caches->l2, address);
    if (!line)
        return NULL;
    bool writes_back = line->state == MODIFIED;
    uint64_t victim = line->address;
    if (cache_holds(&caches->l2, line))
        private_invalidate(caches, line);
    cache_install(&caches->l2, line, address);
    acquire(caches, bus, line, write);
    if (writes_back)
        warm_l3(bus->l3, victim, true);
    return line;
}

static struct cache_line *warm_l1(struct private_caches *caches, const struct warming_bus *bus,
                                  struct cache *l1, uint64_t address)
{
    struct cache_line *line = cache_find(l1, address);
    if (line && line->state == L1_OWN_BYTES) {
        cache_remove(l1, line);
        line = NULL;
    }
    if (line) {
        cache_touch(l1, line);
    } else if (warm_l2(caches, bus, address, false)) {
        line = cache_victim(l1, address);
        cache_install(l1, line, address);
        line->ready = 0;
        line->state = 0;
    }
    return line;
}

static void load_line(struct private_caches *caches, const struct warming_bus *bus,
                      uint64_t address, bool bypass_l1)
{
    if (bypass_l1) {
        warm_l2(caches, bus, address, false);
        return;
    }
    struct cache_line *line = warm_l1(caches, bus, &caches->l1d, address);
    if (line)
        cache_heat(&caches->l1d, line, address);
}

static void store_line(struct private_caches *caches, const struct warming_bus *bus,
                       uint64_t address)
{
    struct cache_line *line = warm_l2(caches, bus, address, true);
    if (line)
        cache_heat(&caches->l2, line, address);
}

static bool spans_lines(const struct cache *cache, uint64_t address, unsigned size)
{
    return (address ^ (address + size - 1)) & cache->line_mask;
}

void private_caches_warm_load(struct private_caches *caches, const struct warming_bus *bus,
                              uint64_t address, unsigned size, bool bypass_l1)
{
    load_line(caches, bus, address, bypass_l1);
    if (spans_lines(bypass_l1 ? &caches->l2 : &caches->l1d, address, size))
        load_line(caches, bus, address + size - 1, bypass_l1);
}

void private_caches_warm_store(struct private_caches *caches, const struct warming_bus *bus,
                               uint64_t address, unsigned size)
{
    store_line(caches, bus, address);
    if (spans_lines(&caches->l2, address, size))
        store_line(caches, bus, address + size - 1);
}

void private_caches_warm_fetch(struct private_caches *caches, const struct warming_bus *bus,
                               uint64_t address)
{
    warm_l1(caches, bus, &caches->l1i, address);
}
