/* The guest run-time, as the pass sees it. */
#pragma once

#include "compiler-support/bridge/ir.h"

/* Calls the run-time's function `name`. */
/* Makes the run-time part of the program, with stacks for so many threads. */
bool runtime_link(LLVMModuleRef module, unsigned threads, GError **error);
LLVMValueRef runtime_call(LLVMBuilderRef builder, const char *name, LLVMValueRef *arguments,
                          unsigned count);
/* Zeroed memory that shares no cache line. */
LLVMValueRef runtime_add_storage(LLVMModuleRef module, const char *name, uint64_t bytes);
