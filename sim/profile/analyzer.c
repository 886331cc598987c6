#include "sim/profile/analyzer.h"

enum { MOST_CUTS = (1 << PROFILE_WIDTHS) - 1 };

void analyzer_new_invocation(struct analyzer *analyzer, const struct invocation_start *start)
{
    bool second = analyzer->present == &analyzer->invocations[0];
    struct invocation *present = analyzer->present = &analyzer->invocations[second];
    analyzer->previous = &analyzer->invocations[!second];
    present->start = start->time;
    present->trips = 0;
    present->has_exited = false;
    present->bound = start->bound;
    present->first_tick = analyzer->first_tick = analyzer->segment_tick = start->tick;
    signatures_clear(&present->signatures);

    analyzer->follows = start->follows;
    analyzer->counted = start->counted;
    analyzer->stack_pointer = start->stack_pointer;
    analyzer->tested = analyzer->recurred = 0;
    analyzer->lines = analyzer->line_visits = analyzer->written_lines = analyzer->shared_lines = 0;
    analyzer->reduction_count = present->segments.count = present->segments.shift = 0;
    segments_begin(&present->segments, 0, start->tick);
}

/* A bit for each word of `row` that `other` does not have too. */
static unsigned differences(const struct row *row, const struct row *other)
{
    unsigned bits = 0;
    for (unsigned i = 0; i < row->count; i++)
        bits |= (unsigned)(row->words[i] != other->words[i]) << i;
    return bits;
}

/* A counted loop's trip number stands for its induction variables. */
static void compare_signature(struct analyzer *analyzer, const struct row *row, uint64_t trip,
                              uint64_t time)
{
    uint64_t signature = analyzer->counted ? signature_extend(0, trip) : 0;
    for (unsigned i = 0; i < row->count; i++)
        signature = signature_extend(signature, row->words[i]);
    const struct signatures *before = &analyzer->previous->signatures;
    if (analyzer->follows && signatures_cover(before, signature)) {
        analyzer->tested++;
        analyzer->recurred += signatures_find(before, signature) != NULL;
    }
    signatures_add(&analyzer->present->signatures, (struct signature){signature, time});
}

void analyzer_record_values(struct analyzer *analyzer, const struct row *row, uint64_t time,
                            uint32_t *tick)
{
    struct segments *segments = &analyzer->present->segments;
    uint64_t trip = analyzer->present->trips++;
    bool forwards = analyzer->counted && row->count;
    analyzer->predicts |= row->count > 0;
    /* The first trip's live-ins are given, not carried. */
    if (trip == 0)
        return;
    if (forwards) {
        segments->used[segments->count - 1] |= row->always_used | differences(row, &analyzer->row);
        analyzer->row = *row;
    }
    time -= analyzer->present->start;
    if (segments_start_at(segments, trip)) {
        analyzer->segment_tick = ++*tick;
        segments_begin(segments, time, *tick);
        if (forwards)
            segments->rows[segments->count - 1] = *row;
    }
    if (row->count)
        compare_signature(analyzer, row, trip, time);
}

/* A counted loop's chunk starts from what its predecessor ended with in the last invocation. */
static void find_stale_words(const struct analyzer *analyzer)
{
    struct segments *segments = &analyzer->present->segments;
    const struct segments *before = &analyzer->previous->segments;
    for (unsigned i = 1; i < segments->count; i++)
        segments->stale[i] =
            differences(&segments->rows[i], &before->rows[i * before->count / segments->count]);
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
    return met ? segments_boundary_near(&analyzer->present->segments, met->time) : 0;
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
    double segment = (double)(expected >> analyzer->present->segments.shift) * chunk / threads;
    return MIN(segment + 0.5, MOST_SEGMENTS);
}

static void rehearse(const struct analyzer *analyzer, unsigned width, uint64_t weight,
                     struct loop_profile *profile)
{
    const struct segments *segments = &analyzer->present->segments;
    unsigned threads = 2 << width, even[MOST_CUTS], planned[MOST_CUTS];
    for (unsigned chunk = 1; chunk < threads; chunk++) {
        even[chunk - 1] =
            segments_boundary_near(segments, analyzer->present->length * chunk / threads);
        planned[chunk - 1] = analyzer->counted
                                 ? counted_cut(analyzer, chunk, threads, even[chunk - 1])
                                 : predicted_cut(analyzer, chunk, threads);
    }
    /* The run-time learns nothing from an invocation that is abandoned. */
    unsigned cuts = analyzer->present->has_exited ? threads - 1 : 0;
    profile->even_span[width] += weight * segments_span(segments, even, threads - 1, HAZARDS_NONE);
    profile->planned_span[width] +=
        weight * segments_span(segments, planned, cuts, HAZARDS_STALE_ROWS);
    profile->dependent_span[width] += weight * segments_span(segments, planned, cuts, HAZARDS_ALL);
}

void analyzer_end_invocation(struct analyzer *analyzer, uint64_t time, uint32_t tick,
                             uint64_t weight, struct loop_profile *profile)
{
    struct invocation *present = analyzer->present;
    present->length = present->segments.times[present->segments.count] = time - present->start;
    present->last_tick = tick;
    if (!weight)
        return;
    profile->predicts = analyzer->predicts;
    if (analyzer->counted && analyzer->predicts)
        find_stale_words(analyzer);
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
