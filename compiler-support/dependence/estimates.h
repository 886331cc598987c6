/* The analyses of LLVM that estimates rest on. No policy lives behind this header. */
#pragma once

#include "compiler-support/bridge/bridge.h"

G_BEGIN_DECLS

/* Functions that may all call one another directly, or a single one. */
struct component {
    GPtrArray *functions;
    bool is_recursive;
};

/* Of struct component, callees first. Every function with a body is in one. */
GArray *estimates_components(LLVMModuleRef module);

/* For each call of the function. */
double estimates_frequency(struct analysis *analysis, LLVMBasicBlockRef block);
double estimates_probability(struct analysis *analysis, LLVMBasicBlockRef from, unsigned successor);

/* Whether the trips are known as the loop begins. */
bool estimates_is_counted(const struct loop *loop);

/* Somewhere in the object that `pointer` points into, or in any if it is NULL. */
struct location {
    LLVMValueRef pointer;
    LLVMValueRef access; /* a load or store in any function, whose type's tag applies; or NULL */
};

const void *estimates_type_tag(LLVMValueRef access);
/* A pointer must be a constant, or a value of `function`. */
bool estimates_may_alias(struct analysis *analysis, LLVMValueRef function, struct location first,
                         struct location second, bool across_trips);

/* In bytes, with any movement in inner loops left out. */
struct offset {
    int64_t gap;    /* by which the first pointer exceeds the second in the same trip */
    int64_t stride; /* by which both advance in a trip */
    bool is_exact;  /* neither moves in an inner loop */
};

/* Whether scalar evolution knows the offset. `header` is NULL for a function's body. */
bool estimates_offset(struct analysis *analysis, LLVMValueRef function, LLVMBasicBlockRef header,
                      LLVMValueRef first, LLVMValueRef second, struct offset *offset);

/* What the attributes of a call allow it. */
struct call_reach {
    bool reads_program, writes_program; /* other than through its arguments */
    bool has_state;                     /* that the program cannot see */
};

struct call_reach estimates_call_reach(LLVMValueRef call);
bool estimates_reaches_argument(LLVMValueRef call, unsigned argument, bool writes);

G_END_DECLS
