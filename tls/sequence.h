/* The program order of SpMT's threads.
 *
 * A child goes right after its parent, and so before the parent's earlier children. Its `depth`
 * says how many of those it has been put before, so that what descends from a thread is the run of
 * younger ones that are at least as deep. */
#pragma once

#include "mem/version_store.h"

struct place {
    struct place *older, *younger;
    struct version_set *versions; /* whose order the sequence sets */
    unsigned depth;
    /* The join at which it starts. In recursion only the stack pointer tells them apart. */
    uint32_t point;
    uint64_t stack_pointer;
};

struct sequence {
    struct place *oldest, *youngest;
};

void sequence_init(struct sequence *sequence, struct place *first);

/* Returns whether it had to give the other threads new orders to make room. */
bool sequence_insert(struct sequence *sequence, struct place *parent, struct place *child);
void sequence_remove(struct sequence *sequence, struct place *place);

/* The first younger thread that does not descend from `place`, or NULL. */
struct place *sequence_past_descendants(const struct place *place);

/* A thread awaits its successor, and after that each thread that it would come to if those before
 * were gone. These give how many it awaits, and the first that starts at a given join. */
unsigned sequence_awaited_count(const struct place *place);
struct place *sequence_awaited_at(const struct place *place, uint32_t point,
                                  uint64_t stack_pointer);
