/* LLVM's utilities that only the building of coprocessor threads needs. No policy lives here. */
#pragma once

#include "compiler-support/bridge/bridge.h"
#include "isa/extraction.h"

G_BEGIN_DECLS

/* Drops what is known of the use of globals, which a copy that takes one as an argument outdates.
 */
void editing_begin(struct analysis *analysis);
/* `passes` is a valid pipeline for a function, as `opt` takes it. */
void editing_optimise(struct analysis *analysis, LLVMValueRef function, const char *passes);

/* All the function's blocks, as a loop with no latch and as yet no preheader. */
struct loop *editing_body(struct analysis *analysis, LLVMValueRef function);
/* An internal copy. `copies` gains the copy of each block. */
LLVMValueRef editing_copy_function(LLVMValueRef function, GHashTable *copies);
bool editing_inline(LLVMValueRef call);
/* Puts a test for `callee`, and a direct call of it, before an indirect call. Returns that call. */
LLVMValueRef editing_test_callee(LLVMValueRef call, LLVMValueRef callee);
/* Ends the block before `instruction`, with `unreachable`. */
void editing_cut_off(LLVMValueRef instruction);
void editing_remove_dead_blocks(LLVMValueRef function);
/* Makes a conditional branch always take one successor. */
void editing_force_branch(LLVMValueRef branch, unsigned successor);
/* Deletes the value if nothing uses it, and so on with its operands. */
void editing_delete_unused(LLVMValueRef value);

/* `classes` has an array of loads and stores for each set of memory that no other meets. */
void editing_declare_disjoint(GPtrArray *classes);
bool editing_may_be_stored(LLVMValueRef variable);

/* What the types say of a pointer: the offsets from `origin` that its first byte can have. */
struct field {
    LLVMValueRef origin; /* the pointer without any arithmetic */
    struct offsets offsets;
    bool is_bounded; /* else the offsets are those with every index at 0 */
};

struct field editing_field(LLVMModuleRef module, LLVMValueRef pointer);

G_END_DECLS
