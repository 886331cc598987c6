/* The tags of a set-associative cache that replaces a not recently used line. It holds no data.
 *
 * Two shortcuts serve the host. Lines are found through a hash table, so a look-up does not search
 * its set. And an entry of the hot table says that a hit on that granule would change nothing, so
 * the interpreter may skip the look-up. The owner adds such entries; the cache drops them whenever
 * that could stop being true. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { GRANULE_SHIFT = 6, GRANULE_BYTES = 1 << GRANULE_SHIFT, HOT_ENTRIES = 2048 };

#define CACHE_COLD UINT64_MAX

struct cache_geometry {
    uint64_t size;
    unsigned ways, line_bytes;
};

/* A bit for each way. */
struct cache_set {
    uint64_t valid, used;
    uint64_t hot; /* may have hot entries */
};

struct cache_line {
    uint64_t address;
    struct cache_line *next_in_bucket;
    union {
        uint64_t ready; /* in L1, the stamp of its fill */
        struct {
            bool outdated; /* in L2, a younger thread has a version of it */
            bool listed;   /* among the ways that may be outdated */
            /* One more than the thread whose stores need no bus, though the line is invalid. */
            uint8_t quiet_for;
        };
    };
    uint32_t set;
    uint8_t way;
    uint8_t miss; /* the outstanding miss, from 1; such a line is not replaced */
    bool pinned;  /* nor is this */
    uint8_t state;
};

struct cache {
    struct cache_line **buckets;
    struct cache_set *sets;
    struct cache_line *lines;
    uint64_t bucket_mask, set_count, all_ways;
    uint64_t line_mask; /* keeps the bits of a line's address */
    unsigned ways, line_shift;
    bool odd_sets;   /* their number is no power of two */
    bool stays_cold; /* its lines are smaller than a granule, or every access has to be seen */
    uint64_t epoch;  /* changes whenever a line leaves or loses its used bit */
    uint64_t hot[HOT_ENTRIES];
};

void cache_init(struct cache *cache, const struct cache_geometry *geometry);
void cache_destroy(struct cache *cache);

void cache_remove(struct cache *cache, struct cache_line *line);
void cache_cool_all(struct cache *cache);
void cache_drop_hot_entries(struct cache *cache, uint32_t set, uint64_t ways);

/* An access that leaves its granule is never hot. */
static inline bool cache_is_hot(const struct cache *cache, uint64_t address, unsigned size)
{
    return cache->hot[(address >> GRANULE_SHIFT) % HOT_ENTRIES] ==
           (address + size - 1) >> GRANULE_SHIFT;
}

static inline unsigned cache_line_bytes(const struct cache *cache)
{
    return -cache->line_mask;
}

static inline bool cache_holds(const struct cache *cache, const struct cache_line *line)
{
    return cache->sets[line->set].valid >> line->way & 1;
}

static inline struct cache_line **cache_bucket(const struct cache *cache, uint64_t address)
{
    return &cache->buckets[address >> cache->line_shift & cache->bucket_mask];
}

static inline struct cache_line *cache_find(const struct cache *cache, uint64_t address)
{
    struct cache_line *line = *cache_bucket(cache, address);
    while (line && __builtin_expect(line->address != (address & cache->line_mask), 0))
        line = line->next_in_bucket;
    return line;
}

static inline void cache_link(struct cache *cache, struct cache_line *line)
{
    struct cache_line **bucket = cache_bucket(cache, line->address);
    line->next_in_bucket = *bucket;
    *bucket = line;
}

static inline void cache_unlink(struct cache *cache, const struct cache_line *line)
{
    struct cache_line **link = cache_bucket(cache, line->address);
    while (__builtin_expect(*link != line, 0))
        link = &(*link)->next_in_bucket;
    *link = line->next_in_bucket;
}

static inline void cache_touch(struct cache *cache, const struct cache_line *line)
{
    cache->sets[line->set].used |= UINT64_C(1) << line->way;
}

static inline void cache_heat(struct cache *cache, const struct cache_line *line, uint64_t address)
{
    if (cache->stays_cold)
        return;
    cache->hot[(address >> GRANULE_SHIFT) % HOT_ENTRIES] = address >> GRANULE_SHIFT;
    cache->sets[line->set].hot |= UINT64_C(1) << line->way;
}

static inline void cache_cool_ways(struct cache *cache, uint32_t set, uint64_t ways)
{
    cache->epoch += ways != 0;
    if (ways & cache->sets[set].hot)
        cache_drop_hot_entries(cache, set, ways);
}

static inline void cache_cool(struct cache *cache, const struct cache_line *line)
{
    cache_cool_ways(cache, line->set, UINT64_C(1) << line->way);
}

/* The way that `address` would take: an empty one, or else the first that is not recently used, or
 * else any. NULL if none may be replaced. */
static inline struct cache_line *cache_victim(const struct cache *cache, uint64_t address)
{
    uint64_t number = address >> cache->line_shift;
    uint64_t set = number & (cache->set_count - 1);
    if (__builtin_expect(cache->odd_sets, 0))
        set = number % cache->set_count;
    uint64_t allowed = cache->all_ways;
    do {
        uint64_t empty = allowed & ~cache->sets[set].valid;
        uint64_t unused = allowed & ~cache->sets[set].used;
        unsigned way = __builtin_ctzll(empty ? empty : unused ? unused : allowed);
        struct cache_line *line = &cache->lines[set * cache->ways + way];
        if (__builtin_expect(empty != 0, 0)) {
            line->set = set;
            line->way = way;
        }
        if (__builtin_expect(!line->miss && !line->pinned, 1))
            return line;
        allowed &= ~(UINT64_C(1) << way);
    } while (allowed);
    return NULL;
}

/* Gives `address` the way that cache_victim chose. The line's state is left to the owner. */
static inline void cache_install(struct cache *cache, struct cache_line *line, uint64_t address)
{
    struct cache_set *set = &cache->sets[line->set];
    uint64_t self = UINT64_C(1) << line->way;
    uint64_t replaced = set->valid & self;
    /* A fill that leaves no unused way starts a new period. */
    uint64_t aged = -(uint64_t)((set->used | self) == cache->all_ways) & cache->all_ways;
    cache_cool_ways(cache, line->set, replaced | aged);
    if (replaced)
        cache_unlink(cache, line);
    set->used = (set->used & ~aged) | self;
    set->valid |= self;
    line->address = address & cache->line_mask;
    cache_link(cache, line);
}
