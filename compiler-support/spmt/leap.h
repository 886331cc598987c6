/* A linear congruential generator can leap over any number of steps at once. */
#pragma once

#include "compiler-support/loops/live_ins.h"

/* x becomes (x * factor + addend) & mask. */
struct leap {
    uint64_t factor, addend, mask;
};

/* False unless each trip does that to the live-in, with constants. */
bool leap_of_trip(const struct live_in *live_in, struct leap *leap);
LLVMValueRef leap_build(struct leap leap, unsigned trips, LLVMBuilderRef builder,
                        LLVMValueRef from);
