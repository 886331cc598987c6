/* Emits the markers of isa/marker.h as inline assembly. */
#pragma once

#include "compiler-support/bridge/bridge.h"
#include "isa/marker.h"

struct source_place {
    char *path; /* absolute; empty without line tables */
    unsigned line, column;
};

/* The caller frees the path. `location` may be NULL. */
struct source_place marker_place_at(LLVMMetadataRef location);

static inline struct source_place marker_place(const struct loop *loop)
{
    return marker_place_at(loop->location);
}

struct marker {
    enum marker_kind kind;
    enum marker_scheme scheme;
    LLVMMetadataRef location;
    struct marker_thread thread; /* of a spawn, join or cancel */
};

/* It touches none of the program's memory, so it hinders the optimiser as little as it can. */
void marker_build(LLVMBuilderRef builder, const struct marker *marker);
/* The record names the registers of the `awaited` values, as far as they have one each. */
void marker_build_join(LLVMBuilderRef builder, const struct marker *marker, GPtrArray *awaited);
/* Ends the builder's block with a gate or a spawn. Sequential code goes `onward`. */
void marker_build_branch(LLVMBuilderRef builder, const struct marker *marker,
                         LLVMBasicBlockRef onward, LLVMBasicBlockRef target);

/* Begins a region at the end of the preheader, and ends it in each exit block. */
void marker_bound_loop(const struct loop *loop, enum marker_scheme scheme);
/* Makes a call one invocation of the SpMT region at `location`. */
void marker_bound_call(LLVMValueRef call, LLVMMetadataRef location);
