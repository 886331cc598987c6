/* What the Spice pass and its guest run-time agree on. */
#pragma once

#include <stdint.h>

enum {
    SPICE_MAX_THREADS = 64,
    SPICE_LINE = 128, /* bytes; data with different writers never shares a line */
    SPICE_LINE_WORDS = SPICE_LINE / 8,
    SPICE_STACK_SHIFT = 23, /* a worker's stack is as large as the main thread's */
};

/* What goes beyond the paper's scheme. */
enum spice_feature {
    SPICE_CYCLE_BALANCE = 1 << 0, /* weigh chunks by cycles, not trips */
    SPICE_SALVAGE = 1 << 1,       /* look for a later row when one seems stale */
    SPICE_BACK_OFF = 1 << 2,      /* run sequentially while speculation loses */
    SPICE_LAZY_MEMO = 1 << 3,     /* re-memoise only when it pays */
    SPICE_FORWARDING = 1 << 4,    /* split by trip number wherever trips are counted */
    SPICE_SILENT_STORES = 1 << 5, /* skip stores to a node that change nothing */
    SPICE_ALL_FEATURES = (1 << 6) - 1,
};

/* The constant numbers of a loop. Its state is an array of words: the predicted live-ins (a row of
 * the speculated values array), other live-ins, the reductions, and then the live-outs. */
struct spice_sizes {
    uint64_t threads;
    uint64_t features;
    uint64_t message_cycles; /* on the target machine */
    uint64_t input_words;
    uint64_t row_words;
    uint64_t first_reduction;
    uint64_t first_output;
    uint64_t state_words;
    uint64_t counted;    /* it is split by trip number, and its rows are forwarded */
    uint64_t has_cursor; /* the first word of a row is taken to differ in every iteration */
};

/* The first inputs of a counted loop. */
enum { SPICE_INPUT_BOUND, SPICE_INPUT_ESTIMATE, SPICE_COUNTED_INPUTS };

/* One chunk's part in the plan. Positions count trips from the start of the invocation. The size
 * is a power of two, as a multiplication is slow. */
struct spice_seat {
    _Alignas(
        64) uint64_t position; /* of its row; in a counted loop, its share of the trips before it */
    uint64_t goal;             /* where its row is to be memoised next */
    uint64_t first_row;        /* the first row that this chunk memoises, */
    uint64_t first_memo;       /* after this many of its own trips */
    uint64_t first_pause;      /* the same, or fewer if it is then to give up on its successor */
};

/* Read by every thread, and written only between invocations. */
struct spice_plan {
    uint64_t threads; /* that the machine can run; 0 before the first invocation */
    uint64_t chunks;  /* one more than the rows that hold a prediction */
    uint64_t workers; /* the cores of those rows */
    uint64_t moving;  /* the goals are new places for the rows, not guards behind them */
    uint64_t horizon; /* a position past which the loop is far longer than planned */
    struct spice_seat seats[SPICE_MAX_THREADS];
};

/* The main thread's own accounts. */
struct spice_ledger {
    uint64_t rest;       /* invocations still to run sequentially */
    uint64_t last_rest;  /* doubles while speculation keeps losing */
    int64_t credit;      /* cycles that speculation has won lately */
    int64_t debt;        /* imbalance since the rows last moved */
    uint64_t patience;   /* doublings of the debt that is worth a new plan */
    uint64_t last_trips; /* that a counted loop expects, unless 0 or its bound is less */
    uint64_t visited;    /* by a loop that encloses others */
    struct spice_work {
        _Alignas(32) uint64_t trips;
        uint64_t cost;
        uint64_t start; /* the chunk's true position, which only the planner works out */
    } work[SPICE_MAX_THREADS];
};

struct spice_loop {
    _Alignas(SPICE_LINE) struct spice_plan plan;
    _Alignas(SPICE_LINE) struct spice_ledger ledger;
    /* The speculated values array, with a row for each chunk and one that nothing starts from. On
     * lines of their own follow the memos: rows for the next invocation, each after a stamp. */
    _Alignas(SPICE_LINE) uint64_t words[];
};

static inline uint64_t spice_whole_lines(uint64_t words)
{
    return (words + SPICE_LINE_WORDS - 1) / SPICE_LINE_WORDS * SPICE_LINE_WORDS;
}

/* Each forwarded row has its own writer. */
static inline uint64_t spice_row_stride(const struct spice_sizes *sizes)
{
    return sizes->counted ? spice_whole_lines(sizes->row_words) : sizes->row_words;
}

static inline uint64_t spice_first_memo_word(const struct spice_sizes *sizes)
{
    return spice_whole_lines((sizes->threads + 1) * spice_row_stride(sizes));
}

static inline uint64_t spice_loop_bytes(const struct spice_sizes *sizes)
{
    uint64_t memo_words = spice_whole_lines(sizes->threads * (sizes->row_words + 1));
    return sizeof(struct spice_loop) + 8 * (spice_first_memo_word(sizes) + memo_words);
}
