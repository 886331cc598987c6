/* The program working set: the memory blocks that are live, each in its abstract memory set. */
#pragma once

#include "isa/extraction.h"

enum { MOST_LIVE_BLOCKS = 256 };

struct memory_block {
    uint64_t start, end; /* equal once it has been freed */
    struct abstract_memory_set *set;
    uint64_t birth; /* the time of its creation */
};

struct abstract_memory_set {
    enum set_kind kind;
    unsigned content;
    int32_t creation_point, free_point; /* sites */
    uint64_t blocks, live_blocks, most_live_blocks, largest_block;
    /* The abstract block: it spans all that were made while MOST_LIVE_BLOCKS were live. */
    struct memory_block collapsed;
};

struct working_set {
    GTree *blocks;        /* the live ones, which never overlap */
    GPtrArray *spare;     /* freed blocks are used again, so a stale pointer to one is safe */
    GHashTable *sets;     /* by creation point */
    GPtrArray *collapsed; /* the sets that have an abstract block */
    struct abstract_memory_set foreign; /* its abstract block has all other addresses */
};

void working_set_init(struct working_set *working_set);
void working_set_destroy(struct working_set *working_set);

/* Frees whatever blocks were in the way. */
void working_set_create(struct working_set *working_set, enum set_kind kind, int32_t creation_point,
                        struct memory_block block);
/* Ignores an address at which no block of that kind starts. */
void working_set_free(struct working_set *working_set, enum set_kind kind, int32_t free_point,
                      uint64_t start);
/* A live block; or else the narrowest abstract block that holds the address. */
const struct memory_block *working_set_find(const struct working_set *working_set,
                                            uint64_t address);

static inline bool memory_block_holds(const struct memory_block *block, uint64_t address)
{
    return address >= block->start && address < block->end;
}

static inline bool memory_block_is_abstract(const struct memory_block *block)
{
    return block == &block->set->collapsed;
}
