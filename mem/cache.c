#include "mem/cache.h"

#include <glib.h>

static const uint64_t COLD = UINT64_MAX;

void cache_init(struct cache *cache, const struct cache_geometry *geometry)
{
    uint64_t line_count = geometry->size / geometry->line_bytes;
    cache->tags = g_new0(uint64_t, line_count);
    cache->lines = g_new0(struct cache_line, line_count);
    cache->ways = geometry->ways;
    cache->sets = line_count / geometry->ways;
    cache->used = g_new0(uint64_t, cache->sets);
    cache->line_shift = __builtin_ctz(geometry->line_bytes);
    cache->epoch = 1;
    cache_cool_all(cache);
}

void cache_destroy(struct cache *cache)
{
    g_free(cache->tags);
    g_free(cache->lines);
    g_free(cache->used);
}

void cache_heat(struct cache *cache, uint64_t address)
{
    uint64_t granule = address >> GRANULE_SHIFT;
    if (cache->line_shift >= GRANULE_SHIFT)
        cache->hot[granule % HOT_ENTRIES] = granule;
}

void cache_cool(struct cache *cache, const struct cache_line *line)
{
    uint64_t first = cache_address(cache, line) >> GRANULE_SHIFT;
    for (uint64_t i = 0; i < cache_line_bytes(cache) >> GRANULE_SHIFT; i++)
        cache->hot[(first + i) % HOT_ENTRIES] = COLD;
    cache->epoch++;
}

void cache_cool_all(struct cache *cache)
{
    memset(cache->hot, 0xff, sizeof cache->hot);
}

static uint64_t all_ways(const struct cache *cache)
{
    return UINT64_MAX >> (64 - cache->ways);
}

static struct cache_line *first_replaceable(struct cache *cache, uint64_t set, uint64_t ways)
{
    for (; ways; ways &= ways - 1) {
        struct cache_line *line = &cache->lines[set * cache->ways + __builtin_ctzll(ways)];
        if (!line->miss && !line->pins)
            return line;
    }
    return NULL;
}

struct cache_line *cache_victim(struct cache *cache, uint64_t address)
{
    uint64_t set = cache_set(cache, address);
    for (uint64_t i = set * cache->ways; i < (set + 1) * cache->ways; i++) {
        if (!cache->tags[i])
            return &cache->lines[i];
    }
    struct cache_line *unused = first_replaceable(cache, set, all_ways(cache) & ~cache->used[set]);
    return unused ? unused : first_replaceable(cache, set, cache->used[set]);
}

void cache_install(struct cache *cache, struct cache_line *line, uint64_t address)
{
    uint64_t set = cache_set(cache, address);
    struct cache_line *ways = &cache->lines[set * cache->ways];
    if (cache_holds(cache, line))
        cache_cool(cache, line);
    cache->tags[line - cache->lines] = (address >> cache->line_shift) + 1;
    *line = (struct cache_line){.way = line - ways};

    /* A fill that leaves no unused way starts a new period. */
    uint64_t self = UINT64_C(1) << line->way;
    cache->used[set] |= self;
    if (cache->used[set] != all_ways(cache))
        return;
    cache->used[set] = self;
    for (unsigned way = 0; way < cache->ways; way++)
        cache_cool(cache, &ways[way]);
}

void cache_remove(struct cache *cache, struct cache_line *line)
{
    cache_cool(cache, line);
    cache->used[cache_set(cache, cache_address(cache, line))] &= ~(UINT64_C(1) << line->way);
    cache->tags[line - cache->lines] = 0;
    *line = (struct cache_line){0};
}
