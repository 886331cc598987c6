/* The thread's blocks: copies of the piece's and of its callees', less those that it must not run.
 */
#pragma once

#include "compiler-support/coproc/thread.h"

/* Sets `code`. Leaving its blocks aborts. */
bool paths_copy(struct thread *thread);

/* The qualitative test: what the instruction needs that the coprocessor lacks, or NULL. Calls of
 * the program's own functions pass. */
char *paths_lack(const struct machine *machine, LLVMValueRef instruction);
bool paths_is_square_root(LLVMValueRef instruction);
