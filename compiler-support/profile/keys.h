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

typedef struct keys Keys;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Keys, keys_free)
