/* Short forms of what the passes often ask of LLVM-C. */
#pragma once

#include "compiler-support/bridge/bridge.h"

#include <stdint.h>

typedef struct loop Loop;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Loop, loop_free)
typedef struct LLVMOpaqueBuilder Builder;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Builder, LLVMDisposeBuilder)

/* Zero for a value that is no instruction. */
LLVMOpcode ir_opcode(LLVMValueRef value);
/* `name` has no type suffix, as in "llvm.smin". */
bool ir_is_intrinsic(LLVMValueRef value, const char *name);
/* A call or invoke of real code: not of an intrinsic or inline assembly. */
bool ir_is_call(LLVMValueRef instruction);
/* An intrinsic that only informs the optimiser. */
bool ir_is_annotation(LLVMValueRef instruction);
LLVMValueRef ir_incoming(LLVMValueRef phi, LLVMBasicBlockRef predecessor);
void ir_add_incoming(LLVMValueRef phi, LLVMValueRef value, LLVMBasicBlockRef predecessor);
void ir_set_incoming(LLVMValueRef phi, LLVMBasicBlockRef predecessor, LLVMValueRef value);
LLVMValueRef ir_first_non_phi(LLVMBasicBlockRef block);
/* The type that a load or store moves. */
LLVMTypeRef ir_access_type(LLVMValueRef access);
unsigned ir_successors(LLVMBasicBlockRef block);
LLVMBasicBlockRef ir_successor(LLVMBasicBlockRef block, unsigned index);
/* From one back edge's branch to another: the loop's place and its pragmas. */
void ir_move_loop_hints(LLVMValueRef from, LLVMValueRef to);
void ir_replace_successor(LLVMValueRef terminator, LLVMBasicBlockRef from, LLVMBasicBlockRef to);

/* Whether the program holds the function's code. */
bool ir_is_defined(LLVMValueRef function);

/* Snapshots, so the caller may edit while it walks. */
GPtrArray *ir_users(LLVMValueRef value);
GPtrArray *ir_phis(LLVMBasicBlockRef block);
GPtrArray *ir_defined_functions(LLVMModuleRef module);
GPtrArray *ir_blocks(LLVMValueRef function);
GPtrArray *ir_instructions(GPtrArray *blocks);

LLVMContextRef ir_context(LLVMValueRef value);
LLVMBasicBlockRef ir_append_block(LLVMValueRef function, const char *name);
LLVMBuilderRef ir_builder_before(LLVMValueRef instruction);
LLVMBuilderRef ir_builder_at_end(LLVMBasicBlockRef block);
/* Erases the terminator. Phis in the successors keep their entries. */
LLVMBuilderRef ir_builder_instead_of_terminator(LLVMBasicBlockRef block);
LLVMValueRef ir_call(LLVMBuilderRef builder, LLVMValueRef function, LLVMValueRef *arguments,
                     unsigned count);
/* A call of one instruction, which touches no memory. `operand` may be NULL. */
LLVMValueRef ir_build_assembly(LLVMBuilderRef builder, LLVMTypeRef result, const char *text,
                               const char *constraints, LLVMValueRef operand, bool pure);
/* Seeing through a chunk's countdown, LLVM would derive further counters from it and put their
 * updates between the tests, which costs a cycle each. It would also unroll a loop that it cannot
 * unroll in the baseline. */
LLVMValueRef ir_build_opaque_decrement(LLVMBuilderRef builder, LLVMValueRef value);
/* Ends the builder's block with a branch, and goes on in a new one. */
void ir_continue_if(LLVMBuilderRef builder, LLVMValueRef condition, LLVMBasicBlockRef otherwise);
/* Room in the function's frame. */
LLVMValueRef ir_add_slot(LLVMValueRef function, LLVMTypeRef type);
void ir_add_attribute(LLVMValueRef function, const char *name);
void ir_add_call_attribute(LLVMValueRef call, const char *name);
bool ir_has_attribute(LLVMValueRef function, const char *name);

bool loop_has_block(const struct loop *loop, LLVMBasicBlockRef block);
bool loop_defines(const struct loop *loop, LLVMValueRef value);
/* Whether `value` has been computed by the end of `block`. */
bool loop_is_available(const struct loop *loop, LLVMValueRef value, LLVMBasicBlockRef block);
/* Whether a load or store through `pointer`, at any constant offset, lies on every path to `block`
 * or on every path around the loop. */
bool loop_dereferences(const struct loop *loop, LLVMValueRef pointer, LLVMBasicBlockRef block);

struct edge {
    LLVMBasicBlockRef from, to;
};

/* The distinct edges from `blocks` to any that is not `inside`. */
GArray *ir_edges_out(GPtrArray *blocks, GHashTable *inside);

static inline GArray *loop_exits(const struct loop *loop)
{
    return ir_edges_out(loop->blocks, loop->block_set);
}
