/* The functions that the run-time calls for one loop (see struct spice_shape), and the layout of
 * the words that they share. */
#pragma once

#include "compiler-support/loops/live_ins.h"
#include "compiler-support/runtime/layout.h"
#include "compiler-support/spice/spice.h"

struct chunk {
    const struct outline *outline;
    struct live_ins *live_ins;
    struct spice_sizes sizes;
    struct inputs inputs;
    LLVMValueRef bound;   /* of a counted loop: the trips that its latch allows, or NULL */
    unsigned first_flag;  /* the selections with a witness each have a word from here on */
    bool may_redo;        /* the merge may ask for a sequential run, in the word after those */
    GPtrArray *live_outs; /* for each exit, an array with the word of each of its live-outs */
    GHashTable *deferred; /* from a value that may still be unread, to its live-in */
    GPtrArray *row_reads; /* the calls that read such a value; their last argument is the row */
    LLVMValueRef run, seed, merge, settle;
};

/* Moves the outline's loop into `run`, which leaves the outline's entry block unfinished. If there
 * are several exits, the first output word says which was taken. */
struct chunk *chunk_new(const struct outline *outline, struct live_ins *live_ins,
                        const struct spice_settings *settings);
void chunk_free(struct chunk *chunk);

/* The parts of chunk_new. Each letter of `signature` is a type, the result's first: v for none, b
 * for a truth value, w for a word and p for a pointer. */
struct emitter chunk_begin_function(struct chunk *chunk, const char *suffix, const char *signature);
LLVMValueRef chunk_end_function(const struct chunk *chunk, const struct emitter *emitter);
unsigned chunk_flag_word(const struct chunk *chunk, const struct selection *selection);
unsigned chunk_redo_word(const struct chunk *chunk);
LLVMValueRef chunk_build_run(struct chunk *chunk);

/* Whether a chunk reads the live-in from its row only when it uses it. */
bool forwarding_defers(const struct chunk *chunk, const struct live_in *live_in);
/* Starts a predicted live-in. */
void forwarding_seed(const struct chunk *chunk, const struct emitter *emitter,
                     const struct live_in *live_in, LLVMValueRef state, LLVMValueRef row);
/* Rewrites the loop, and gives those live-ins new phis. */
void forwarding_defer_reads(struct chunk *chunk);
LLVMValueRef forwarding_build_settle(struct chunk *chunk);

/* The stores that are worth a comparison, and a way to skip one; that adds blocks. */
GPtrArray *silent_stores_find(const struct loop *loop);
void silent_stores_skip(LLVMValueRef store);

/* Completes the outline as the main thread's part, and adds the workers'. Returns the loop's
 * struct spice_loop. */
LLVMValueRef threads_build(struct chunk *chunk);
/* Calls the outline from behind a gate in front of the original loop. */
void gate_build(const struct chunk *chunk, LLVMValueRef storage, bool encloses);
