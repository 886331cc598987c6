/* Names for blocks that outlast a compilation: a hash of the function's code, and the block's place
 * in it. Comments, source lines and file names do not count. */
#pragma once

#include "compiler-support/bridge/ir.h"

struct function_key {
    LLVMValueRef function;
    char *name; /* without what the linker adds to tell static functions apart */
    char *hash;
    unsigned first_block, block_count;
};

struct keys {
    GArray *functions; /* those that the program defines */
    GPtrArray *blocks; /* of them all, in order */
};

struct keys *keys_new(LLVMModuleRef module);
void keys_free(struct keys *keys);

/* Whether it may read or write memory by itself, and not in a callee. */
bool keys_is_access(LLVMValueRef instruction);
/* A tail call has no probes: it stays one, as the program may rely on that for its stack. */
bool keys_is_tail_call(LLVMValueRef instruction);
/* A copy or a fill that is too long to be expanded in place. */
bool keys_is_library_copy(LLVMValueRef instruction);
/* Those that are probed, in the order of their numbers: calls, and then library copies. */
GPtrArray *keys_calls(LLVMBasicBlockRef block);

typedef struct keys Keys;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Keys, keys_free)
