#include "sim/profile/analyzer.h"

enum { MOST_CUTS = (1 << PROFILE_WIDTHS) - 1 };

void analyzer_new_invocation(struct analyzer *analyzer, const struct invocation_start *start)
{
    bool second = analyzer->present == &analyzer->invocations[0];
    struct invocation *present = analyzer->present = &analyzer->invocations[second];
    analyzer->previous = &analyzer->invocations[!second];
    present->start = start->time;
    present->trips = 0;
    present->bound = start->bound;
    present->first_tick = analyzer->first_tick = analyzer->segment_tick = start->tick;
    signatures_clear(&present->signatures);

    analyzer->follows = start->follows;
    analyzer->counted = start->counted;
    analyzer->stack_pointer = start->stack_pointer;
    analyzer->tested = analyzer->recurred = 0;
    analyzer->lines = analyzer->line_visits = analyzer->written_lines = analyzer->shared_lines = 0;
    analyzer->reduction_count = analyzer->segments.count = analyzer->segments.shift = 0;
    segments_begin(&analyzer->segments, 0, start->tick);
}

void analyzer_record_values(struct analyzer *analyzer, uint64_t signature, uint64_t time,
                            uint32_t *tick)
{
    struct invocation *present = analyzer->present;
    uint64_t trip = present->trips++;
    /* The first trip's live-ins are given, not carried. */
    if (trip == 0)
        return;
    time -= present->start;
    if (segments_start_at(&analyzer->segments, trip)) {
        analyzer->segment_tick = ++*tick;
        segments_begin(&analyzer->segments, time, *tick);
    }
    if (analyzer->counted)
        return;
    const struct signatures *before = &analyzer->previous->signatures;
    if (analyzer->follows && signatures_cover(before, signature)) {
        analyzer->tested++;
        analyzer->recurred += signatures_find(before, signature) != NULL;
    }
    signatures_add(&present->signatures, (struct signature){signature, time});
}

/* Where the live-ins came again that the last invocation had at this part of its length. */
static unsigned predicted_cut(const struct analyzer *analyzer, unsigned chunk, unsigned threads)
{
    const struct invocation *previous = analyzer->previous;
    const struct signature *row =
        signatures_nearest(&previous->signatures, previous->length * chunk / threads);
    const struct signature *met = analyzer->follows && row
                                      ? signatures_find(&analyzer->present->signatures, row->value)
                                      : NULL;
    return met ? segments_boundary_near(&analyzer->segments, met->time) : 0;
}

/* A loop that ended before its bound is expected to end there again. One that did not has learnt
 * how its work is spread, unless this is its first invocation. */
static unsigned counted_cut(const struct analyzer *analyzer, unsigned chunk, unsigned threads,
                            unsigned even_cut)
{
    const struct invocation *present = analyzer->present, *previous = analyzer->previous;
    uint64_t expected = present->bound ? present->bound : UINT64_MAX;
    if (analyzer->follows && previous->trips != previous->bound)
        expected = MIN(expected, previous->trips);
    if (analyzer->follows && expected == present->trips)
        return even_cut;
    double segment = (double)(expected >> analyzer->segments.shift) * chunk / threads;
    return MIN(segment + 0.5, MOST_SEGMENTS);
}

static void rehearse(const struct analyzer *analyzer, unsigned width, uint64_t weight,
                     struct loop_profile *profile)
{
    const struct segments *segments = &analyzer->segments;
    unsigned threads = 2 << width, even[MOST_CUTS], planned[MOST_CUTS];
    for (unsigned chunk = 1; chunk < threads; chunk++) {
        even[chunk - 1] =
            segments_boundary_near(segments, analyzer->present->length * chunk / threads);
        planned[chunk - 1] = analyzer->counted
                                 ? counted_cut(analyzer, chunk, threads, even[chunk - 1])
                                 : predicted_cut(analyzer, chunk, threads);
    }
    profile->even_span[width] += weight * segments_span(segments, even, threads - 1, false);
    profile->planned_span[width] += weight * segments_span(segments, planned, threads - 1, false);
    profile->dependent_span[width] += weight * segments_span(segments, planned, threads - 1, true);
}

void analyzer_end_invocation(struct analyzer *analyzer, uint64_t time, uint32_t tick,
                             uint64_t weight, struct loop_profile *profile)
{
    struct invocation *present = analyzer->present;
    present->length = analyzer->segments.times[analyzer->segments.count] = time - present->start;
    present->last_tick = tick;
    if (!weight)
        return;
    profile->predicts = !analyzer->counted;
    if (analyzer->follows && profile->predicts) {
        profile->compared += weight;
        profile->predictable += 2 * analyzer->recurred > analyzer->tested ? weight : 0;
    }
    profile->sampled_invocations += weight;
    profile->sampled_instructions += weight * present->length;
    profile->lines += weight * analyzer->lines;
    profile->line_visits += weight * analyzer->line_visits;
    profile->written_lines += weight * analyzer->written_lines;
    profile->shared_lines += weight * analyzer->shared_lines;
    for (unsigned width = 0; width < PROFILE_WIDTHS; width++)
        rehearse(analyzer, width, weight, profile);
}
