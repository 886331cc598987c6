/* Finds the pointer from which an address derives, in each activation that is under way. The
 * compiler names its origin in the innermost scope. That origin has one of its own in the scope
 * around, or in the caller, and so on outwards. */
#include "sim/extraction/records.h"

enum { DEEPEST_HOLDER = 2 };

static struct base_record *fixed_base(const struct level *level, enum base_kind kind)
{
    return level->scope->bases->pdata[kind];
}

/* NULL once the scope has MOST_BASES. */
static struct base_record *find_or_add(struct traced_scope *scope, enum base_kind kind,
                                       const struct site_record *site,
                                       const struct base_record *holder, int64_t offset)
{
    for (guint i = 0; i < scope->bases->len; i++) {
        struct base_record *base = scope->bases->pdata[i];
        if (base->site == site && base->holder == holder && base->offset == offset &&
            base->kind == kind)
            return base;
    }
    if (scope->bases->len == MOST_BASES)
        return NULL;
    struct base_record *base = g_new(struct base_record, 1);
    *base = (struct base_record){kind, scope->bases->len, scope, site, holder, .offset = offset};
    g_ptr_array_add(scope->bases, base);
    return base;
}

static void make_present(const struct level *level, struct base_record *base, uint64_t value,
                         struct base_record *outer)
{
    base->serial = level->serial;
    base->value = value;
    base->outer = outer;
    base->block = NULL;
    g_ptr_array_add(level->scope->present, base);
}

static struct base_record *global_base(struct tracer *tracer, unsigned depth,
                                       const struct site_record *global)
{
    const struct level *level = &tracer->levels[depth];
    struct base_record *base =
        global->value ? find_or_add(level->scope, BASE_GLOBAL, global, NULL, 0) : NULL;
    if (base && base->serial != level->serial)
        make_present(level, base, global->value,
                     depth > tracer->first_watched ? global_base(tracer, depth - 1, global) : NULL);
    return base;
}

struct base_record *bases_of_origin(struct tracer *tracer, unsigned depth, int32_t origin)
{
    const struct level *level = &tracer->levels[depth];
    const struct site_record *site = site_numbered(tracer, origin);
    if (!site)
        return NULL;
    if (site->site.kind == SITE_GLOBAL)
        return global_base(tracer, depth, site);
    if (site->site.kind == SITE_VARIABLE)
        return fixed_base(level, BASE_PRIVATE);
    /* A pointer may have been loaded in a loop inside this scope. */
    struct base_record *base = site->base;
    for (unsigned i = 0; base && i < WATCHED_LEVELS; i++, base = base->outer)
        if (base->serial == level->serial)
            return base;
    return NULL;
}

static int32_t outer_origin(const struct level *level, const struct site_record *live_in)
{
    if (level->scope->site->site.flags & SITE_IS_LOOP)
        return live_in->site.origin;
    const GPtrArray *arguments = level->call ? level->call->members : NULL;
    for (guint i = 0; arguments && i < arguments->len; i++) {
        const struct site_record *argument = arguments->pdata[i];
        if (argument->site.number == live_in->site.number)
            return argument->site.origin;
    }
    return NO_SITE;
}

void bases_begin(struct tracer *tracer, unsigned depth)
{
    const struct level *level = &tracer->levels[depth];
    struct traced_scope *scope = level->scope;
    if (!scope->bases->len) {
        find_or_add(scope, BASE_PRIVATE, NULL, NULL, 0);
        find_or_add(scope, BASE_STRAY, NULL, NULL, 0);
    }
    scope->present->len = 0;
    const GPtrArray *live_ins = scope->site->members;
    for (guint i = 0; live_ins && i < live_ins->len; i++) {
        struct site_record *live_in = live_ins->pdata[i];
        if (!live_in->base)
            live_in->base = find_or_add(scope, BASE_LIVE_IN, live_in, NULL, 0);
        if (live_in->base)
            make_present(level, live_in->base, live_in->value,
                         depth > tracer->first_watched
                             ? bases_of_origin(tracer, depth - 1, outer_origin(level, live_in))
                             : NULL);
    }
}

static bool points_into(const struct base_record *base, const struct memory_block *block)
{
    return base->block ? base->block == block
                       : base->value >= block->start && base->value <= block->end &&
                             block->set->kind != SET_FOREIGN;
}

/* The nearest base below the address wins: distances to those above wrap round. */
struct base_record *bases_by_block(struct tracer *tracer, unsigned depth, uint64_t address,
                                   const struct memory_block *block)
{
    const struct level *level = &tracer->levels[depth];
    if (block->set->kind == SET_STACK && block->birth >= level->start)
        return fixed_base(level, BASE_PRIVATE);
    struct base_record *nearest = NULL;
    for (guint i = 0; i < level->scope->present->len; i++) {
        struct base_record *base = level->scope->present->pdata[i];
        bool is_neighbour = base->kind == BASE_GLOBAL && base->value != block->start;
        if (!is_neighbour && points_into(base, block) &&
            (!nearest || address - base->value < address - nearest->value))
            nearest = base;
    }
    if (!nearest && block->set->kind == SET_GLOBAL)
        nearest = global_base(tracer, depth, site_numbered(tracer, block->set->creation_point));
    return nearest ? nearest : fixed_base(level, BASE_STRAY);
}

struct base_record *bases_of_scalar_pointer(const struct level *level,
                                            const struct base_record *holder, uint64_t address,
                                            uint64_t value, bool is_read_first)
{
    int64_t offset = address - holder->value;
    for (guint i = 0; i < level->scope->present->len; i++) {
        struct base_record *base = level->scope->present->pdata[i];
        if (base->holder == holder && base->offset == offset)
            return base;
    }
    unsigned holders = 1;
    for (const struct base_record *base = holder; base->holder; base = base->holder)
        holders++;
    struct base_record *base =
        is_read_first && holders <= DEEPEST_HOLDER
            ? find_or_add(level->scope, BASE_SCALAR_POINTER, NULL, holder, offset)
            : NULL;
    if (base)
        make_present(level, base, value, NULL);
    return base;
}
