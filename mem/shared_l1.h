/* A write-back L1 data cache that all cores share, with memory right behind it. It decides when an
 * access completes, never what it reads.
 *
 * An access has two steps, since a core may know its address before its time: it first reserves
 * ways for its lines, and asks for those that are absent when it issues.
 *
 * A speculative thread holds the way of each line that it touches. Its version of a line that it
 * writes takes a further way of the same set. */
#pragma once

#include "mem/bus_arbiter.h"
#include "mem/cache.h"
#include "mem/coherence.h"

#include <glib.h>

enum { SHARED_L1_MAX_LINE_BYTES = 256 };

/* Of a line that is absent. */
struct shared_l1_miss {
    int64_t leaves;   /* when the request for its line goes to memory */
    uint64_t waiters; /* a bit for each core that is to hear of the answer */
    uint64_t stored[SHARED_L1_MAX_LINE_BYTES / 64]; /* bytes written while the line is absent */
};

/* One thread's ways. They stay its own when it leaves its core. */
struct shared_l1_holder {
    uint64_t alias; /* added to a line's address, gives the tag of this thread's version */
    uint64_t *held; /* a bit for each way of the cache */
    struct cache_line **lines;
    unsigned count, capacity;
};

struct shared_l1_counts {
    uint64_t misses; /* lines read from memory */
    uint64_t write_backs;
};

struct shared_l1 {
    struct cache tags; /* hot: a load hits. A line's `ready` is a cycle; CYCLE_NEVER if absent */
    /* For each way; `pins` counts the threads that hold it and the accesses that keep it. */
    uint32_t *pins;
    struct shared_l1_miss *misses;
    struct shared_l1_holder *holders;
    uint64_t refused; /* the last tag that found no way */
    unsigned holder_count;
    unsigned latency;
    unsigned outstanding;   /* misses */
    struct bus_port memory; /* a second read of a line only makes the first leave sooner */
    struct shared_l1_counts counts;
};

enum shared_l1_room {
    ROOM_GRANTED,
    ROOM_BUSY, /* some way of the set will be free once its line has come */
    ROOM_HELD, /* speculative threads hold every way of the set */
};

struct shared_l1_access {
    uint64_t address;
    struct cache_line *first, *last; /* once it is reserved; mostly the same */
    uint8_t size;
    bool writes;
};

void shared_l1_init(struct shared_l1 *l1, const struct cache_geometry *geometry, unsigned latency,
                    unsigned threads, struct bus_port memory);
void shared_l1_destroy(struct shared_l1 *l1);

/* Gives the access its ways. `holder` is NULL outside speculation. A refusal sets *refused to an
 * address in the set that has no room. */
enum shared_l1_room shared_l1_reserve(struct shared_l1 *l1, struct shared_l1_holder *holder,
                                      struct shared_l1_access *access, int64_t now,
                                      uint64_t *refused);

/* Between these two, the lines that an access has reserved are not replaced. */
void shared_l1_keep(struct shared_l1 *l1, const struct shared_l1_access *access);
void shared_l1_let_go(struct shared_l1 *l1, const struct shared_l1_access *access);

/* A reserved access of `core`'s issues in `cycle`, which is not past. Returns when its bytes are
 * there, or CYCLE_NEVER until memory has answered; it may be asked again. A store does not wait. */
int64_t shared_l1_issue(struct shared_l1 *l1, unsigned core, const struct shared_l1_access *access,
                        int64_t cycle);

/* Memory's answer arrives in `cycle`. Returns a bit for each core that waits for it. */
uint64_t shared_l1_fill(struct shared_l1 *l1, uint64_t address, int64_t cycle);

/* Each frees all of a thread's ways. A commit leaves the lines that it wrote dirty. */
void shared_l1_commit(struct shared_l1 *l1, struct shared_l1_holder *holder);
void shared_l1_squash(struct shared_l1 *l1, struct shared_l1_holder *holder);

/* A bit for each thread that holds a way in the set of `address`. */
uint64_t shared_l1_holders_of_set(const struct shared_l1 *l1, uint64_t address);

/* Leaves what the access would, at once, with no request and no count. */
void shared_l1_warm(struct shared_l1 *l1, uint64_t address, unsigned size, bool writes);

/* Whether a store outside speculation lies in one line that is there, which it then dirties. */
static inline bool shared_l1_store_hits(struct shared_l1 *l1, uint64_t address, unsigned size)
{
    struct cache_line *line = cache_find(&l1->tags, address);
    if (!line || line->ready == CYCLE_NEVER ||
        ((address + size - 1) & l1->tags.line_mask) != line->address)
        return false;
    cache_touch(&l1->tags, line);
    line->state = MODIFIED;
    return true;
}
