#include "mem/shared_cache.h"

#include "mem/coherence.h"

struct shared_cache_result shared_cache_access(struct shared_cache *cache, uint64_t address,
                                               bool write)
{
    struct cache_line *line = cache_find(&cache->tags, address);
    struct shared_cache_result result = {.hit = line != NULL};
    if (line) {
        cache_touch(&cache->tags, line);
    } else {
        line = cache_victim(&cache->tags, address);
        result.evicts_dirty = line->state == MODIFIED;
        result.evicted = line->address;
        cache_install(&cache->tags, line, address);
        line->state = SHARED;
    }
    if (write)
        line->state = MODIFIED;
    cache->reads += !write;
    cache->read_misses += !write && !result.hit;
    cache->write_backs += result.evicts_dirty;
    return result;
}
