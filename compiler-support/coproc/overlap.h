/* LLVM's alias analysis and scalar evolution, asked about one trip. No policy lives here. */
#pragma once

#include "compiler-support/bridge/bridge.h"

G_BEGIN_DECLS

/* Whether `later`, in the same block, may read or write a byte that `store` writes. */
bool overlap_is_possible(struct analysis *analysis, LLVMValueRef store, LLVMValueRef later);

G_END_DECLS
