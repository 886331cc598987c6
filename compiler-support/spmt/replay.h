/* A recurrence that must keep its order, but that nothing else in the loop reads: a floating-point
 * sum, or a checksum. A chunk only logs the recurrence's inputs, and replays its steps at the end,
 * when the predecessor's result has come. */
#pragma once

#include "compiler-support/loops/outline.h"

struct replay {
    const struct loop *loop;
    GHashTable *chain;   /* the live-in and all that is computed from it */
    GArray *steps;       /* one for each block that changes it */
    unsigned words;      /* that one trip logs, at most */
    unsigned operations; /* that it takes to replay them */
    LLVMValueRef log, count;
};

/* NULL unless the live-in is such a recurrence, with a bound on its steps in a trip. */
struct replay *replay_new(const struct loop *loop, LLVMValueRef live_in);
void replay_free(struct replay *replay);

/* Makes each step log its inputs. The chain's own values are then left without a use. */
void replay_record(struct replay *replay, unsigned trips);
void replay_start(const struct replay *replay, LLVMBuilderRef builder);
/* Leaves the builder at the end of a new block. */
LLVMValueRef replay_run(const struct replay *replay, LLVMBuilderRef builder, LLVMValueRef first);
