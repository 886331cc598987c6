/* What passes between the reader of the profile's rows and those who draw conclusions from them. */
#pragma once

#include "compiler-support/coproc/trace/extraction.h"
#include "compiler-support/coproc/trace/sites.h"

/* A branch whose last outcome was the same at the entry of all activations of a shape. */
struct known_outcome {
    LLVMValueRef branch;
    bool outcome;
};

/* The activations that touched about as much through the same bases. */
struct shape {
    struct mapping_table table;
    GArray *outcomes;
};

struct measured_thread {
    struct candidate_thread thread; /* first: extraction->candidates points to both */
    bool is_given_up;
    GArray *shapes;
};

bool rows_read(struct extraction *extraction, const struct sites *sites,
               const struct profile *profile, GError **error);

static inline void mapping_table_include(struct mapping_table *table,
                                         const struct mapping_table *more)
{
    table->activations += more->activations;
    for (unsigned i = 0; i < MOST_BASES; i++)
        extent_include(&table->extents[i], &more->extents[i]);
}

/* Leaves out blocks, and finds the paths, the table and the obstacle. `blocks` are the program's.
 */
void verdict_reach(struct measured_thread *measured, const struct extraction *extraction,
                   const GPtrArray *blocks);
void history_choose(struct measured_thread *measured, const struct profile *profile,
                    unsigned longest);

/* FILE:LINE, without folders. */
char *describe_place(LLVMValueRef instruction);
char *describe_set(const struct abstract_memory_set *set);
