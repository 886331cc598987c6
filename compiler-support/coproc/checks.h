/* How a thread's code gives up. Until the optimiser is done, a check is an intrinsic that it
 * neither moves nor counts as a call; then it becomes a branch over an abort, which is predicated.
 */
#pragma once

#include "compiler-support/bridge/ir.h"
#include "isa/coprocessor.h"

/* Marks that serve only while a thread is built. They are numbered after the causes. */
enum {
    MARK_UNTRAINED = 100, /* begins a block that training did not reach */
    MARK_ROOMY,           /* yields whether each cursor has room for another trip */
};

LLVMValueRef check_build(LLVMBuilderRef builder, LLVMValueRef holds, unsigned cause);
/* The checks or marks of one kind. */
GPtrArray *checks_find(LLVMValueRef function, unsigned cause);
/* Replaces `instruction` and the rest of its block. */
void check_abort_at(LLVMValueRef instruction, enum coproc_cause cause);
bool check_is_abort(LLVMBasicBlockRef block);
/* Turns branches that can only abort into checks, which end no block. */
void checks_replace_branches(LLVMValueRef function);
void checks_lower(LLVMValueRef function);

/* Address 0 of local memory. It is a variable until checks are lowered. */
LLVMValueRef local_memory(LLVMModuleRef module);
/* With a NULL `result` it has side effects. */
LLVMValueRef build_assembly(LLVMBuilderRef builder, const char *text, const char *constraints,
                            LLVMTypeRef result, LLVMValueRef *operands, unsigned count);
LLVMValueRef build_intrinsic(LLVMBuilderRef builder, const char *name, LLVMValueRef *operands,
                             unsigned count);
GPtrArray *function_instructions(LLVMValueRef function);
/* Of a load or store. */
int64_t access_bytes(LLVMValueRef access);
LLVMValueRef add_constant(LLVMModuleRef module, const char *name, LLVMValueRef value);
