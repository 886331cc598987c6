/* One step of a selection: from a state that it may keep, to the state after it. */
#pragma once

#include "compiler-support/loops/selection.h"

struct step {
    struct selection *selection;
    LLVMValueRef *base;      /* the state that it starts from */
    LLVMValueRef *taken;     /* each variable's new value; the first, if it has several */
    LLVMBasicBlockRef start; /* where the base is defined */
    GHashTable *known;       /* results for blocks and values */
    bool failed;             /* it met something that a selection cannot hold */
};

/* When `version` holds a new value and not the base's. */
decision step_takes(struct step *step, LLVMValueRef version);
/* When control goes from the step's start to `block`. */
decision step_reaches(struct step *step, LLVMBasicBlockRef block);

/* Whether two independent values are equal within an iteration, as when each of two paths loads the
 * same field. */
bool step_same_value(const struct step *step, LLVMValueRef a, LLVMValueRef b);

/* The comparison under which an integer minimum or maximum yields its first operand; else 0. */
LLVMIntPredicate step_extremum_predicate(LLVMValueRef value);
/* Whether the user may yield the used value itself. */
bool step_passes_on(LLVMUseRef use);
