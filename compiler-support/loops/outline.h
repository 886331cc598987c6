/* A copy of a loop in a function of its own, which is analysed and rebuilt while the original stays
 * as the sequential path. */
#pragma once

#include "compiler-support/bridge/ir.h"

/* A memory location that the copy keeps in a register, so that it can be reduced. */
struct cell {
    LLVMValueRef store; /* one of the original's */
    LLVMValueRef first; /* its contents as the copy begins */
    LLVMValueRef phi;   /* that carries it around the copy, if any */
    /* A value of the original that the location must equal on entry, as the loop already carries
     * the same sum in a register; or NULL. */
    LLVMValueRef twin;
};

struct outline {
    const struct loop *original;
    /* Takes an array for the results, the `invariants`, and the first contents of the `cells`. */
    LLVMValueRef function;
    struct loop *loop;
    GPtrArray *invariants; /* the original's values */
    GArray *cells;
    GArray *edges; /* the original's exits */
    /* For each of them a call that stands for leaving the copy. Its arguments are the live-outs:
     * one for each phi of the original's exit block, then one for each cell. */
    GPtrArray *exits;
};

/* The values from outside that the loop or its exits' phis use. */
GPtrArray *outline_invariants(const struct loop *loop);

/* Takes a reference to `cells`. */
struct outline *outline_new(const struct loop *original, GArray *cells);
/* Deletes the function too, unless something calls it. */
void outline_free(struct outline *outline);

/* The loop as its own copy, with its exits cut off by the same calls. Each cell's `store` is then a
 * copy in no block. outline_close leads the calls' arguments to the exits and the cells, wherever
 * the calls have been moved, and frees the outline. */
struct outline *outline_open(const struct loop *original, GArray *cells);
void outline_close(struct outline *outline);

/* These make selections easier to see. The loop's meaning and its header's phis stay. */
void verdicts_expose(const struct loop *loop);
void junctions_add(struct outline *outline);
/* The signed comparison with zero that the integer comparison `test` amounts to, or 0. */
LLVMIntPredicate verdict_predicate(LLVMValueRef test);

/* Whether `variable` is a local that lives no longer than one trip. */
bool locals_is_private(const struct loop *loop, LLVMValueRef variable);
/* A thread's own copy of such a variable, or of an address at a constant offset in it. */
LLVMValueRef locals_copy(LLVMBuilderRef builder, LLVMValueRef address, GHashTable *copies);
/* The speculative path uses the loop's other locals without passing the markers that bound their
 * lives, so they have to live as long as the function. */
void locals_extend_lifetimes(const struct loop *loop);

/* The locations that the loop stores to and that nothing else in it may touch. */
GArray *cells_find(const struct loop *loop);
/* Turns the accesses to the cells into registers. `copies` maps the original to the copy, or is
 * NULL where they are one. */
void cells_promote(struct outline *outline, GHashTable *copies, GPtrArray *slots);
/* Whether the address is a global's that no load or store reaches but by its name. */
bool cell_is_only_named(LLVMValueRef address);
/* Whether the location is known to hold `value` as the block begins, or as it ends. */
bool cell_holds(LLVMValueRef address, LLVMValueRef value, LLVMBasicBlockRef block);
bool cell_holds_after(LLVMValueRef address, LLVMValueRef value, LLVMBasicBlockRef block);
LLVMValueRef cell_load(LLVMBuilderRef builder, const struct cell *cell);
/* Leaves the builder at the end of a new block. */
void cell_store(LLVMBuilderRef builder, const struct cell *cell, LLVMValueRef first,
                LLVMValueRef last);
