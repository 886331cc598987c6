/* The live-ins that a chunk reduces by itself: arithmetic reductions, selections, and
 * the recurrences that it replays at its end. */
#pragma once

#include "compiler-support/loops/live_ins.h"

struct partials;

/* `trips` is the most in a chunk, and `most_words` in a log. Changes nothing. */
struct partials *partials_new(const struct outline *outline, const struct live_ins *live_ins,
                              unsigned trips, unsigned most_words);
void partials_free(struct partials *partials);

/* What kind of reduction the live-in is, or NULL. */
const char *partials_describe(const struct partials *partials, const struct live_in *live_in);

/* In one trip. */
struct replay_cost {
    unsigned most_words, instructions;
};

struct replay_cost partials_replay_cost(const struct partials *partials);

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
