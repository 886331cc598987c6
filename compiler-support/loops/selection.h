/* Selections: live-ins that together hold the best candidate so far. That is a minimum or maximum
 * with its payloads, but also a last or first match, and an order on several keys.
 *
 * No shape of IR is matched. Each place where the variables may take new values is a step, whose
 * condition is turned into a Boolean function of: how each key of the candidate compares with the
 * incumbent's, whether there is an incumbent, and the loop's other conditions. The live-ins are a
 * selection if all of them change together, and every step's function is "the candidate is
 * eligible, and the rule prefers it", for one rule that is an order. A chunk's best is then merged
 * by the same rule, which keeps the source's order of ties. */
#pragma once

#include "compiler-support/loops/decision.h"
#include "compiler-support/loops/influence.h"
#include "compiler-support/loops/outline.h"
#include "compiler-support/loops/words.h"

enum key_order { ORDER_UNKNOWN, ORDER_SIGNED, ORDER_UNSIGNED, ORDER_FLOAT, ORDER_STRING };

struct key {
    LLVMValueRef expression; /* the incumbent's side of a comparison */
    enum key_order order;
    bool may_be_nan;
    /* The candidate against the incumbent. Neither means equal, and both unordered. */
    decision less, greater;
};

/* A condition that does not depend on the selection. */
struct atom {
    decision variable;
    LLVMValueRef invariant; /* the condition, if it is the same in every iteration */
};

struct selection {
    const struct loop *loop;
    struct influence *influence; /* its live-ins are the variables */
    GHashTable *versions;        /* a variable's values within an iteration, to its index plus 1 */
    GPtrArray *states;           /* arrays with a version of each variable that belong together */
    GPtrArray *exit_states;      /* one of them for each exit */

    struct decisions *decisions;
    GArray *keys, *atoms;
    GHashTable *conditions; /* an independent condition, to its variable */
    /* A test such as best == NULL, its outcome while there is no incumbent, and that variable. */
    LLVMValueRef vacancy_test;
    bool vacant_outcome;
    decision vacant;
    decision rule;
    bool keys_load;
    LLVMValueRef compare_strings; /* strcmp, if a key is a string */
    /* A NaN can be selected, by filling a vacancy or on an earlier key, and then hides the rest of
     * its chunk. The loop has no effects, so that it can be run again sequentially if that happens.
     */
    bool nan_can_win;

    /* A variable that changes in exactly those steps that select, if a chunk has to say whether it
     * selected at all; otherwise -1. */
    int witness;
};

/* Takes over `influence`. NULL if its live-ins are no selection. */
struct selection *selection_new(const struct outline *outline, struct influence *influence);
void selection_free(struct selection *selection);

static inline unsigned selection_size(const struct selection *selection)
{
    return selection->influence->live_ins->len;
}

/* The index of the variable that `value` is a version of, or -1. */
static inline int selection_variable(const struct selection *selection, LLVMValueRef value)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(selection->versions, value)) - 1;
}

/* The values that the variable may take. */
GPtrArray *selection_new_values(const struct selection *selection, unsigned variable);
/* Whether the rule reads the variable. A worker starts those from the loop's own first values. */
bool selection_reads(const struct selection *selection, unsigned variable);

/* Adds to the loop a flag that is set once it has selected; `flags` maps the witness's versions to
 * the flag's. Returns the flag that goes with `state`. */
LLVMValueRef selection_emit_flag(const struct selection *selection, LLVMValueRef *state,
                                 GHashTable *flags);
/* Branches to `take` if the rule prefers `candidate` to `incumbent`, and else to `keep`. Sets the
 * word at `redo` if a NaN may have hidden the right candidate. */
void selection_emit_choice(const struct selection *selection, const struct emitter *emitter,
                           LLVMValueRef *incumbent, LLVMValueRef *candidate, LLVMBasicBlockRef take,
                           LLVMBasicBlockRef keep, LLVMValueRef redo);
