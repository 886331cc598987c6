#include "sim/profile/segments.h"

#include <glib.h>

static uint64_t bits_below(unsigned bit)
{
    return (UINT64_C(1) << bit) - 1;
}

static void merge_neighbours(struct segments *segments)
{
    segments->count /= 2;
    segments->shift++;
    for (unsigned i = 0; i < segments->count; i++) {
        uint64_t both = segments->sources[2 * i] | segments->sources[2 * i + 1], merged = 0;
        for (both &= bits_below(2 * i); both; both &= both - 1)
            merged |= UINT64_C(1) << __builtin_ctzll(both) / 2;
        segments->sources[i] = merged;
        segments->times[i] = segments->times[2 * i];
        segments->ticks[i] = segments->ticks[2 * i];
        segments->used[i] = segments->used[2 * i] | segments->used[2 * i + 1];
        segments->rows[i] = segments->rows[2 * i];
    }
}

void segments_begin(struct segments *segments, uint64_t time, uint32_t tick)
{
    if (segments->count == MOST_SEGMENTS)
        merge_neighbours(segments);
    segments->times[segments->count] = time;
    segments->ticks[segments->count] = tick;
    segments->used[segments->count] = segments->stale[segments->count] = 0;
    segments->sources[segments->count++] = 0;
}

unsigned segments_depend(struct segments *segments, uint32_t tick)
{
    unsigned last = segments->count - 1, source = 0;
    for (unsigned step = MOST_SEGMENTS / 2; step; step /= 2)
        source += source + step < last && segments->ticks[source + step] <= tick ? step : 0;
    segments->sources[last] |= UINT64_C(1) << source;
    return last - source;
}

void segments_serialise(struct segments *segments)
{
    segments->sources[segments->count - 1] = bits_below(segments->count - 1);
}

unsigned segments_boundary_near(const struct segments *segments, uint64_t time)
{
    const uint64_t *times = segments->times;
    unsigned boundary = 0;
    for (unsigned step = MOST_SEGMENTS; step; step /= 2) {
        unsigned next = boundary + step;
        if (next <= segments->count && times[next - 1] + times[next] < 2 * time)
            boundary = next;
    }
    return boundary;
}

/* `done` says when each segment before `first` has made its stores. */
static uint64_t last_restart(const struct segments *segments, unsigned first, unsigned end,
                             const uint64_t *done)
{
    uint64_t restart = 0, seen = ~bits_below(first);
    for (unsigned reader = first; reader < end; reader++) {
        uint64_t read = segments->times[reader] - segments->times[first];
        for (uint64_t bits = segments->sources[reader] & ~seen; bits; bits &= bits - 1) {
            uint64_t stored = done[__builtin_ctzll(bits)];
            if (stored > read)
                restart = MAX(restart, stored);
        }
        seen |= segments->sources[reader];
    }
    return restart;
}

static bool uses_stale_word(const struct segments *segments, unsigned first, unsigned end)
{
    unsigned used = 0;
    for (unsigned i = first; i < end; i++)
        used |= segments->used[i];
    return used & segments->stale[first];
}

uint64_t segments_span(const struct segments *segments, const unsigned *cuts, unsigned cut_count,
                       enum hazards hazards)
{
    uint64_t done[MOST_SEGMENTS] = {0};
    uint64_t span = 0;
    for (unsigned i = 0, first = 0; i <= cut_count && first < segments->count; i++) {
        unsigned end = i < cut_count ? MIN(cuts[i], segments->count) : segments->count;
        if (end <= first)
            continue;
        uint64_t start = hazards == HAZARDS_ALL ? last_restart(segments, first, end, done) : 0;
        if (hazards != HAZARDS_NONE && first > 0 && uses_stale_word(segments, first, end))
            start = MAX(start, done[first - 1]);
        for (unsigned k = first; k < end; k++)
            done[k] = start + segments->times[k + 1] - segments->times[first];
        span = MAX(span, done[end - 1]);
        first = end;
    }
    return span;
}
