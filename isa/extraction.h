/* The terms of thread extraction that the compiler and the simulator share.
 * docs/coprocessor-extraction.md describes them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum set_kind { SET_FOREIGN, SET_GLOBAL, SET_STACK, SET_HEAP, SET_KINDS };
enum content_type { CONTENT_VALUE = 1, CONTENT_ADDRESS = 2 };
enum access_mode { MODE_READ = 1, MODE_WRITE = 2 };

enum base_kind {
    BASE_PRIVATE, /* stands for the variables of the thread's own calls, and has no extent */
    BASE_STRAY,   /* stands for the addresses that no other base leads to, and has no extent */
    BASE_LIVE_IN,
    BASE_GLOBAL,
    BASE_SCALAR_POINTER,
    BASE_KINDS
};

enum { MOST_BASES = 64 };

/* The bytes from `least` up to `end`, which is one past the greatest. */
struct offsets {
    int64_t least, end;
};

static inline bool offsets_are_empty(struct offsets offsets)
{
    return offsets.least >= offsets.end;
}

static inline uint64_t offsets_span(struct offsets offsets)
{
    return offsets_are_empty(offsets) ? 0 : (uint64_t)offsets.end - (uint64_t)offsets.least;
}

static inline void offsets_include(struct offsets *offsets, struct offsets more)
{
    if (offsets_are_empty(*offsets)) {
        *offsets = more;
    } else if (!offsets_are_empty(more)) {
        offsets->least = more.least < offsets->least ? more.least : offsets->least;
        offsets->end = more.end > offsets->end ? more.end : offsets->end;
    }
}
