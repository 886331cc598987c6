/* Rids a thread's code of what the back end would do through main memory or a library. */
#pragma once

#include "compiler-support/bridge/ir.h"

/* Begins the name of each thread's section. */
#define THREAD_SECTION "spmt_thread_"

/* First of all: keeps the optimiser from making tables and library calls. */
void lowering_restrict(LLVMValueRef code);
/* Before the optimiser: copies and fills become loops. */
void lowering_prepare(LLVMValueRef code);
/* After it, for every thread of the program. */
void lowering_finish(LLVMModuleRef module, LLVMTargetMachineRef machine);
