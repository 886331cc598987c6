/* Decides how a chunk gets the first value of each live-in. Prediction is the last resort. */
#pragma once

#include "compiler-support/loops/arithmetic.h"
#include "compiler-support/loops/selection.h"

enum live_in_kind {
    LIVE_IN_PREDICTED,
    LIVE_IN_INDUCTION, /* computed from the trip number, so only in a counted loop */
    LIVE_IN_DERIVED,   /* computed from invariants and the two kinds above */
    LIVE_IN_ARITHMETIC,
    LIVE_IN_SELECTED,
};

struct live_in {
    LLVMValueRef phi;
    LLVMValueRef first, next; /* its values from the preheader and from the latch */
    enum live_in_kind kind;
    LLVMValueRef step; /* if it advances by an invariant amount */
    bool is_source;    /* of a derived live-in */
    struct arithmetic *arithmetic;
    unsigned word; /* its place in a chunk's state */
};

struct live_ins {
    /* The predicted come first, led by the one that best tells iterations apart; reductions last.
     */
    struct live_in *all;
    unsigned count;
    GPtrArray *selections;
    bool counted;    /* it is split by trip number */
    bool has_cursor; /* the first is an induction variable, or points at what each trip visits */
};

struct live_ins *live_ins_new(const struct outline *outline);
/* Has the loop split by trip number, if it predicts an induction variable along with others. */
void live_ins_count_trips(struct live_ins *live_ins);
void live_ins_free(struct live_ins *live_ins);

/* NULL if `value` is no live-in. */
struct live_in *live_ins_find(const struct live_ins *live_ins, LLVMValueRef value);
char *live_ins_describe(const struct live_ins *live_ins);

/* The value of an induction variable `trips` iterations after, or before, it was `from`. */
LLVMValueRef live_in_advance(const struct emitter *emitter, const struct live_in *live_in,
                             LLVMValueRef from, LLVMValueRef trips, bool backwards);
