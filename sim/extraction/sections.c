/* Turns the tracer's records into sections of the profile. Sites and blocks go by their numbers,
 * for which the checksum vouches. */
#include "sim/extraction/records.h"

struct output {
    const struct tracer *tracer;
    json_t *sections;
};

static void add_row(const struct output *output, const char *section, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    json_t *row = json_vpack_ex(NULL, 0, format, arguments);
    va_end(arguments);
    if (!json_object_get(output->sections, section))
        json_object_set_new(output->sections, section, json_array());
    json_array_append_new(json_object_get(output->sections, section), row);
}

static json_t *pack_offsets(struct offsets offsets)
{
    return json_pack("[II]", (json_int_t)offsets.least, (json_int_t)offsets.end);
}

static void write_set(const struct output *output, const struct abstract_memory_set *set)
{
    add_row(output, "memory_sets", "{si si si si sI sI sI sb}", "creation_point",
            set->creation_point, "free_point", MAX(set->free_point, NO_SITE), "kind", set->kind,
            "content", set->content, "blocks", (json_int_t)set->blocks, "most_live_blocks",
            (json_int_t)set->most_live_blocks, "largest_block", (json_int_t)set->largest_block,
            "collapsed", set->most_live_blocks > MOST_LIVE_BLOCKS);
}

static void write_hot_paths(const struct output *output)
{
    g_autoptr(GArray) paths = trace_hot_paths(&output->tracer->trace);
    for (guint i = 0; i < paths->len; i++) {
        const struct hot_path *path = &g_array_index(paths, struct hot_path, i);
        json_t *keys = json_array();
        for (unsigned k = 0; k < path->length; k++)
            json_array_append_new(keys, json_integer(path->steps[k].key));
        add_row(output, "hot_paths", "{so sf}", "keys", keys, "share", path->share);
    }
}

static void write_base(const struct output *output, int scope, const struct base_record *base)
{
    add_row(output, "bases", "{si si si si sI sI sI}", "scope", scope, "kind", base->kind, "site",
            site_number(output->tracer, base->site), "holder",
            base->holder ? (int)base->holder->index : -1, "offset", (json_int_t)base->offset,
            "overlaps", (json_int_t)base->overlaps, "overlapped", (json_int_t)base->overlapped);
}

static int compare_visits(const void *first, const void *second)
{
    const struct block_visits *a = first, *b = second;
    return (int)a->block - (int)b->block;
}

static void write_visits(const struct output *output, int scope, GHashTable *table)
{
    g_autoptr(GList) all = g_list_sort(g_hash_table_get_values(table), compare_visits);
    for (const GList *link = all; link; link = link->next) {
        const struct block_visits *visits = link->data;
        add_row(output, "visits", "{si si sI sI sI}", "scope", scope, "block", visits->block,
                "count", (json_int_t)visits->count, "activations", (json_int_t)visits->activations,
                "instructions", (json_int_t)visits->instructions);
    }
}

static int compare_references(const void *first, const void *second)
{
    const struct reference_key *a = first, *b = second;
    if (a->access != b->access)
        return a->access < b->access ? -1 : 1;
    return a->base != b->base ? (int)a->base->index - (int)b->base->index
                              : a->set->creation_point - b->set->creation_point;
}

static void write_references(const struct output *output, int scope, GHashTable *table)
{
    g_autoptr(GList) all = g_list_sort(g_hash_table_get_keys(table), compare_references);
    for (const GList *link = all; link; link = link->next) {
        const struct reference_record *reference = link->data;
        add_row(output, "references", "{si si si si so so sI}", "scope", scope, "site",
                site_number(output->tracer, reference->key.access), "base",
                reference->key.base->index, "set", reference->key.set->creation_point, "in_block",
                pack_offsets(reference->in_block), "from_base", pack_offsets(reference->from_base),
                "count", (json_int_t)reference->count);
    }
}

static json_t *pack_extents(const GArray *extents)
{
    json_t *all = json_array();
    for (guint i = 0; i < extents->len; i++) {
        const struct extent *extent = &g_array_index(extents, struct extent, i);
        if (!extent->activations)
            continue;
        json_array_append_new(
            all,
            json_pack("{si si sI so so so so sI sI sI sI sI sI}", "base", i, "set",
                      extent->set ? extent->set->creation_point : SEVERAL_SITES, "activations",
                      (json_int_t)extent->activations, "touched", pack_offsets(extent->touched),
                      "read_first", pack_offsets(extent->read_first), "written",
                      pack_offsets(extent->written), "block", pack_offsets(extent->block),
                      "most_bytes", (json_int_t)extent->most_bytes, "bytes",
                      (json_int_t)extent->bytes, "bytes_in", (json_int_t)extent->bytes_in,
                      "bytes_out", (json_int_t)extent->bytes_out, "advance",
                      (json_int_t)extent->advance, "lag", (json_int_t)extent->lag));
    }
    return all;
}

static bool always_met(const struct shape *shape, unsigned bit, bool outcome)
{
    uint64_t word = outcome ? shape->always.words[bit / 64] : ~shape->ever.words[bit / 64];
    return word >> bit % 64 & 1;
}

/* The branches that always had that outcome for this shape, and the other for some other shape. */
static json_t *pack_branches(const struct tracer *tracer, const GArray *shapes,
                             const struct shape *shape, bool outcome)
{
    json_t *sites = json_array();
    for (guint bit = 0; bit < tracer->branches->len; bit++) {
        bool tells = false;
        for (guint i = 0; i < shapes->len; i++)
            tells |= always_met(&g_array_index(shapes, struct shape, i), bit, !outcome);
        if (tells && always_met(shape, bit, outcome))
            json_array_append_new(sites,
                                  json_integer(site_number(tracer, tracer->branches->pdata[bit])));
    }
    return sites;
}

static void write_scope(const struct output *output, const struct traced_scope *scope)
{
    int number = site_number(output->tracer, scope->site);
    add_row(output, "threads", "{si sI sI sI sb}", "scope", number, "activations",
            (json_int_t)scope->activations, "instructions", (json_int_t)scope->instructions,
            "distances", (json_int_t)scope->distances, "given_up", scope->is_given_up);
    if (scope->is_given_up)
        return;
    for (guint i = 0; i < scope->bases->len; i++)
        write_base(output, number, scope->bases->pdata[i]);
    write_visits(output, number, scope->visits);
    write_references(output, number, scope->references);
    for (guint i = 0; i < scope->shapes->len; i++) {
        const struct shape *shape = &g_array_index(scope->shapes, struct shape, i);
        add_row(output, "shapes", "{si sI so so so}", "scope", number, "activations",
                (json_int_t)shape->activations, "true",
                pack_branches(output->tracer, scope->shapes, shape, true), "false",
                pack_branches(output->tracer, scope->shapes, shape, false), "extents",
                pack_extents(shape->extents));
    }
}

void tracer_write_sections(struct tracer *tracer, const struct writer *writer)
{
    tracer->time = MAX(tracer->time, writer->instructions);
    while (tracer->depth)
        activations_end_innermost(tracer);
    struct output output = {tracer, writer->sections};
    add_row(&output, "sites", "{ss}", "checksum", tracer->checksum);
    write_hot_paths(&output);
    write_set(&output, &tracer->working_set.foreign);
    for (uint32_t i = 0; i < tracer->site_count; i++) {
        const struct abstract_memory_set *set =
            g_hash_table_lookup(tracer->working_set.sets, GUINT_TO_POINTER(i));
        const struct traced_scope *scope = tracer->sites[i].scope;
        if (set)
            write_set(&output, set);
        if (scope && scope->instructions > writer->instructions / PROFILE_HOT_SHARE)
            write_scope(&output, scope);
    }
}
