/* LLVM's analyses and editing utilities that LLVM-C lacks. No policy lives behind this header. */
#pragma once

#include <glib.h>
#include <llvm-c/Core.h>
#include <llvm-c/TargetMachine.h>
#include <stdbool.h>

G_BEGIN_DECLS

/* Results are cached for each function: call analysis_forget after editing or before deleting it.
 */
struct analysis;

struct analysis *analysis_new(LLVMModuleRef module, LLVMTargetMachineRef machine);
void analysis_free(struct analysis *analysis);
void analysis_forget(struct analysis *analysis, LLVMValueRef function);

bool analysis_dominates(struct analysis *analysis, LLVMBasicBlockRef first,
                        LLVMBasicBlockRef second);
/* The nearest block before it on every path from the entry, or NULL. */
LLVMBasicBlockRef analysis_dominator(struct analysis *analysis, LLVMBasicBlockRef block);
/* The last instruction that comes no later than either, on every path. */
LLVMValueRef analysis_common_place(struct analysis *analysis, LLVMValueRef first,
                                   LLVMValueRef second);
/* The header of the innermost loop that holds the block, or NULL. */
LLVMBasicBlockRef analysis_loop_of(struct analysis *analysis, LLVMBasicBlockRef block);
/* Goes up the dominators of `block` to the first that lies in no loop without `anchor`. */
LLVMBasicBlockRef analysis_leave_loops(struct analysis *analysis, LLVMBasicBlockRef block,
                                       LLVMBasicBlockRef anchor);
/* Gives an edited loop a preheader, exit blocks of its own and phis for its live-outs again. */
void analysis_restore_loop(struct analysis *analysis, LLVMBasicBlockRef header);

/* A natural loop. `preheader` and `latch` are NULL where LLVM could not simplify it. */
struct loop {
    struct analysis *analysis;
    LLVMValueRef function;
    LLVMBasicBlockRef header, preheader, latch;
    bool simplified;          /* it also has exit blocks of its own */
    LLVMMetadataRef location; /* of the loop's keyword, or NULL */
    GPtrArray *blocks;        /* the header first */
    GHashTable *block_set;
};

/* Outer loops come before those that they hold. */
GPtrArray *analysis_loop_headers(struct analysis *analysis, LLVMValueRef function);
struct loop *loop_new(struct analysis *analysis, LLVMBasicBlockRef header);
void loop_free(struct loop *loop);

/* Whether it holds a cycle that is no loop, as it has several entries. */
bool loop_is_irreducible(const struct loop *loop);
bool loop_dominates(const struct loop *loop, LLVMBasicBlockRef first, LLVMBasicBlockRef second);
/* The nearest block that every path from `block` reaches, or NULL. */
LLVMBasicBlockRef loop_post_dominator(const struct loop *loop, LLVMBasicBlockRef block);

/* Scalar evolution. Values are computed at the end of the preheader; NULL means unknown. */
/* Whether a pointer advances by a fixed step in this loop or in one inside it. */
bool loop_is_affine(const struct loop *loop, LLVMValueRef value);
LLVMValueRef loop_expand_step(const struct loop *loop, LLVMValueRef affine);
/* The iterations, as an i64, after which the latch leaves the loop if no other exit has. */
LLVMValueRef loop_expand_latch_trips(const struct loop *loop);
/* The trips that the loop always makes, if that is a constant of 32 bits; else 0. */
unsigned loop_constant_trips(const struct loop *loop);
bool loop_proves(const struct loop *loop, LLVMIntPredicate predicate, LLVMValueRef left,
                 LLVMValueRef right);
/* Whether `extension`, a sign or zero extension, would yield `wide` if applied to `narrow`. */
bool loop_extends_to(const struct loop *loop, LLVMValueRef extension, LLVMValueRef narrow,
                     LLVMValueRef wide);
/* Tells `parameter` the range that `argument` has whenever the loop is entered. */
void loop_export_range(const struct loop *loop, LLVMValueRef argument, LLVMValueRef parameter);

/* Alias analysis. `access` is a load or store. */
bool loop_may_touch(const struct loop *loop, LLVMValueRef instruction, LLVMValueRef access);
/* Whether any iteration may write what `load` reads in any other. */
bool loop_may_overwrite(const struct loop *loop, LLVMValueRef load);
/* Whether the address of `access` may be read at the end of the preheader. */
bool loop_can_preload(const struct loop *loop, LLVMValueRef access);

bool bridge_is_speculatable(LLVMValueRef instruction);
bool bridge_has_side_effects(LLVMValueRef instruction);
/* Its result depends on its operands alone, and it is no call of a real function. */
bool bridge_is_pure(LLVMValueRef instruction);
/* Whether it may change the program's memory, as no marker but a join does. */
bool bridge_may_store(LLVMValueRef instruction);
bool bridge_may_throw(LLVMValueRef instruction);
bool bridge_returns_twice(LLVMValueRef instruction);
bool bridge_same_operation(LLVMValueRef first, LLVMValueRef second);
/* The address of a load or store that is neither volatile nor atomic; else NULL. */
LLVMValueRef bridge_plain_address(LLVMValueRef instruction);
LLVMValueRef bridge_strip_constant_offsets(LLVMValueRef pointer);
LLVMValueRef bridge_underlying_object(LLVMValueRef pointer);
/* The value that an integer minimum or maximum ignores. */
LLVMValueRef bridge_identity(LLVMValueRef operation);
GPtrArray *bridge_predecessors(LLVMBasicBlockRef block);
/* The blocks that can be reached, each before its successors except along back edges. */
GPtrArray *bridge_reverse_post_order(LLVMValueRef function);
/* Both are in one block. */
bool bridge_comes_before(LLVMValueRef first, LLVMValueRef second);
bool bridge_is_address_taken(LLVMValueRef function);
bool bridge_is_static_alloca(LLVMValueRef instruction);
/* The user; or for a phi, the terminator of the block that the value comes from. */
LLVMValueRef bridge_place_of_use(LLVMUseRef use);
void bridge_set_use(LLVMUseRef use, LLVMValueRef value);

/* Copies blocks to the end of `function`. `map` gives replacements for values and blocks outside
 * them, and gains the copy of each one inside. */
void bridge_copy_blocks(GPtrArray *blocks, LLVMValueRef function, GHashTable *map);
/* Moves `instruction` and all after it to a new block, to which the old one branches. */
LLVMBasicBlockRef bridge_split_block(LLVMValueRef instruction);
/* Leads all edges from `from` to `to` through a new block. */
LLVMBasicBlockRef bridge_split_edge(LLVMBasicBlockRef from, LLVMBasicBlockRef to);
void bridge_move_before(LLVMValueRef instruction, LLVMValueRef place);
/* `second` is another definition of the same variable, at the start of a later block. Gives each
 * use of `first`, but those in `second` itself, the definition that reaches it. */
void bridge_add_definition(LLVMValueRef first, LLVMValueRef second);
void bridge_replace_incoming_block(LLVMBasicBlockRef block, LLVMBasicBlockRef old_predecessor,
                                   LLVMBasicBlockRef new_predecessor);
void bridge_promote_allocas(LLVMValueRef function, GPtrArray *allocas);
void bridge_drop_poison_flags(LLVMValueRef instruction);
/* Drops all that the instruction promises of its operands and its result. */
void bridge_drop_annotations(LLVMValueRef instruction);
/* Its first successor is taken once in so many times. */
void bridge_mark_unlikely(LLVMValueRef branch, unsigned times);
/* The call returns, and touches no memory of the program's; if `pure`, it has no effect at all. */
void bridge_mark_harmless(LLVMValueRef call, bool pure);

/* A new internal function with the code-generation attributes and source name of `model`. */
LLVMValueRef bridge_add_sibling(LLVMValueRef model, const char *name, LLVMTypeRef type);
/* Makes the source lines of code that was copied or moved into `function` belong to it, and gives
 * `fallback` to instructions that have none. */
void bridge_adopt_locations(LLVMValueRef function, LLVMMetadataRef fallback);
/* `wanted`, or else the least location that a call in `function` must have. */
LLVMMetadataRef bridge_call_location(LLVMValueRef function, LLVMMetadataRef wanted);
/* Lets a module be linked into one that was compiled with other options. */
void bridge_drop_module_flags(LLVMModuleRef module);

/* Whether the file is bitcode, or an archive of nothing else. */
bool bridge_is_bitcode_file(const char *path);

G_END_DECLS
