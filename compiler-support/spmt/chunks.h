/* Strip-mines a loop, so that a thread is a chunk of its trips. A chunk reduces values by itself,
 * and adds its partial results to the totals only at its end. */
#pragma once

#include "compiler-support/loops/live_ins.h"

struct chunking {
    unsigned trips; /* in a chunk; with 1, no inner loop is left */
    /* A counted loop that is short takes fewer, down to this, so as to occupy all `cores`. */
    unsigned least_trips, cores;
    bool precomputes, reduces;
    unsigned most_words; /* that a chunk may log for a replay */
};

struct chunks {
    LLVMBasicBlockRef top;   /* the header of the loop over the chunks, with its phis */
    LLVMBasicBlockRef start; /* of a chunk */
    LLVMBasicBlockRef join;  /* on the back edge */
    GHashTable *totals;      /* the phis that hold reduced values */
    GString *description;
};

/* The caller clears them. */
struct chunks chunks_make(struct analysis *analysis, LLVMBasicBlockRef header,
                          const struct chunking *chunking);
void chunks_clear(struct chunks *chunks);
