#include "mem/cache.h"

#include <glib.h>

/* Enough that most look-ups meet no other line. */
enum { BUCKETS_PER_LINE = 4, FEWEST_BUCKETS = 4096 };

void cache_init(struct cache *cache, const struct cache_geometry *geometry)
{
    uint64_t line_count = geometry->size / geometry->line_bytes;
    uint64_t buckets = UINT64_C(1)
                       << g_bit_storage(MAX(BUCKETS_PER_LINE * line_count, FEWEST_BUCKETS) - 1);
    cache->ways = geometry->ways;
    cache->all_ways = UINT64_MAX >> (64 - geometry->ways);
    cache->set_count = line_count / geometry->ways;
    cache->odd_sets = cache->set_count & (cache->set_count - 1);
    cache->sets = g_new0(struct cache_set, cache->set_count);
    cache->lines = g_new0(struct cache_line, line_count);
    cache->buckets = g_new0(struct cache_line *, buckets);
    cache->bucket_mask = buckets - 1;
    cache->line_shift = __builtin_ctz(geometry->line_bytes);
    cache->line_mask = -(uint64_t)geometry->line_bytes;
    cache->stays_cold = geometry->line_bytes < GRANULE_BYTES;
    cache->epoch = 1;
    cache_cool_all(cache);
}

void cache_destroy(struct cache *cache)
{
    g_free(cache->sets);
    g_free(cache->lines);
    g_free(cache->buckets);
}

void cache_cool_all(struct cache *cache)
{
    memset(cache->hot, 0xff, sizeof cache->hot);
}

__attribute__((noinline)) void cache_drop_hot_entries(struct cache *cache, uint32_t set,
                                                      uint64_t ways)
{
    ways &= cache->sets[set].hot;
    cache->sets[set].hot &= ~ways;
    for (; ways; ways &= ways - 1) {
        uint64_t address =
            cache->lines[(uint64_t)set * cache->ways + __builtin_ctzll(ways)].address;
        for (unsigned at = 0; at < cache_line_bytes(cache); at += GRANULE_BYTES)
            cache->hot[((address + at) >> GRANULE_SHIFT) % HOT_ENTRIES] = CACHE_COLD;
    }
}

void cache_remove(struct cache *cache, struct cache_line *line)
{
    struct cache_set *set = &cache->sets[line->set];
    cache_cool(cache, line);
    cache_unlink(cache, line);
    set->valid &= ~(UINT64_C(1) << line->way);
    set->used &= set->valid;
}
