/* Gives each access a window, and finds the windows that may be the same memory. */
#include "compiler-support/coproc/checks.h"
#include "compiler-support/coproc/editing.h"
#include "compiler-support/coproc/mapping.h"

enum {
    SMALL_BYTES = 1024,   /* cost little more to copy than to measure at each launch */
    TABLES_IN_MEMORY = 8, /* a larger array is not copied whole for want of a range */
    SCALAR_GAP = 64,      /* bytes between accesses that still share a window */
    ROW_GAP = 256,
    MOST_ROWS = 4, /* windows that are measured for one root */
};

/* What one access needs of one root. */
struct need {
    struct interval bytes;
    bool is_guarded;
};

static struct need constant_need(const struct mapping *mapping, struct offsets offsets,
                                 bool is_guarded)
{
    return (struct need){interval_constant(mapping->ranges, offsets.least, offsets.end - 1),
                         is_guarded};
}

/* The bytes that the types allow the access, or else those of the whole variable. */
static struct offsets declared_bytes(const struct mapping *mapping, const struct access *access,
                                     const struct root *root)
{
    struct field field = editing_field(thread_module(mapping->thread), access_pointer(access));
    if (field.origin != root->value || !scalars_know(mapping->ranges->scalars, root->value) ||
        !field.is_bounded || !LLVMIsAConstantInt(access->length))
        return (struct offsets){0, (int64_t)root->object_bytes};
    return (struct offsets){field.offsets.least,
                            field.offsets.end - 1 + LLVMConstIntGetSExtValue(access->length)};
}

static struct interval computed_bytes(const struct mapping *mapping, const struct access *access)
{
    struct ranges *ranges = mapping->ranges;
    LLVMValueRef base = NULL;
    const struct expression *offset =
        evolution_offset(ranges->evolution, access_pointer(access), &base);
    int64_t least = 0, greatest = 0;
    struct interval first =
        base == access->roots[0]->value && scalars_know(ranges->scalars, base) &&
                evolution_range(ranges->evolution, offset, true, SMALL_BYTES / 2, &least, &greatest)
            ? interval_constant(ranges, least, greatest)
            : ranges_of(ranges, access_pointer(access));
    struct interval length =
        interval_add(ranges, ranges_of(ranges, access->length), interval_constant(ranges, -1, -1));
    length.least = interval_constant(ranges, 0, 0).least;
    length.greatest = ranges_max(ranges, length.greatest, length.least);
    struct interval bytes = interval_add(ranges, first, length);
    bytes.doubts |= access->needs_guard ? DOUBT_LIKELY : 0;
    if (access->count == 1)
        return bytes;
    /* The pointer itself has to tell the windows apart. */
    bytes.doubts |= DOUBT_LIKELY;
    return interval_join(ranges, bytes, interval_constant(ranges, 0, 0));
}

static struct need need_of(const struct mapping *mapping, const struct access *access,
                           const struct root *root)
{
    struct interval bytes = computed_bytes(mapping, access);
    struct offsets declared = declared_bytes(mapping, access, root),
                   whole = {0, (int64_t)root->object_bytes};
    uint64_t constant = offsets_span(interval_offsets(bytes)), allowed = offsets_span(declared);
    const struct extent *extent = root_extent(mapping, root);
    uint64_t table = (uint64_t)mapping->thread->machine->local_memory / TABLES_IN_MEMORY;
    if (allowed && allowed <= table &&
        (bytes.doubts & DOUBT_OPEN || (constant > allowed && constant > SMALL_BYTES / 2)))
        return constant_need(mapping, declared, true);
    if (!constant && root->object_bytes && root->object_bytes <= SMALL_BYTES)
        return constant_need(mapping, whole, bytes.doubts);
    if (extent && constant > 4 * offsets_span(extent->touched) + 4 * (uint64_t)SMALL_BYTES) {
        bytes = interval_constant(mapping->ranges, 0, 0);
        bytes.doubts = DOUBT_OPEN;
    }
    return (struct need){bytes, bytes.doubts};
}

static bool are_near(struct offsets a, struct offsets b, int64_t gap)
{
    return !offsets_are_empty(a) && !offsets_are_empty(b) && a.least < b.end + gap &&
           b.least < a.end + gap;
}

static bool is_measured(const struct window *window)
{
    return !window->is_guess && offsets_are_empty(interval_offsets(window->bytes));
}

/* Scalars stay apart from arrays, so that stores to an array are known not to change them. */
static bool can_share(const struct mapping *mapping, const struct window *a, const struct window *b)
{
    const struct extent *extent = root_extent(mapping, a->root);
    int64_t gap = 0;
    if (a->root != b->root || a->is_guess != b->is_guess || is_measured(a) != is_measured(b))
        return false;
    if (!is_measured(a))
        return a->is_guess || are_near(interval_offsets(a->bytes), interval_offsets(b->bytes),
                                       a->is_scalar && b->is_scalar ? SCALAR_GAP : 0);
    return (extent && extent->most_bytes <= SMALL_BYTES) ||
           (evolution_gap(mapping->ranges->evolution, a->start, b->start, &gap) &&
            ABS(gap) <= ROW_GAP);
}

static void absorb(const struct mapping *mapping, struct window *into, const struct window *from)
{
    into->bytes = interval_join(mapping->ranges, into->bytes, from->bytes);
    into->access |= from->access;
    into->is_scalar &= from->is_scalar;
    into->is_guarded |= from->is_guarded;
    into->holds_pin |= from->holds_pin;
}

static void merge(struct mapping *mapping, struct window *into, struct window *from)
{
    absorb(mapping, into, from);
    for (guint i = 0; i < mapping->accesses->len; i++)
        for (unsigned k = 0; k < mapping_access(mapping, i)->count; k++)
            if (mapping_access(mapping, i)->windows[k] == from)
                mapping_access(mapping, i)->windows[k] = into;
    g_ptr_array_remove(mapping->windows, from);
}

static bool is_pin(const struct mapping *mapping, const struct access *access)
{
    GArray *pins = mapping->ranges->scalars->pins;
    for (guint i = 0; i < pins->len; i++)
        if (g_array_index(pins, struct pin, i).load == access->instruction)
            return true;
    return false;
}

static struct window *add_window(struct mapping *mapping, const struct access *access,
                                 struct root *root, struct need need)
{
    struct ranges *ranges = mapping->ranges;
    LLVMValueRef base = NULL;
    struct window wanted = {
        .root = root,
        .bytes = need.bytes,
        .start = evolution_start(ranges->evolution,
                                 evolution_offset(ranges->evolution, access_pointer(access), &base),
                                 ranges->outermost),
        .access = access->is_write ? COPROC_WRITABLE : COPROC_COPY_IN,
        .is_guess = need.bytes.doubts & DOUBT_OPEN,
        .is_scalar =
            offsets_span(interval_offsets(need.bytes)) <= sizeof(uint64_t) && !need.is_guarded,
        .is_guarded = need.is_guarded,
        .holds_pin = is_pin(mapping, access),
    };
    for (guint i = 0; i < mapping->windows->len; i++) {
        if (can_share(mapping, mapping->windows->pdata[i], &wanted)) {
            absorb(mapping, mapping->windows->pdata[i], &wanted);
            return mapping->windows->pdata[i];
        }
    }
    g_ptr_array_add(mapping->windows, g_memdup2(&wanted, sizeof wanted));
    return mapping->windows->pdata[mapping->windows->len - 1];
}

/* An untrained path stays if it writes only what trained ones write, and needs few more bytes. */
static bool is_cheap(const struct mapping *mapping, const struct access *access,
                     const struct root *root, struct need need)
{
    uint64_t constant = offsets_span(interval_offsets(need.bytes));
    if (access->is_write && !root->is_written)
        return false;
    if (!(need.bytes.doubts & DOUBT_OPEN))
        return constant ? constant <= SMALL_BYTES || root->is_trained : root->is_trained;
    return root_extent(mapping, root);
}

static void map_access(struct mapping *mapping, struct access *access)
{
    struct need needs[MOST_ROOTS];
    for (unsigned i = 0; i < access->count; i++) {
        needs[i] = need_of(mapping, access, access->roots[i]);
        if (access->is_untrained && !is_cheap(mapping, access, access->roots[i], needs[i])) {
            access->count = 0;
            access->needs_guard = true;
        }
    }
    for (unsigned i = 0; i < access->count; i++) {
        access->needs_guard |= needs[i].is_guarded;
        access->windows[i] = add_window(mapping, access, access->roots[i], needs[i]);
        if (!access->needs_guard)
            access->exactly = interval_offsets(needs[i].bytes);
    }
}

static unsigned count_rows(const struct mapping *mapping, const struct root *root)
{
    unsigned rows = 0;
    for (guint i = 0; i < mapping->windows->len; i++) {
        const struct window *window = mapping->windows->pdata[i];
        rows += window->root == root && is_measured(window);
    }
    return rows;
}

static bool merge_a_pair(struct mapping *mapping, GHashTable *crowded)
{
    for (guint i = 0; i < mapping->windows->len; i++) {
        struct window *window = mapping->windows->pdata[i];
        if (count_rows(mapping, window->root) > MOST_ROWS)
            g_hash_table_add(crowded, window->root);
        for (guint k = 0; k < i; k++) {
            struct window *earlier = mapping->windows->pdata[k];
            if (can_share(mapping, earlier, window) ||
                (earlier->root == window->root && is_measured(earlier) && is_measured(window) &&
                 g_hash_table_contains(crowded, window->root))) {
                merge(mapping, earlier, window);
                return true;
            }
        }
    }
    return false;
}

static void relate(struct window *a, struct window *b)
{
    if (window_family(a) != window_family(b))
        window_family(b)->kin = window_family(a);
}

/* Windows that training saw apart are taken to stay so, which each launch tests. */
static bool may_be_same(const struct mapping *mapping, const struct window *a,
                        const struct window *b)
{
    if (a->root == b->root)
        return a->is_guess || b->is_guess || is_measured(a) || is_measured(b);
    if ((a->root->object_bytes && b->root->object_bytes) || !mapping->thread->trace)
        return false;
    const struct extent *first = root_extent(mapping, a->root),
                        *second = root_extent(mapping, b->root);
    if (!((a->access | b->access) & COPROC_WRITABLE)) /* this only saves copying bytes twice */
        return first && second && first->set == second->set && is_measured(a) && is_measured(b);
    if (!first || !second)
        return (!first && a->root->is_trained && !a->root->object_bytes) ||
               (!second && b->root->is_trained && !b->root->object_bytes);
    bool is_exact =
        !a->is_guess && !b->is_guess && !a->root->object_bytes && !b->root->object_bytes;
    return a->root->base == b->root->base || a->root->base->overlaps >> b->root->base->index & 1 ||
           (first->set == second->set && first->set && first->set->most_live_blocks == 1 &&
            !is_exact);
}

bool windows_choose(struct mapping *mapping)
{
    for (guint i = 0; i < mapping->accesses->len; i++)
        map_access(mapping, mapping_access(mapping, i));
    g_autoptr(GHashTable) crowded = g_hash_table_new(NULL, NULL);
    while (merge_a_pair(mapping, crowded))
        ;
    if (mapping->windows->len > MOST_WINDOWS)
        return thread_decline(mapping->thread, "it uses more than %d pieces of memory",
                              MOST_WINDOWS);
    for (guint i = 0; i < mapping->windows->len; i++)
        for (guint k = 0; k < i; k++)
            if (may_be_same(mapping, mapping->windows->pdata[k], mapping->windows->pdata[i]))
                relate(mapping->windows->pdata[k], mapping->windows->pdata[i]);
    for (guint i = 0; i < mapping->accesses->len; i++)
        for (unsigned k = 1; k < mapping_access(mapping, i)->count; k++)
            relate(mapping_access(mapping, i)->windows[0], mapping_access(mapping, i)->windows[k]);
    return true;
}
