/* A floating-point sum must keep its order. A chunk stores the addends in an array, and adds them
 * all at its end, when its predecessor's sum has come. */
#pragma once

#include "compiler-support/loops/arithmetic.h"

struct addends {
    struct arithmetic *sum;
    GPtrArray *additions;
    unsigned each_trip; /* at most */
    bool has_products;  /* some addition is fused, so each addend is a pair of factors */
    LLVMValueRef array, count;
};

/* NULL unless the live-in is such a sum, with a bound on its additions in a trip. */
struct addends *addends_new(const struct outline *outline, LLVMValueRef live_in);
void addends_free(struct addends *addends);

/* Replaces the additions by stores. The sum's phis are then without meaning. */
void addends_put_aside(struct addends *addends, unsigned trips);
void addends_start(const struct addends *addends, LLVMBuilderRef builder);
/* Leaves the builder at the end of a new block. */
LLVMValueRef addends_add_to(const struct addends *addends, LLVMBuilderRef builder,
                            LLVMValueRef total);
