/* Adds an access to the abstract references and the extents of each activation under way. */
#include "sim/extraction/records.h"

#include <string.h>

static guint hash_reference(const void *pointer)
{
    const struct reference_key *key = pointer;
    return (((uintptr_t)key->access * 31 + (uintptr_t)key->base) * 31 + (uintptr_t)key->set) >> 3;
}

static gboolean are_same_reference(const void *first, const void *second)
{
    return memcmp(first, second, sizeof(struct reference_key)) == 0;
}

GHashTable *references_new(void)
{
    return g_hash_table_new_full(hash_reference, are_same_reference, g_free, NULL);
}

static struct reference_record *reference_at(struct site_record *site, unsigned depth,
                                             const struct base_record *base,
                                             const struct abstract_memory_set *set)
{
    struct reference_record **last = &site->references[depth % WATCHED_LEVELS];
    if (G_LIKELY(*last && (*last)->key.base == base && (*last)->key.set == set))
        return *last;
    struct reference_key key = {site, base, set};
    *last = g_hash_table_lookup(base->scope->references, &key);
    if (!*last) {
        *last = g_new0(struct reference_record, 1);
        (*last)->key = key;
        g_hash_table_add(base->scope->references, *last);
    }
    return *last;
}

/* The instructions since the least recent store to any of the bytes. */
static uint64_t greatest_age(const struct tracer *tracer, uint64_t address, uint64_t size)
{
    uint32_t greatest = 0;
    for (uint64_t end = address + size; address < end;) {
        struct shadow_page *page = shadow_page_at(&tracer->profiler->shadow, address);
        const struct shadow_cell *cell = page->cells ? shadow_cell_at(page, address) : NULL;
        if (!cell || !cell->written.tick)
            return UINT64_MAX;
        greatest = MAX(greatest, (uint32_t)tracer->time - cell->written.time);
        address = ((address >> page->shift) + 1) << page->shift;
    }
    return greatest;
}

static struct offsets offsets_from(uint64_t origin, uint64_t address, uint64_t size)
{
    return (struct offsets){address - origin, address - origin + size};
}

/* A base leads to one block in an activation, even if the program makes it point elsewhere. */
static bool leads_to(const struct base_record *base, const struct memory_block *block)
{
    return base && (base->kind == BASE_PRIVATE || !base->block || base->block == block);
}

static void follow_highest(struct base_record *base, uint64_t trip, int64_t offset)
{
    if (base->trip != trip)
        base->highest_before_trip = base->highest;
    base->trip = trip;
    base->highest = MAX(base->highest, offset);
    base->extent.advance =
        MAX(base->extent.advance, (uint64_t)base->highest - base->highest_before_trip);
    base->extent.lag = MAX(base->extent.lag, (uint64_t)base->highest - offset);
}

static void extend(struct base_record *base, const struct memory_block *block,
                   struct offsets offsets, bool is_read_first, bool is_write)
{
    struct extent *extent = &base->extent;
    if (G_UNLIKELY(!base->block)) {
        base->block = block;
        base->highest = base->highest_before_trip = offsets.least;
        *extent = (struct extent){.activations = 1, .set = block->set};
        if (!memory_block_is_abstract(block))
            extent->block = offsets_from(base->value, block->start, block->end - block->start);
    }
    offsets_include(&extent->touched, offsets);
    if (is_read_first)
        offsets_include(&extent->read_first, offsets);
    if (is_write)
        offsets_include(&extent->written, offsets);
}

static const struct memory_block *block_of(const struct tracer *tracer, struct site_record *site,
                                           uint64_t address)
{
    if (G_LIKELY(site->block && memory_block_holds(site->block, address)))
        return site->block;
    const struct memory_block *block = working_set_find(&tracer->working_set, address);
    site->block = memory_block_is_abstract(block) ? NULL : block;
    return block;
}

static bool loads_pointer(const struct tracer *tracer, const struct site *site, uint64_t address,
                          uint64_t *pointer)
{
    const struct address_space *space = &tracer->profiler->chip->space;
    if (!(site->flags & SITE_MOVES_ADDRESS) || !(site->flags & MODE_READ) ||
        address % sizeof *pointer || !address_space_page_has(space, address, PAGE_READ))
        return false;
    memcpy(pointer, space->base + address, sizeof *pointer);
    return true;
}

void references_access(struct tracer *tracer, struct site_record *site, uint64_t address,
                       uint64_t size)
{
    if (!size || address >= SPACE_SIZE || size > SPACE_SIZE - address)
        return;
    uint32_t flags = site->site.flags;
    const struct memory_block *block = block_of(tracer, site, address);
    block->set->content |= (flags & SITE_MOVES_VALUE ? CONTENT_VALUE : 0) |
                           (flags & SITE_MOVES_ADDRESS ? CONTENT_ADDRESS : 0);
    if (tracer->depth <= tracer->first_watched)
        return;
    if (G_UNLIKELY(!site->references))
        site->references = g_new0(struct reference_record *, WATCHED_LEVELS);
    uint64_t age = flags & MODE_READ ? greatest_age(tracer, address, size) : 0, pointer = 0;
    struct base_record *base = bases_of_origin(tracer, tracer->depth - 1, site->site.origin);
    struct base_record **loaded =
        loads_pointer(tracer, &site->site, address, &pointer) ? &site->base : NULL;
    site->base = NULL;

    for (unsigned depth = tracer->depth; depth-- > tracer->first_watched; base = base->outer) {
        const struct level *level = &tracer->levels[depth];
        if (G_UNLIKELY(!leads_to(base, block)))
            base = bases_by_block(tracer, depth, address, block);
        struct reference_record *reference = reference_at(site, depth, base, block->set);
        reference->count++;
        offsets_include(&reference->in_block, offsets_from(block->start, address, size));
        if (base->kind < BASE_LIVE_IN) {
            loaded = NULL;
            continue;
        }
        struct offsets offsets = offsets_from(base->value, address, size);
        bool is_read_first = age > tracer->time - level->start;
        offsets_include(&reference->from_base, offsets);
        extend(base, block, offsets, is_read_first, flags & MODE_WRITE);
        follow_highest(base, level->trip, offsets.least);
        if (!loaded)
            continue;
        /* A load that has met several places reads an array of pointers, not a scalar one. */
        *loaded = offsets_span(reference->from_base) == size
                      ? bases_of_scalar_pointer(level, base, address, pointer, is_read_first)
                      : NULL;
        loaded = *loaded ? &(*loaded)->outer : NULL;
    }
}
