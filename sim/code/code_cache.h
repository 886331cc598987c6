/* Translates each block once, for all cores, and lays its bundles out for the instruction caches.
 */
#pragma once

#include "isa/bundle.h"
#include "sim/code/block.h"
#include "sim/code/guest_code.h"

enum { JUMP_CACHE_ENTRIES = 4096 };

struct slot_counts {
    uint64_t bundles, operations;
};

struct code_cache {
    struct {
        uint64_t pc;
        struct block *block;
    } jumps[JUMP_CACHE_ENTRIES]; /* a host-side shortcut for indirect jumps */
    GHashTable *blocks;
    GPtrArray *outdated;     /* flushed while a core was inside them */
    GHashTable *old_bundles; /* from the pc of a flushed block to where its bundles were */
    struct block *single;
    struct guest_code code;
    struct bundler bundler;
    unsigned cores; /* 0 for a functional run, whose blocks need no timing */
    unsigned history_mask;
    GArray *entries; /* the addresses of the function that --roi names, or NULL */
    uint64_t next_bundle;
    struct slot_counts flushed;
};

/* `histories` is the size of the branch predictor's first table. */
void code_cache_init(struct code_cache *cache, const struct address_space *space,
                     struct program *program, const struct core_model *model, unsigned cores,
                     unsigned histories);
void code_cache_destroy(struct code_cache *cache);

struct block *code_cache_block(struct code_cache *cache, uint64_t pc);

/* A block of one instruction, with no timing, that lasts until the next such block. */
struct block *code_cache_single(struct code_cache *cache, uint64_t pc);

/* Forgets all code. The blocks in `running` stay valid, without their links, until the next flush.
 */
void code_cache_flush(struct code_cache *cache, struct block *const *running, unsigned count);

/* What all cores have issued so far. */
struct slot_counts code_cache_slots_issued(const struct code_cache *cache);

/* NULL does not mean that the block is not there. */
static inline struct block *code_cache_recent(const struct code_cache *cache, uint64_t pc)
{
    unsigned index = pc / 2 % JUMP_CACHE_ENTRIES;
    return cache->jumps[index].pc == pc ? cache->jumps[index].block : NULL;
}

static inline bool is_link_register(unsigned reg)
{
    return reg == REG_RA || reg == REG_T0;
}
