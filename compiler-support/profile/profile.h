/* A profile, read from its file and tied to the blocks of the program that is being compiled. */
#pragma once

#include "compiler-support/bridge/ir.h"
#include "isa/probe.h"

#include <jansson.h>

/* Time that a loop spent directly inside another, which may be in a caller. */
struct profiled_nesting {
    LLVMBasicBlockRef outer;
    uint64_t instructions;
};

/* A value that went through memory from one part of an invocation to a later one. */
struct profiled_dependence {
    bool is_system_call; /* at both places: it has to wait for all earlier trips */
    LLVMBasicBlockRef store, load;
    const char *store_place, *load_place;
    uint64_t reads, near_reads;
};

struct profiled_call {
    uint64_t place; /* among the calls of its block */
    uint64_t calls, instructions;
};

struct profiled_edge {
    LLVMBasicBlockRef to;
    uint64_t count;
};

struct profiled_lengths {
    uint64_t place; /* of the call */
    struct length_profile lengths;
};

struct profiled_step {
    enum step_kind kind;
    LLVMBasicBlockRef block;
    uint64_t index;
};

struct profiled_flow {
    struct profiled_step producer, consumer;
    struct profiled_step sole_load; /* in any function, if all its values had one address */
    struct flow_profile sums;
    const char *store_place, *load_place;
};

/* What a missing section would have said is zero or empty. */
struct profiled_block {
    uint64_t count;
    GArray *calls, *call_lengths, *edges;
    /* Of the loop that it heads. */
    struct loop_profile loop;
    GArray *nestings, *dependences;
    /* Of the function or loop that it begins. */
    struct scope_profile *scope; /* or NULL */
    GArray *flows;
};

struct profile {
    uint64_t instructions;
    GHashTable *blocks;
    GStringChunk *places;
    const char *path;
    json_t *sections; /* for the readers of others */
};

/* Refuses a file that is damaged, or that was taken from other code than `module` has. */
struct profile *profile_read(const char *path, LLVMModuleRef module, GError **error);
void profile_free(struct profile *profile);
/* `*rows` is NULL for a section that is left out. */
bool profile_find_rows(json_t *all, const char *name, json_t **rows, GError **error);

/* For any block that the program had when the profile was read. */
static inline struct profiled_block *profile_of(const struct profile *profile,
                                                LLVMBasicBlockRef block)
{
    return g_hash_table_lookup(profile->blocks, block);
}

static inline bool profile_is_hot(const struct profile *profile, uint64_t instructions)
{
    return instructions > profile->instructions / PROFILE_HOT_SHARE;
}

/* The paper's bins: "none", "low", "average", "good" or "high". */
const char *profile_predictability(const struct loop_profile *loop);

typedef struct profile Profile;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Profile, profile_free)
