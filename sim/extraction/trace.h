/* The compact trace: the key blocks that ran, in windows that are spread evenly over the run. When
 * it is full, every other window is dropped and the gaps between new ones double. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    TRACE_WINDOW = 256, /* steps; the last is a TRACE_GAP */
    TRACE_WINDOWS = 1024,
    TRACE_KEY_BYTES = 3,
    TRACE_GAP = (1 << 8 * TRACE_KEY_BYTES) - 1,
};

struct trace_step {
    uint32_t key;
    uint32_t instructions : 31; /* up to the next key */
    uint32_t starts_path : 1;   /* it heads a loop, or is a gap */
};

struct trace {
    struct trace_step *steps;
    uint32_t length;
    uint64_t stride;  /* one window in so many is kept */
    uint64_t skipped; /* keys still to pass before the next window */
    uint64_t time;    /* of the last step */
};

void trace_init(struct trace *trace);
void trace_destroy(struct trace *trace);
void trace_record(struct trace *trace, uint32_t key, bool heads_loop, uint64_t time);

static inline void trace_add(struct trace *trace, uint32_t key, bool heads_loop, uint64_t time)
{
    if (trace->skipped)
        trace->skipped--;
    else
        trace_record(trace, key, heads_loop, time);
}

enum {
    LONGEST_PATH = 32,     /* keys */
    HOT_PATH_SHARE = 1000, /* a hot path takes at least one part in so many of the trace's time */
};

struct hot_path {
    const struct trace_step *steps; /* one of its occurrences */
    unsigned length;
    uint64_t occurrences;
    double share;
};

/* By falling share. No two occurrences overlap, so the shares add up to at most 1. */
GArray *trace_hot_paths(const struct trace *trace);
