/* When each step of a scope is expected to run, in instructions from the scope's start. The scope's
 * blocks and inner loops form a graph without cycles, whose branches are weighed by their odds. */
#pragma once

#include "compiler-support/dependence/facts.h"

/* One of the scope's own blocks, or a whole loop inside it. */
struct node {
    LLVMBasicBlockRef block; /* a loop's header */
    bool is_loop;
    unsigned first, end; /* its moments */
    double frequency;
    double start, length, remaining; /* the last is from its start to the scope's end */
    /* Of the nodes that it dominates directly: its control-independent successor, or else the one
     * on the likely path; and the others. */
    struct node *onward;
    GPtrArray *arms;
};

struct moment {
    LLVMValueRef instruction; /* NULL for a loop */
    const struct node *node;
    double start, length;
    /* A recursive call counts as one of its longer runs, since only those become threads. */
    double stretch;
    bool recurses;
    bool is_costly; /* a prelude could not recompute its value from earlier ones */
    int feeder;     /* the latest moment whose store it usually loads, or -1 */
};

struct timeline {
    const struct scope *scope;
    const struct facts *facts;
    struct analysis *analysis;
    GPtrArray *nodes; /* in reverse post-order */
    GArray *moments;  /* in the same order */
    GHashTable *by_block, *by_instruction;
    double length;
    bool recurses;
};

/* One for each scope of the function, outer ones first. A thread takes `least` instructions. */
GPtrArray *timelines_new(const struct facts *facts, struct analysis *analysis,
                         LLVMValueRef function, double least);

static inline const struct moment *timeline_at(const struct timeline *timeline, unsigned index)
{
    return &g_array_index(timeline->moments, struct moment, index);
}

/* The index of the moment in which it runs, which may be an inner loop's; -1 outside the scope. */
int timeline_find(const struct timeline *timeline, LLVMValueRef instruction);
int timeline_find_step(const struct timeline *timeline, const struct step *step);
/* From the start of one moment to the start of a later one. */
double timeline_distance(const struct timeline *timeline, unsigned from, unsigned to);
/* From the start of a moment to the scope's end. */
double timeline_remaining(const struct timeline *timeline, unsigned from);
