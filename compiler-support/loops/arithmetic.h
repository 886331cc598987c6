/* Arithmetic reductions: a live-in that the loop only ever combines with other values, by one
 * associative and commutative operation, under any conditions and in any inner loops. */
#pragma once

#include "compiler-support/loops/selection.h"

struct operation;

struct arithmetic {
    const struct operation *operation;
    LLVMValueRef example; /* an instruction that performs it */
    GHashTable *partials; /* the live-in and all that is computed from it */
    GPtrArray *payloads;  /* selected live-ins that hold a partial result */
};

/* NULL if `live_in` is no such reduction. A count may also be copied into a payload of one of the
 * `selections`, as the position of a minimum is. */
struct arithmetic *arithmetic_new(const struct outline *outline, LLVMValueRef live_in,
                                  GPtrArray *selections);
void arithmetic_free(struct arithmetic *arithmetic);

/* A partial result may overflow where the whole does not, and the other way about. */
void arithmetic_drop_assumptions(const struct arithmetic *arithmetic);

const char *arithmetic_name(const struct arithmetic *arithmetic);
LLVMValueRef arithmetic_identity(const struct arithmetic *arithmetic);
LLVMValueRef arithmetic_combine(const struct arithmetic *arithmetic, LLVMBuilderRef builder,
                                LLVMValueRef a, LLVMValueRef b);
/* The partial result that is live at `exit`, or NULL. */
LLVMValueRef arithmetic_live_out(const struct arithmetic *arithmetic, LLVMValueRef exit);
