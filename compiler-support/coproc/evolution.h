/* LLVM's scalar evolution, as expressions that C can walk. No policy lives behind this header. */
#pragma once

#include "compiler-support/bridge/bridge.h"

G_BEGIN_DECLS

/* Both last until the function's analyses are forgotten. Equal expressions are one object. */
struct evolution;
struct expression;

enum term_kind {
    TERM_VALUE, /* a constant, or a value that is not understood */
    TERM_TRUNCATE,
    TERM_ZERO_EXTEND,
    TERM_SIGN_EXTEND,
    TERM_ADDRESS, /* a pointer as an integer */
    TERM_ADD,
    TERM_MULTIPLY,
    TERM_DIVIDE,     /* unsigned */
    TERM_RECURRENCE, /* a start and its steps */
    TERM_UNSIGNED_MAX,
    TERM_SIGNED_MAX,
    TERM_UNSIGNED_MIN,
    TERM_SIGNED_MIN,
};

struct term {
    enum term_kind kind;
    unsigned bits, count;
    const struct expression *const *operands;
    LLVMValueRef value;
    LLVMBasicBlockRef header; /* of a recurrence's loop */
};

struct evolution *evolution_for(struct analysis *analysis, LLVMValueRef function);
const struct expression *evolution_of(struct evolution *evolution, LLVMValueRef value);
struct term evolution_term(struct evolution *evolution, const struct expression *expression);
/* The values that it can ever have. False if they are more than `most`. */
bool evolution_range(struct evolution *evolution, const struct expression *expression,
                     bool is_signed, uint64_t most, int64_t *least, int64_t *greatest);
/* What it is an unsigned remainder by, or NULL. */
const struct expression *evolution_modulus(struct evolution *evolution,
                                           const struct expression *expression);
/* The pointer, less the one that it derives from. */
const struct expression *evolution_offset(struct evolution *evolution, LLVMValueRef pointer,
                                          LLVMValueRef *base);
/* Whether `first` always exceeds `second` by the same amount. */
bool evolution_gap(struct evolution *evolution, const struct expression *first,
                   const struct expression *second, int64_t *gap);
/* Its value in the first trip of every loop but that of `header`, which may be NULL. */
const struct expression *evolution_start(struct evolution *evolution,
                                         const struct expression *expression,
                                         LLVMBasicBlockRef header);

/* A bound on the times that the loop goes round again, or NULL. */
const struct expression *evolution_repeats(struct analysis *analysis, LLVMBasicBlockRef header,
                                           bool *is_exact);

/* The ends of the addresses that `pointer` takes in `block`, computed before `place`. */
struct sweep {
    LLVMValueRef place, first, last;
};

/* Goes out through the counted loops that pass `block` in every trip. False if there is none. */
bool evolution_sweep(struct analysis *analysis, LLVMValueRef pointer, LLVMBasicBlockRef block,
                     struct sweep *sweep);

G_END_DECLS
