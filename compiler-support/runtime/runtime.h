/* The guest run-time of Spice. It is linked into the program as IR, and its per-invocation paths
 * are inlined into each loop's leader and worker, where the loop's shape is a constant. */
#pragma once

#include "compiler-support/runtime/instructions.h"
#include "compiler-support/runtime/layout.h"

#include <stdbool.h>
#include <stddef.h>

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* A loop as the pass describes it; spice/threads.c builds this structure. */
struct spice_shape {
    struct spice_sizes sizes;
    struct spice_loop *loop;
    /* Iterates from `state`. Returns true at the loop's exit, and false between two iterations once
     * `*left` has counted down to 0 or the first word of the state equals `watched`. */
    bool (*run)(const uint64_t *inputs, uint64_t *state, uint64_t watched, uint64_t *left,
                const uint64_t *row);
    /* Makes a worker's starting state from its row and, in a counted loop, its position. */
    void (*seed)(const uint64_t *inputs, uint64_t *state, uint64_t position, const uint64_t *row);
    /* Folds the reductions of the chunk that comes next into `state`. */
    void (*merge)(const uint64_t *inputs, uint64_t *state, uint64_t *next);
    /* Fills in the words of the state that the chunk never had to read from its row. */
    void (*settle)(uint64_t *state, const uint64_t *row);
    /* Serves this loop until another is invoked, and returns the worker of that one. */
    uint64_t (*worker)(void);
};

enum {
    MAIN_CORE = 0,
    SHARE_BITS = 16, /* of the fixed-point shares of a counted loop */
    STAMP_SHIFT = 8, /* a memo's stamp holds the chunk's trips above the chunk's number */
};

/* A chunk's report holds its trips above these bits. */
enum report {
    REPORT_FINISHED = 0, /* it left the loop; 1 to 63 name the chunk whose row it met */
    REPORT_ESCAPED = SPICE_MAX_THREADS, /* it called longjmp */
    REPORT_OUTCOME = 0x7f,
    REPORT_MEMOISED = 0x80,
    REPORT_SHIFT = 8,
};

struct spice_pool {
    /* The main thread's frame while it leads an invocation, so that others run sequentially. */
    _Alignas(SPICE_LINE) volatile uintptr_t leader;
    uint64_t threads; /* 0 until the workers have been started */
};

extern struct spice_pool spmt_pool;

uint64_t spmt_start_workers(uint64_t threads);
void spmt_recover(uint64_t cores);
void spmt_hand_over(uint64_t chunk, uint64_t successor);
_Noreturn void spmt_follow_longjmp(uint64_t chunk);

void spmt_first_plan(const struct spice_shape *shape);
/* `committed` has a bit for each chunk whose work is in the ledger. */
void spmt_replan(const struct spice_shape *shape, uint64_t committed, bool unbalanced);

SPICE_INLINE uint64_t least(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

SPICE_INLINE uint64_t greatest(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

/* The cores from `first` up to, but without, `end`. */
SPICE_INLINE uint64_t cores_between(uint64_t first, uint64_t end)
{
    __builtin_assume(first < SPICE_MAX_THREADS && end >= 1 && end <= SPICE_MAX_THREADS);
    return (UINT64_MAX >> (64 - end)) & (UINT64_MAX << first);
}

SPICE_INLINE bool has_feature(const struct spice_shape *shape, enum spice_feature feature)
{
    return shape->sizes.features & feature;
}

SPICE_INLINE bool is_counted(const struct spice_shape *shape)
{
    return shape->sizes.counted;
}

SPICE_INLINE bool is_forwarded(const struct spice_shape *shape)
{
    return is_counted(shape) && shape->sizes.row_words;
}

SPICE_INLINE uint64_t *speculated_values(const struct spice_shape *shape, uint64_t row)
{
    return &shape->loop->words[row * spice_row_stride(&shape->sizes)];
}

SPICE_INLINE uint64_t *memo(const struct spice_shape *shape, uint64_t row)
{
    uint64_t first = spice_first_memo_word(&shape->sizes);
    return &shape->loop->words[first + row * (shape->sizes.row_words + 1)];
}

/* The position at which a thread stops looking for `row` and looks for the next. */
SPICE_INLINE uint64_t give_up_position(const struct spice_shape *shape, uint64_t row)
{
    const struct spice_plan *plan = &shape->loop->plan;
    if (!has_feature(shape, SPICE_SALVAGE) || row + 1 >= plan->chunks)
        return UINT64_MAX;
    return (plan->seats[row].position + plan->seats[row + 1].position + 1) / 2;
}

/* How much earlier than the last chunk's end, in cycles, a chunk's work has to be cut short for the
 * commit token never to wait. */
SPICE_INLINE uint64_t handicap(const struct spice_shape *shape, uint64_t chunk)
{
    if (!has_feature(shape, SPICE_CYCLE_BALANCE))
        return 0;
    /* For the token to pass through a worker, which may first have to forward a row. */
    uint64_t hop =
        shape->sizes.message_cycles + 4 + (is_counted(shape) ? 2 * shape->sizes.row_words : 0);
    uint64_t late_start = shape->sizes.message_cycles + 2;
    return (shape->sizes.threads - 1 - chunk) * hop + (chunk ? late_start : 0);
}
