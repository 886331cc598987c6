/* The analyzer of the Spice paper's value profiler, for one loop. It also rehearses how each
 * sampled invocation would have gone in chunks, given only what the one before could tell. */
#pragma once

#include "sim/profile/segments.h"
#include "sim/profile/shadow.h"
#include "sim/profile/signatures.h"

enum { MOST_REDUCTIONS = 32 };

struct invocation {
    uint64_t start; /* in instructions */
    uint64_t length;
    uint64_t trips;
    uint64_t bound;  /* on the trips of a counted loop; 0 if unknown */
    bool has_exited; /* and has not just been abandoned, as by longjmp */
    uint32_t first_tick, last_tick;
    struct signatures signatures;
    struct segments segments;
};

struct analyzer {
    struct invocation *present, *previous;
    bool follows; /* `previous` came directly before */
    bool counted, predicts;
    uint64_t stack_pointer;
    uint32_t first_tick, segment_tick;
    uint64_t tested, recurred; /* trips */
    uint64_t lines, line_visits, written_lines, shared_lines;
    unsigned reduction_count;
    uint64_t reductions[MOST_REDUCTIONS]; /* addresses that carry no dependence */
    struct row row;                       /* of the last trip */
    struct invocation invocations[2];
};

struct invocation_start {
    uint64_t time;
    uint32_t tick;
    uint64_t stack_pointer;
    bool follows, counted;
    uint64_t bound;
};

static inline void row_append(struct row *row, uint64_t word, bool is_tally)
{
    if (row->count < ROW_WORDS)
        row->words[row->count++] = word;
    else
        row->words[ROW_WORDS - 1] = signature_extend(row->words[ROW_WORDS - 1], word);
    row->always_used |= (unsigned)!is_tally << (row->count - 1);
}

void analyzer_new_invocation(struct analyzer *analyzer, const struct invocation_start *start);
/* At the start of each trip. Advances `*tick` if a segment begins. */
void analyzer_record_values(struct analyzer *analyzer, const struct row *row, uint64_t time,
                            uint32_t *tick);

static inline void analyzer_record_exit(struct analyzer *analyzer)
{
    analyzer->present->has_exited = true;
}

/* Adds the invocation to `profile`, as if it had come `weight` times. */
void analyzer_end_invocation(struct analyzer *analyzer, uint64_t time, uint32_t tick,
                             uint64_t weight, struct loop_profile *profile);
