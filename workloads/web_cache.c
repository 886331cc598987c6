/* A proxy's cache of documents in a uthash table, under the GreedyDual-Size-Frequency policy: when
 * room runs out, the document with the least worth is evicted.
 *
 * Arguments: kilobytes of cache, requests, seed. */
#include "support.h"

#include <uthash.h>

/* The analyser does not know what the macros keep true of the links.
 * NOLINTBEGIN(clang-analyzer-unix.Malloc,clang-analyzer-core.NullDereference) */

enum { DOCUMENTS = 20000, LARGEST_KILOBYTES = 16 };

struct document {
    char path[24];
    int kilobytes;
    int requests;
    double worth;
    UT_hash_handle hh;
};

struct cache {
    struct document *documents;
    long free_kilobytes;
    double inflation; /* the worth of the last victim, so that idle documents age */
    long hits, evictions;
    uint64_t victims;
};

static struct document *least_worth(struct document *documents)
{
    struct document *victim = NULL, *document, *following;
    HASH_ITER(hh, documents, document, following)
    {
        if (!victim || document->worth < victim->worth)
            victim = document;
    }
    return victim;
}

static void evict(struct cache *cache)
{
    struct document *victim = least_worth(cache->documents);
    if (!victim)
        fail("a document is larger than the cache");
    cache->inflation = victim->worth;
    cache->free_kilobytes += victim->kilobytes;
    cache->evictions++;
    cache->victims = checksum_add(cache->victims, victim->hh.hashv);
    HASH_DEL(cache->documents, victim);
    free(victim);
}

static void request(struct cache *cache, unsigned number)
{
    char path[sizeof cache->documents->path];
    snprintf(path, sizeof path, "/page/%u", number);
    struct document *document;
    HASH_FIND_STR(cache->documents, path, document);
    if (document) {
        cache->hits++;
    } else {
        document = allocate(1, sizeof *document);
        memcpy(document->path, path, strlen(path));
        document->kilobytes = 1 + (number * 2654435761U >> 16) % LARGEST_KILOBYTES;
        while (cache->free_kilobytes < document->kilobytes)
            evict(cache);
        cache->free_kilobytes -= document->kilobytes;
        HASH_ADD_STR(cache->documents, path, document);
    }
    document->worth = cache->inflation + (double)++document->requests / document->kilobytes;
}

int main(int argc, char **argv)
{
    long size = argument(argc, argv, 1, (struct parameter){"kilobytes", 6000, 16, 100000000});
    long requests = argument(argc, argv, 2, (struct parameter){"requests", 5000, 1, 100000000});
    struct random random = seed_argument(argc, argv, 3);

    struct cache cache = {.free_kilobytes = size};
    for (long i = 0; i < requests; i++) {
        /* Low numbers are popular. */
        unsigned range = 1 + random_below(&random, 1 + random_below(&random, DOCUMENTS));
        request(&cache, random_below(&random, range));
    }
    printf("%ld hits, %ld evictions, victims %016" PRIx64 "\n", cache.hits, cache.evictions,
           cache.victims);
    return 0;
}
/* NOLINTEND(clang-analyzer-unix.Malloc,clang-analyzer-core.NullDereference) */
