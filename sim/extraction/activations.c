/* The stack of activations, and the blocks that each one reaches. A scope that is watched has one
 * activation at most, so its records can hold that activation's state. */
#include "sim/extraction/records.h"

static void clear_shape(void *shape)
{
    g_array_unref(((struct shape *)shape)->extents);
}

static struct traced_scope *scope_at(struct site_record *site)
{
    if (G_LIKELY(site->scope))
        return site->scope;
    struct traced_scope *scope = site->scope = g_new(struct traced_scope, 1);
    *scope = (struct traced_scope){
        .site = site,
        .bases = g_ptr_array_new_with_free_func(g_free),
        .present = g_ptr_array_new(),
        .references = references_new(),
        .visits = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .shapes = g_array_new(false, false, sizeof(struct shape)),
    };
    g_array_set_clear_func(scope->shapes, clear_shape);
    return scope;
}

void activations_free_scope(struct traced_scope *scope)
{
    g_ptr_array_unref(scope->bases);
    g_ptr_array_unref(scope->present);
    g_hash_table_unref(scope->references);
    g_hash_table_unref(scope->visits);
    g_array_unref(scope->shapes);
    g_free(scope);
}

static void give_up_below(struct tracer *tracer, unsigned depth)
{
    for (; tracer->first_watched < depth; tracer->first_watched++)
        tracer->levels[tracer->first_watched].scope->is_given_up = true;
}

/* Nothing shows the end of a function that a library has called, if it ends in a tail call. And a
 * chain of tail calls that comes round again would grow without bound. */
static void end_replaced_functions(struct tracer *tracer, const struct traced_scope *scope)
{
    if (tracer->call && !scope->depth)
        return;
    while (tracer->depth &&
           tracer->levels[tracer->depth - 1].profiler_depth >= tracer->profiler->activations->len)
        activations_end_innermost(tracer);
}

void activations_begin(struct tracer *tracer, struct site_record *site)
{
    struct traced_scope *scope = scope_at(site);
    bool is_loop = site->site.flags & SITE_IS_LOOP, is_recursive = scope->depth && tracer->call;
    if (!is_loop)
        end_replaced_functions(tracer, scope);
    if (tracer->depth == tracer->capacity) {
        tracer->capacity = 2 * tracer->capacity + WATCHED_LEVELS;
        tracer->levels = g_renew(struct level, tracer->levels, tracer->capacity);
    }
    tracer->levels[tracer->depth++] = (struct level){
        .scope = scope,
        .call = is_loop ? NULL : tracer->call,
        .serial = ++tracer->serial,
        .start = tracer->time,
        .profiler_depth = tracer->profiler->activations->len,
        .first_variable = tracer->variables->len,
    };
    tracer->call = NULL;
    if (scope->depth++ || is_recursive || scope->is_given_up) {
        give_up_below(tracer, tracer->depth);
        return;
    }
    if (tracer->depth > WATCHED_LEVELS)
        give_up_below(tracer, tracer->depth - WATCHED_LEVELS);
    bases_begin(tracer, tracer->depth - 1);
    shapes_begin_activation(tracer, scope);
}

static struct block_visits *visits_at(const struct tracer *tracer, unsigned depth, uint32_t block)
{
    const struct traced_scope *scope = tracer->levels[depth].scope;
    struct block_visits **last = &tracer->blocks[block].visits[depth % WATCHED_LEVELS];
    if (G_LIKELY(*last && (*last)->scope == scope))
        return *last;
    *last = g_hash_table_lookup(scope->visits, GUINT_TO_POINTER(block));
    if (!*last) {
        *last = g_new(struct block_visits, 1);
        **last = (struct block_visits){scope, .block = block};
        g_hash_table_insert(scope->visits, GUINT_TO_POINTER(block), *last);
    }
    return *last;
}

void activations_visit(struct tracer *tracer, uint32_t block)
{
    for (unsigned depth = tracer->first_watched; depth < tracer->depth; depth++) {
        struct block_visits *visits = visits_at(tracer, depth, block);
        visits->count++;
        visits->activations += visits->serial != tracer->levels[depth].serial;
        visits->serial = tracer->levels[depth].serial;
    }
}

static void leave_function(struct tracer *tracer, const struct level *level)
{
    GArray *variables = tracer->variables;
    for (; variables->len > level->first_variable; variables->len--)
        working_set_free(
            &tracer->working_set, SET_STACK, NO_SITE,
            g_array_index(variables, struct stack_variable, variables->len - 1).address);
    if (level->call)
        shapes_set_outcome(tracer, level->call, false);
}

void activations_end_innermost(struct tracer *tracer)
{
    const struct level *level = &tracer->levels[tracer->depth - 1];
    struct traced_scope *scope = level->scope;
    if (tracer->depth > tracer->first_watched)
        shapes_end_activation(tracer, scope);
    for (unsigned depth = tracer->first_watched; depth < tracer->depth; depth++)
        visits_at(tracer, depth, scope->site->site.number)->instructions +=
            tracer->time - level->start;
    if (!(scope->site->site.flags & SITE_IS_LOOP))
        leave_function(tracer, level);
    if (!--scope->depth) {
        scope->distances += scope->activations++ ? level->start - scope->last_end : 0;
        scope->instructions += tracer->time - level->start;
        scope->last_end = tracer->time;
    }
    tracer->depth--;
    tracer->first_watched = MIN(tracer->first_watched, tracer->depth);
}
