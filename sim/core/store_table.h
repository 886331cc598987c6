/* The stores of all out-of-order cores that have been dispatched and are not yet done, by word.
 *
 * A store's bytes change at its dispatch. This table says when they really would have. A record
 * whose time has passed is dead, and is dropped when its bucket is next used. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { STORE_WORD_BYTES = 8, STORE_BUCKETS = 512 };

struct store_record {
    int64_t done; /* may be unresolved; see window.h */
    uint64_t word;
    struct store_record *next;
    uint32_t site;
    uint8_t thread;
    /* A bit for each byte that it is its thread's last to write, and last to change. */
    uint8_t written, changed;
};

struct store_table {
    struct store_record buckets[STORE_BUCKETS]; /* each holds its newest record */
    struct store_record *spare;
};

void store_table_destroy(struct store_table *table);

/* Frees the first record of the word's bucket for a new store, which writes and changes these
 * bytes. The caller fills in all of it but `next`. */
void store_table_make_way(struct store_table *table, uint64_t word, unsigned thread,
                          uint8_t written, uint8_t changed, int64_t now);

/* The store to `word` whose time was `unresolved` is done in `cycle`. */
void store_table_resolve(struct store_table *table, uint64_t word, int64_t unresolved,
                         int64_t cycle);

void store_table_forget(struct store_table *table, uint64_t word, unsigned thread);

/* Drops the bucket's dead records but the first, and returns that. */
struct store_record *store_table_prune(struct store_table *table, uint64_t word, int64_t now);

static inline struct store_record *store_table_bucket(struct store_table *table, uint64_t word)
{
    return &table->buckets[word % STORE_BUCKETS];
}

/* A bit for each byte of an access, from the start of its first word. */
static inline unsigned store_table_bytes(uint64_t address, unsigned size)
{
    return ((1U << size) - 1) << address % STORE_WORD_BYTES;
}

/* A bit for each byte of `difference` that is not zero. */
static inline unsigned store_table_changed_bytes(uint64_t difference)
{
    const uint64_t low = UINT64_C(0x7f7f7f7f7f7f7f7f);
    uint64_t tops = (((difference & low) + low) | difference) & ~low;
    return tops * UINT64_C(0x0002040810204081) >> 56;
}
