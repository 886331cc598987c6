/* A slice: the few instructions between a spawn and its join that a child can run by itself, as its
 * prelude, to precompute live-ins. It may skip unlikely paths, since the hardware checks it. */
#pragma once

#include "compiler-support/spmt/odds.h"
#include "compiler-support/spmt/paths.h"

struct slice_request {
    const struct paths *paths;
    const struct odds *odds;
    double frequency; /* of the spawn */
    double length;    /* of the paths, in instructions */
    double trips;     /* that they hold of their own loop; 1 without one */
    GPtrArray *values;
    /* Keys only, since edits may have erased some: the stores whose locations the child reads, and
     * the loads that read what something else on the paths has stored. */
    GHashTable *awaited_stores, *stale_loads;
};

struct slice {
    const struct slice_request *request;
    double cost;      /* instructions for each spawn */
    double error;     /* how often a path that it skips changes a result */
    GPtrArray *cells; /* a store to each location whose contents it predicts */

    double rarity; /* of the edges that it skips */
    struct slice_block {
        bool is_live; /* on a path that it keeps */
        int target;   /* the first needed block from here on; -1 while unknown */
    } *blocks;
    GHashTable *needed;
    GHashTable *aliases; /* of phis, which may have one value on the live paths */
    GHashTable *stores;  /* to each fixed address, on the live paths */
    GPtrArray *log;      /* what `needed` has gained, in order */
};

/* Takes as many of the request's values and locations as it can afford. */
struct slice *slice_new(const struct slice_request *request);
void slice_free(struct slice *slice);

/* Adds the cheap tests that say whether the parent will come to the join at all. */
void slice_add_exit_tests(struct slice *slice);

bool slice_computes(const struct slice *slice, LLVMValueRef value);
bool slice_keeps_edge(const struct slice *slice, LLVMBasicBlockRef from, unsigned successor);
/* What `value` comes to on the live paths. */
LLVMValueRef slice_resolve(const struct slice *slice, LLVMValueRef value);

/* Copies the slice behind the builder, and leaves the builder at the end of the copy. Control goes
 * to `quit` where the parent would miss the join. Returns the copy of each value. */
GHashTable *slice_build_prelude(const struct slice *slice, LLVMBuilderRef builder,
                                LLVMBasicBlockRef quit);

typedef struct slice Slice;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Slice, slice_free)
