/* The library functions that create and free heap blocks, and the program's wrappers of them. */
#pragma once

#include "compiler-support/bridge/ir.h"

enum { NO_ARGUMENT = -1 };

/* The numbers are those of arguments. */
struct allocator {
    const char *name;
    int bytes, count; /* their product is the size of the new block */
    int freed;
    int result; /* where it stores the new block's address, if it does not return that */
};

/* What a call calls, or NULL. */
const struct allocator *allocator_called(LLVMValueRef instruction);
/* From each wrapper to its SITE_WRAPS_ flags. */
GHashTable *allocators_find_wrappers(GPtrArray *functions);
