/* An invocation as at most 64 runs of equally many trips, with the memory dependences between them.
 * Neighbours merge as the invocation grows, so any length takes the same room. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { MOST_SEGMENTS = 64, ROW_WORDS = 16 };

/* The predicted live-ins of a trip. Any beyond the last word are folded into it. */
struct row {
    unsigned count;
    unsigned always_used; /* a bit for each word that is no tally */
    uint64_t words[ROW_WORDS];
};

struct segments {
    unsigned count;
    unsigned shift;                    /* a segment has 1 << shift trips */
    uint64_t times[MOST_SEGMENTS + 1]; /* of each start, and of the end, since the first start */
    uint32_t ticks[MOST_SEGMENTS];
    uint64_t sources[MOST_SEGMENTS]; /* a bit for each earlier segment whose result it read */
    /* Only of a counted loop, with a bit for each word of a row. */
    uint16_t used[MOST_SEGMENTS];   /* in the segment */
    uint16_t stale[MOST_SEGMENTS];  /* that a chunk would be given if it started there */
    struct row rows[MOST_SEGMENTS]; /* at each start */
};

static inline bool segments_start_at(const struct segments *segments, uint64_t trip)
{
    return !(trip & ((UINT64_C(1) << segments->shift) - 1));
}

void segments_begin(struct segments *segments, uint64_t time, uint32_t tick);

/* The last segment reads what was stored at `tick`. Returns how many segments back that was. */
unsigned segments_depend(struct segments *segments, uint32_t tick);
/* The last segment has to wait for all before it. */
void segments_serialise(struct segments *segments);

/* Once times[count] is set: the boundary, from 0 to `count`, that is nearest to `time`. */
unsigned segments_boundary_near(const struct segments *segments, uint64_t time);

enum hazards {
    HAZARDS_NONE,
    HAZARDS_STALE_ROWS, /* a chunk that uses a stale word starts again after its predecessor */
    HAZARDS_ALL,        /* and one that reads memory too early, when the store is made */
};

/* How long the invocation takes if chunks start together at 0 and at each of `cuts`. A cut that is
 * not beyond those before it is missed. */
uint64_t segments_span(const struct segments *segments, const unsigned *cuts, unsigned cut_count,
                       enum hazards hazards);
