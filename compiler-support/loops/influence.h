/* All that a live-in can change in a loop, through data and through control. */
#pragma once

#include "compiler-support/bridge/ir.h"

struct influence {
    GPtrArray *live_ins;  /* the header's phis among the values, in the header's order */
    GHashTable *values;   /* instructions whose result or direction depends on it */
    GHashTable *steered;  /* blocks that run or not, depending on it */
    GHashTable *rejoined; /* blocks where such paths meet again */
};

/* NULL unless the influence is harmless: whatever value the live-in had, the loop would store,
 * call, fault and exit just the same. */
struct influence *influence_new(const struct loop *loop, LLVMValueRef live_in);
void influence_free(struct influence *influence);

/* Whether `value` is a call of the C library's strcmp. */
bool influence_is_strcmp(LLVMValueRef value);

static inline bool influence_reaches(const struct influence *influence, LLVMValueRef value)
{
    return g_hash_table_contains(influence->values, value);
}
