/* Values travel between threads, and rest in the speculated values array, as 64-bit words. */
#pragma once

#include "compiler-support/bridge/ir.h"

/* Zero for a type that cannot travel. */
unsigned words_needed(LLVMTypeRef type);

LLVMTypeRef words_type(LLVMValueRef in_same_context);
LLVMValueRef words_constant(LLVMValueRef in_same_context, uint64_t number);
LLVMValueRef words_address(LLVMBuilderRef builder, LLVMValueRef array, unsigned word);
/* A zeroed array on the stack. The builder is in an entry block. */
LLVMValueRef words_allocate(LLVMBuilderRef builder, unsigned count);

/* These freeze the value, since a loop may carry one that is still undefined. */
LLVMValueRef words_first(LLVMBuilderRef builder, LLVMValueRef value);
LLVMValueRef words_compare(LLVMBuilderRef builder, LLVMIntPredicate predicate, LLVMValueRef a,
                           LLVMValueRef b);
void words_store(LLVMBuilderRef builder, LLVMValueRef array, unsigned word, LLVMValueRef value);
LLVMValueRef words_load(LLVMBuilderRef builder, LLVMValueRef array, unsigned word,
                        LLVMTypeRef type);

/* The values from outside a loop that its generated functions read. Each gets its place in the
 * array of inputs when it is first asked for. */
struct inputs {
    const struct loop *loop;
    GPtrArray *values; /* NULL for code in the loop's own function, which needs no array */
    unsigned first_word, end_word;
};

/* A position in a generated function, whose first parameter is the array of inputs. */
struct emitter {
    LLVMBuilderRef builder;
    LLVMValueRef function;
    struct inputs *inputs;
};

LLVMValueRef emit_input(const struct emitter *emitter, LLVMValueRef invariant);
/* Computes `value` again, from inputs and from what `known` maps the loop's values to. */
LLVMValueRef emit_expression(const struct emitter *emitter, LLVMValueRef value, GHashTable *known);
void inputs_store(const struct inputs *inputs, LLVMBuilderRef builder, LLVMValueRef array);
