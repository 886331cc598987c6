/* The values of speculative memory: each thread's version of each granule that it has touched.
 *
 * A version holds the granule as its thread sees it: committed data, under its predecessors'
 * writes, under its own. Every change to an older view refreshes the younger ones, and a refresh
 * that alters a byte which the thread has read is a violation. So a store of the value already read
 * is none. */
#pragma once

#include "mem/address_space.h"
#include "mem/bytes.h"
#include "mem/cache.h"

#include <glib.h>

enum { VERSION_WORDS = GRANULE_BYTES / 8, RECENT_VERSIONS = 1024, MAX_THREADS = 64 };

/* A site is the low half of an instruction's address. */
enum { SITE_UNKNOWN = 0 };

union granule_data {
    uint8_t bytes[GRANULE_BYTES];
    uint64_t words[VERSION_WORDS];
};

struct version {
    uint64_t granule;
    uint64_t exposed; /* a bit for each byte that was read before the thread wrote it */
    uint64_t written;
    uint64_t settled;  /* exposed or written, and not deferred: reading them changes nothing */
    uint64_t guessed;  /* hold a predicted value, which the owner has to validate */
    uint64_t deferred; /* written with a value that the owner has yet to learn */
    struct version_set *owner;
    struct version *next_in_bucket; /* older threads first */
    struct version *next_owned;
    union granule_data data;
    uint32_t read_sites[VERSION_WORDS];
    union granule_data inherited; /* `data` without the thread's own writes and guesses, if any */
};

/* Versions belong to a thread, not to a core. */
struct version_set {
    uint64_t order; /* from 1; lower is older */
    unsigned id;    /* below MAX_THREADS */
    struct version *versions;
    struct version *recent[RECENT_VERSIONS]; /* a host-side shortcut, by granule */
};

enum violation_cause {
    VIOLATION_STORE,
    VIOLATION_SYSTEM_CALL,
    VIOLATION_SQUASHED_PRODUCER,
};

struct violation {
    enum violation_cause cause;
    uint32_t store_site, load_site;
};

typedef void violation_handler(void *context, struct version_set *reader,
                               const struct violation *violation);

struct version_store {
    uint64_t live; /* versions, and others' claims to see every committed store */
    struct address_space *space;
    struct version **buckets;
    uint64_t bucket_mask;
    struct version *spare;
    struct version absent;           /* stands in the empty entries of `recent` */
    violation_handler *on_violation; /* may not change the store */
    void *context;
};

/* `capacity` is about how many versions can be live at once. */
void version_store_init(struct version_store *store, struct address_space *space, uint64_t capacity,
                        violation_handler *on_violation, void *context);
/* Every set must be empty by now. */
void version_store_destroy(struct version_store *store);

void version_set_init(struct version_store *store, struct version_set *set, unsigned id);

/* Finds or makes the thread's version of the granule at `address`, whose page must be mapped. */
struct version *version_store_open(struct version_store *store, struct version_set *set,
                                   uint64_t address);

/* This and version_read take up to 8 bytes, inside the version's granule. */
void version_store_write(struct version_store *store, struct version *version, uint64_t address,
                         unsigned size, uint64_t value, uint32_t site);

/* The thread will read `value` there, whatever its predecessors store. Its successors will not. */
void version_guess(struct version *version, uint64_t address, unsigned size, uint64_t value);

/* Committed memory has changed. */
void version_store_written(struct version_store *store, uint64_t address, uint64_t size,
                           enum violation_cause cause, uint32_t site);
void version_store_remapped(struct version_store *store, uint64_t address, uint64_t size);

/* Only the oldest set may commit. Both leave the set empty. */
void version_store_commit(struct version_store *store, struct version_set *set);
void version_store_discard(struct version_store *store, struct version_set *set);

static inline struct version **version_set_recent(struct version_set *set, uint64_t granule)
{
    return &set->recent[granule % RECENT_VERSIONS];
}

static inline struct version *version_set_find_recent(struct version_set *set, uint64_t address)
{
    struct version *version = *version_set_recent(set, address >> GRANULE_SHIFT);
    return version->granule == address >> GRANULE_SHIFT ? version : NULL;
}

/* How many sets after a line's own a cache keeps a thread's further way for it. All threads write
 * the same lines of the stack, and their versions would otherwise fill those few sets. */
static inline uint64_t version_set_offset(unsigned thread)
{
    return 19 * (thread + UINT64_C(1));
}

static inline uint64_t version_byte_mask(uint64_t address, unsigned size)
{
    return ((UINT64_C(1) << size) - 1) << address % GRANULE_BYTES;
}

/* Turns a bit for each byte of a word into 0xff for each. */
static inline uint64_t version_spread(uint8_t bits)
{
    uint64_t own_bit = bits * UINT64_C(0x0101010101010101) & UINT64_C(0x8040201008040201);
    return ((own_bit + UINT64_C(0x7f7f7f7f7f7f7f7f)) >> 7 & UINT64_C(0x0101010101010101)) * 0xff;
}

/* Reads without recording it. */
static inline uint64_t version_peek(const struct version *version, uint64_t address, unsigned size)
{
    return bytes_read(version->data.bytes + address % GRANULE_BYTES, size);
}

static inline uint64_t version_unsettled(const struct version *version, uint64_t address,
                                         unsigned size)
{
    return version_byte_mask(address, size) & ~version->settled;
}

static inline uint64_t version_read(struct version *version, uint64_t address, unsigned size,
                                    uint32_t site)
{
    uint64_t fresh = version_unsettled(version, address, size) & ~version->deferred;
    if (fresh) {
        version->exposed |= fresh;
        version->settled |= fresh;
        version->read_sites[address % GRANULE_BYTES / 8] = site;
        version->read_sites[(address + size - 1) % GRANULE_BYTES / 8] = site;
    }
    return version_peek(version, address, size);
}
