/* The tags of a set-associative cache that replaces a not recently used line. It holds no data.
 *
 * Its hot table is a host-side shortcut. An entry says that a hit on that granule would change
 * nothing, so the interpreter may skip the look-up. The owner adds entries; the cache drops them
 * whenever that could stop being true. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { GRANULE_SHIFT = 6, GRANULE_BYTES = 1 << GRANULE_SHIFT, HOT_ENTRIES = 2048 };

struct cache_geometry {
    uint64_t size;
    unsigned ways, line_bytes;
};

struct cache_line {
    uint64_t ready; /* the stamp of its fill */
    uint16_t miss;  /* the outstanding miss, from 1; such a line is not replaced */
    uint8_t state;
    uint8_t pins; /* nor is one with any of these set */
    uint8_t way;
    bool claimed;
};

struct cache {
    uint64_t *tags; /* line number + 1, or 0 */
    struct cache_line *lines;
    uint64_t *used; /* for each set, a bit for each recently used way */
    uint64_t sets;
    unsigned ways, line_shift;
    uint64_t epoch; /* changes whenever a line leaves or loses its used bit */
    uint64_t hot[HOT_ENTRIES];
};

void cache_init(struct cache *cache, const struct cache_geometry *geometry);
void cache_destroy(struct cache *cache);

/* The way that `address` would take; NULL if none may be replaced. */
struct cache_line *cache_victim(struct cache *cache, uint64_t address);

/* Gives `line`, as chosen by cache_victim, to `address`. */
void cache_install(struct cache *cache, struct cache_line *line, uint64_t address);

void cache_remove(struct cache *cache, struct cache_line *line);

void cache_heat(struct cache *cache, uint64_t address);
void cache_cool(struct cache *cache, const struct cache_line *line);
void cache_cool_all(struct cache *cache);

/* An access that leaves its granule is never hot. */
static inline bool cache_is_hot(const struct cache *cache, uint64_t address, unsigned size)
{
    return cache->hot[(address >> GRANULE_SHIFT) % HOT_ENTRIES] ==
           (address + size - 1) >> GRANULE_SHIFT;
}

static inline unsigned cache_line_bytes(const struct cache *cache)
{
    return 1U << cache->line_shift;
}

static inline bool cache_holds(const struct cache *cache, const struct cache_line *line)
{
    return cache->tags[line - cache->lines] != 0;
}

static inline uint64_t cache_address(const struct cache *cache, const struct cache_line *line)
{
    return (cache->tags[line - cache->lines] - 1) << cache->line_shift;
}

static inline uint64_t cache_set(const struct cache *cache, uint64_t address)
{
    uint64_t number = address >> cache->line_shift;
    uint64_t mask = cache->sets - 1;
    return __builtin_expect(cache->sets & mask, 0) ? number % cache->sets : number & mask;
}

static inline struct cache_line *cache_find(const struct cache *cache, uint64_t address)
{
    uint64_t first = cache_set(cache, address) * cache->ways;
    uint64_t tag = (address >> cache->line_shift) + 1;
    /* No early exit: which way hits is the one thing that the host cannot predict. */
    uint64_t found = 0;
    for (uint64_t i = first; i < first + cache->ways; i++)
        found = cache->tags[i] == tag ? i + 1 : found;
    return found ? &cache->lines[found - 1] : NULL;
}

static inline void cache_touch(struct cache *cache, const struct cache_line *line, uint64_t address)
{
    cache->used[cache_set(cache, address)] |= UINT64_C(1) << line->way;
}
