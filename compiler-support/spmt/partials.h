/* The live-ins that a chunk reduces by itself: arithmetic reductions, selections, and
 * floating-point sums, whose addends it puts aside so as to add them in their order at its end. */
#pragma once

#include "compiler-support/loops/live_ins.h"

struct partials;

/* `trips` is the most in a chunk. Changes nothing. */
struct partials *partials_new(const struct outline *outline, const struct live_ins *live_ins,
                              unsigned trips, unsigned most_addends);
void partials_free(struct partials *partials);

/* What kind of reduction the live-in is, or NULL. */
const char *partials_describe(const struct partials *partials, const struct live_in *live_in);
/* The most addends that one trip puts aside for any sum. */
unsigned partials_addends(const struct partials *partials);

/* Rewrites the loop's body. It must come before any change to the loop's control flow. */
void partials_prepare(struct partials *partials);
/* The value with which a chunk starts the live-in. The builder is at the chunk's start. */
LLVMValueRef partials_start(const struct partials *partials, LLVMBuilderRef builder,
                            const struct live_in *live_in);
/* `totals` has a value for each live-in, in their order. Merges a whole chunk's results into them,
 * at the end of the builder's block. */
void partials_merge(const struct partials *partials, LLVMBuilderRef builder, LLVMValueRef *totals);
/* Gives each of the outline's exits whole results in place of partial ones. */
void partials_finish(const struct partials *partials, LLVMValueRef *totals);

typedef struct partials Partials;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Partials, partials_free)
