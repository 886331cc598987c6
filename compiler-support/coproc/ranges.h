/* Ranges computed at launch: interval arithmetic over scalar evolution, emitted into the thread's
 * `measure`. Intervals of constants fold to constants. */
#pragma once

#include "compiler-support/coproc/evolution.h"
#include "compiler-support/coproc/scalars.h"

enum doubt {
    DOUBT_LIKELY = 1, /* it should hold, but has to be guarded */
    DOUBT_OPEN = 2,   /* it rests on data, so it only says where to start looking */
    DOUBT_CURSOR = 4, /* and that place moves on from launch to launch */
};

/* Both ends are included, and are i64 values of `measure`. */
struct interval {
    LLVMValueRef least, greatest;
    unsigned doubts;
};

struct ranges {
    struct scalars *scalars;
    struct evolution *evolution;
    LLVMBasicBlockRef outermost; /* the header of the loop that is cut into launches, or NULL */
    /* Pointers count from their roots, but from 0 where they are used as integers. */
    bool is_absolute;
    GHashTable *known[2];
};

struct ranges ranges_new(struct scalars *scalars);
void ranges_clear(struct ranges *ranges);

/* For a pointer, its offsets from the root that it derives from. */
struct interval ranges_of(struct ranges *ranges, LLVMValueRef value);
/* A bound on the trips of one launch. */
LLVMValueRef ranges_trips(struct ranges *ranges);

struct interval interval_constant(const struct ranges *ranges, int64_t least, int64_t greatest);
struct interval interval_add(const struct ranges *ranges, struct interval a, struct interval b);
struct interval interval_join(const struct ranges *ranges, struct interval a, struct interval b);
LLVMValueRef ranges_min(const struct ranges *ranges, LLVMValueRef a, LLVMValueRef b);
LLVMValueRef ranges_max(const struct ranges *ranges, LLVMValueRef a, LLVMValueRef b);
/* Empty unless both ends are constants. */
struct offsets interval_offsets(struct interval interval);

typedef struct ranges Ranges;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Ranges, ranges_clear)
