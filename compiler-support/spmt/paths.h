/* The paths from a spawn to its join: what the parent runs while its child runs what follows. */
#pragma once

#include "compiler-support/bridge/ir.h"

struct paths {
    LLVMBasicBlockRef entry, last; /* the first dominates the second, which ends at the join */
    GPtrArray *blocks;             /* in reverse post-order */
    GHashTable *places;            /* of each among them, plus 1 */
};

struct paths *paths_new(LLVMBasicBlockRef entry, LLVMBasicBlockRef last);
void paths_free(struct paths *paths);

/* -1 for a block outside. */
static inline int paths_place(const struct paths *paths, LLVMBasicBlockRef block)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(paths->places, block)) - 1;
}

static inline bool paths_define(const struct paths *paths, LLVMValueRef value)
{
    return LLVMIsAInstruction(value) && paths_place(paths, LLVMGetInstructionParent(value)) >= 0;
}

/* The edges that leave the paths before the join, but not those that only end the program. */
GArray *paths_exits(const struct paths *paths);
/* Why no thread can be spawned across them, in words for the user; or NULL. */
const char *paths_obstacle(const struct paths *paths);

typedef struct paths Paths;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Paths, paths_free)
