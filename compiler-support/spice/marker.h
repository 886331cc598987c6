/* Emits the markers of isa/marker.h as inline assembly. */
#pragma once

#include "compiler-support/bridge/bridge.h"

struct source_place {
    char *path; /* absolute; empty without line tables */
    unsigned line, column;
};

/* The caller frees the path. */
struct source_place marker_place(const struct loop *loop);

/* Ends the builder's block with a gate. */
void marker_build_gate(LLVMBuilderRef builder, const struct loop *loop,
                       LLVMBasicBlockRef sequential, LLVMBasicBlockRef speculative);

/* Begins the region at the end of the preheader, and ends it in each exit block. */
void marker_bound_loop(const struct loop *loop);
