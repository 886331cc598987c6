/* What a training run says about possible coprocessor threads, tied to the IR that is being
 * compiled. docs/coprocessor-extraction.md describes how it is measured. Lengths are instructions
 * of the training build, which is not unrolled. */
#pragma once

#include "compiler-support/profile/profile.h"
#include "isa/extraction.h"

struct abstract_memory_set {
    enum set_kind kind;
    unsigned content; /* of enum content_type, over the whole run */
    /* The global, the alloca, or the call of the allocator or of its outermost wrapper. NULL for
     * memory that the program did not make, such as the C library's. */
    LLVMValueRef creation_point;
    LLVMValueRef free_point; /* of heap blocks, if one call freed them all; else NULL */
    uint64_t blocks, most_live_blocks, largest_block;
    bool is_collapsed; /* it had too many live blocks to tell apart */
    char *name;        /* for reports */
};

/* A pointer from which a thread derives addresses, by arithmetic, phis, selects and calls. */
struct base {
    enum base_kind kind;
    /* BASE_LIVE_IN: an argument, or a value from outside the loop. For a pointer that a header's
     * phi advances, it is the phi's first value. BASE_GLOBAL: the variable. */
    LLVMValueRef value;
    /* BASE_SCALAR_POINTER: the pointer first found `offset` bytes from `holder`, an earlier base.
     */
    const struct base *holder;
    int64_t offset;
    unsigned index;    /* in the candidate's bases, and in each table's extents */
    uint64_t overlaps; /* a bit for each base whose extent met this one's, if either was written */
    uint64_t overlapped; /* the activations in which one did */
};

struct mapping_table {
    uint64_t activations;
    struct extent extents[MOST_BASES];
};

/* One access, with one base and one set. A copy has one for each of its ends. */
struct abstract_reference {
    LLVMValueRef access; /* a load, store, atomic operation or memory intrinsic, in any function */
    unsigned operand;    /* that has the address */
    const struct base *base;
    const struct abstract_memory_set *set;
    unsigned mode;           /* of enum access_mode */
    struct offsets in_block; /* from the start of the set's block */
    struct offsets from_base;
    uint64_t count;
};

struct hot_path {
    GPtrArray *keys; /* its key blocks, in order */
    double share;    /* of the run */
};

/* A block that ran during a candidate's activations, in its own function or in a callee. */
struct traced_block {
    LLVMBasicBlockRef block;
    uint64_t count, activations; /* its runs, and the activations that reached it */
    uint64_t instructions;       /* if it begins a loop or function: the time in that */
    bool is_hot;                 /* on a hot path */
    bool is_left_out;            /* of the thread: it needs the C library */
};

enum { LONGEST_HISTORY = 8, DEFAULT_HISTORY = 4 };

/* Bit i of a history value is what `branches[i]` last did: the condition of a branch or select, or
 * whether a call is under way. */
struct history {
    unsigned length; /* 0 where none would pay */
    LLVMValueRef branches[LONGEST_HISTORY];
    double cycles;      /* to keep it, over the training run */
    double bytes_saved; /* over the training run */
};

/* A whole loop or a whole call. One activation goes from its entry to any exit. */
struct candidate_thread {
    LLVMValueRef function;
    LLVMBasicBlockRef entry; /* the loop's header, or the function's first block */
    bool is_loop;
    LLVMMetadataRef location; /* of the loop's keyword, or NULL */
    char *obstacle;           /* why it cannot be a thread, or NULL */

    uint64_t activations, instructions;
    double coverage;      /* of the run's time */
    double mean_distance; /* from the end of one activation to the start of the next */
    uint64_t departures;  /* activations that reached a block that is left out, at most */

    GPtrArray *paths;   /* of struct hot_path */
    GHashTable *blocks; /* from a block to its struct traced_block */
    GPtrArray *bases;
    GArray *references;         /* but those in blocks that are left out */
    struct mapping_table table; /* for all activations */
    struct history history;
    /* One for each history value, or NULL without history. A value that training did not see has
     * a copy of `table`, with no activations. */
    struct mapping_table *tables;
};

struct extraction {
    uint64_t instructions;
    GPtrArray *hot_functions; /* LLVM's, by falling time with their callees' */
    GPtrArray *paths;         /* by falling share */
    GPtrArray *sets;
    GHashTable *hot_blocks; /* those on the paths */
    GPtrArray *candidates;  /* the hot loops and functions, by falling coverage */
};

/* In place of instrument_program, whose probes it puts in too. */
bool extraction_instrument(LLVMModuleRef module, struct analysis *analysis, GError **error);

/* Before any edit to the module. `history_length` is at most LONGEST_HISTORY. */
struct extraction *extraction_new(LLVMModuleRef module, struct analysis *analysis,
                                  const struct profile *profile, unsigned history_length,
                                  GError **error);
void extraction_free(struct extraction *extraction);
/* All of it, as text. */
char *extraction_describe(const struct extraction *extraction);

static inline const struct traced_block *
candidate_thread_block(const struct candidate_thread *thread, LLVMBasicBlockRef block)
{
    return g_hash_table_lookup(thread->blocks, block);
}

/* The time that `inner` spent inside activations of `outer`, at any depth. */
static inline uint64_t candidate_thread_time_inside(const struct candidate_thread *inner,
                                                    const struct candidate_thread *outer)
{
    const struct traced_block *entry = candidate_thread_block(outer, inner->entry);
    return entry && inner != outer ? entry->instructions : 0;
}

/* Makes the program keep the history, and returns an i64 with its value at the builder's place.
 * Call it once all threads' blocks have been copied, while the branches are still there. */
LLVMValueRef history_keep(const struct history *history, LLVMBuilderRef builder);

typedef struct extraction Extraction;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Extraction, extraction_free)
