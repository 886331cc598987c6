/* Sorts activations by what they touched, and notes for each sort what the branches had last done.
 * From that, the compiler chooses a history and makes a mapping table for each of its values. */
#include "sim/extraction/records.h"

#include <string.h>

void shapes_set_outcome(struct tracer *tracer, struct site_record *branch, bool outcome)
{
    if (G_UNLIKELY(!branch->outcome)) {
        if (!outcome || tracer->branches->len == OUTCOME_WORDS * 64)
            return;
        g_ptr_array_add(tracer->branches, branch);
        branch->outcome = tracer->branches->len;
    }
    unsigned bit = (branch->outcome - 1) % 64;
    uint64_t *word = &tracer->outcomes.words[(branch->outcome - 1) / 64];
    *word = (*word & ~(UINT64_C(1) << bit)) | (uint64_t)outcome << bit;
}

static unsigned words_in_use(const struct tracer *tracer)
{
    return (tracer->branches->len + 63) / 64;
}

void shapes_begin_activation(const struct tracer *tracer, struct traced_scope *scope)
{
    memcpy(&scope->at_entry, &tracer->outcomes, words_in_use(tracer) * sizeof(uint64_t));
}

/* Sizes within a factor of 4, and first offsets within one of 16, count as alike. */
static uint64_t sign(const struct base_record *base)
{
    struct offsets touched = base->extent.touched;
    uint64_t size_class = g_bit_storage(offsets_span(touched) - 1) / 2;
    uint64_t place_class =
        g_bit_storage(touched.least < 0 ? -(uint64_t)touched.least : (uint64_t)touched.least) / 4;
    uint64_t mixed =
        ((base->index * 64 + size_class) * 64 + place_class) * UINT64_C(0x9e3779b97f4a7c15);
    return mixed ^ mixed >> 29;
}

static struct shape *shape_with(struct traced_scope *scope, uint64_t signature)
{
    for (guint i = 0; i < scope->shapes->len; i++) {
        struct shape *shape = &g_array_index(scope->shapes, struct shape, i);
        if (shape->signature == signature || i == MOST_SHAPES - 1)
            return shape;
    }
    struct shape shape = {signature, .extents = g_array_new(false, true, sizeof(struct extent)),
                          .always = scope->at_entry};
    g_array_append_val(scope->shapes, shape);
    return &g_array_index(scope->shapes, struct shape, scope->shapes->len - 1);
}

static bool conflict(const struct base_record *a, const struct base_record *b)
{
    return a->block == b->block &&
           a->value + a->extent.touched.least < b->value + b->extent.touched.end &&
           b->value + b->extent.touched.least < a->value + a->extent.touched.end &&
           !(offsets_are_empty(a->extent.written) && offsets_are_empty(b->extent.written));
}

static void note_overlaps(struct base_record *base, const GPtrArray *present)
{
    uint64_t overlaps = 0;
    for (guint i = 0; i < present->len; i++) {
        const struct base_record *other = present->pdata[i];
        if (other != base && conflict(base, other))
            overlaps |= UINT64_C(1) << other->index;
    }
    base->overlaps |= overlaps;
    base->overlapped += overlaps != 0;
}

void shapes_end_activation(const struct tracer *tracer, struct traced_scope *scope)
{
    uint64_t signature = 0;
    for (guint i = 0; i < scope->present->len; i++) {
        const struct base_record *base = scope->present->pdata[i];
        signature += base->block ? sign(base) : 0;
    }
    struct shape *shape = shape_with(scope, signature);
    shape->activations++;
    for (unsigned i = 0; i < words_in_use(tracer); i++) {
        shape->ever.words[i] |= scope->at_entry.words[i];
        shape->always.words[i] &= scope->at_entry.words[i];
    }
    if (shape->extents->len < scope->bases->len)
        g_array_set_size(shape->extents, scope->bases->len);
    for (guint i = 0; i < scope->present->len; i++) {
        struct base_record *base = scope->present->pdata[i];
        struct extent *extent = &base->extent;
        if (!base->block)
            continue;
        extent->most_bytes = extent->bytes = offsets_span(extent->touched);
        extent->bytes_in = offsets_span(extent->read_first);
        extent->bytes_out = offsets_span(extent->written);
        extent_include(&g_array_index(shape->extents, struct extent, base->index), extent);
        note_overlaps(base, scope->present);
    }
}
