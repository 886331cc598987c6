/* An invocation as at most 64 runs of equally many trips, with the memory dependences between them.
 * Neighbours merge as the invocation grows, so any length takes the same room. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { MOST_SEGMENTS = 64 };

struct segments {
    unsigned count;
    unsigned shift;                    /* a segment has 1 << shift trips */
    uint64_t times[MOST_SEGMENTS + 1]; /* of each start, and of the end, since the first start */
    uint32_t ticks[MOST_SEGMENTS];
    uint64_t sources[MOST_SEGMENTS]; /* a bit for each earlier segment whose result it read */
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

/* How long the invocation takes if chunks start together at 0 and at each of `cuts`. A cut that is
 * not beyond those before it is missed. With `conflicts`, a chunk that reads too early starts again
 * when the store is made. */
uint64_t segments_span(const struct segments *segments, const unsigned *cuts, unsigned cut_count,
                       bool conflicts);
