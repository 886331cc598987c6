/* Until the last optimisation is over, calls stand for the markers. The optimiser sees a prelude as
 * a real, unlikely path to the join, so whatever it carries across a join it also computes there.
 */
#pragma once

#include "compiler-support/bridge/ir.h"
#include "compiler-support/marker/marker.h"

/* `marker` gives the thread and its place. The spawn ends the builder's block. */
void placeholder_build_spawn(LLVMBuilderRef builder, const struct marker *marker,
                             LLVMBasicBlockRef onward, LLVMBasicBlockRef prelude);
/* The hardware is to predict none of the `awaited` values. */
void placeholder_build_join(LLVMBuilderRef builder, const struct marker *marker,
                            GPtrArray *awaited);
void placeholder_build_cancel(LLVMBuilderRef builder, const struct marker *marker);
/* A cancel that ends a prelude, and the builder's block. */
void placeholder_build_quit(LLVMBuilderRef builder, const struct marker *marker);
/* Keeps the optimiser from merging a prelude's end with the parent's code. */
void placeholder_build_prelude_end(LLVMBuilderRef builder, const struct marker *marker);
/* What a prelude gives for a live-in that it cannot compute. */
LLVMValueRef placeholder_build_unknown(LLVMBuilderRef builder, LLVMTypeRef type);

/* `markers` holds the marker of each point, at that index. */
void placeholders_lower(LLVMModuleRef module, const struct marker *markers);
