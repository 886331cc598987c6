/* Reads the profile's sections for extraction, and ties their numbers to the IR. */
#include "compiler-support/coproc/trace/rows.h"

#include "compiler-support/error.h"

#define TRAIN_AGAIN "profile the program again with --tls=coproc, and the same sources and options"

struct tables {
    struct extraction *extraction;
    const struct sites *sites;
    GHashTable *sets;    /* by creation point */
    GHashTable *threads; /* by the site of their scope */
};

/* NULL unless it is a site of one of the kinds, which has a bit for each. */
static const struct program_site *site_at(const struct tables *tables, int number, unsigned kinds)
{
    bool exists = number >= 0 && (guint)number < tables->sites->all->len;
    return exists && kinds >> sites_at(tables->sites, number)->site.kind & 1
               ? sites_at(tables->sites, number)
               : NULL;
}

static LLVMValueRef value_at(const struct tables *tables, int number, unsigned kinds)
{
    const struct program_site *site = site_at(tables, number, kinds);
    return site ? site->value : NULL;
}

static LLVMBasicBlockRef block_at(const struct tables *tables, json_t *number)
{
    const GPtrArray *blocks = tables->sites->keys->blocks;
    uint64_t index = json_integer_value(number);
    return json_is_integer(number) && index < blocks->len ? blocks->pdata[index] : NULL;
}

static const struct abstract_memory_set *set_at(const struct tables *tables, int creation_point)
{
    return g_hash_table_lookup(tables->sets, GINT_TO_POINTER(creation_point));
}

static bool read_set(const struct tables *tables, json_t *row)
{
    static const unsigned creators[SET_KINDS] = {
        [SET_GLOBAL] = 1 << SITE_GLOBAL,
        [SET_STACK] = 1 << SITE_VARIABLE,
        [SET_HEAP] = 1 << SITE_ALLOCATE | 1 << SITE_CALL,
    };
    struct abstract_memory_set set = {0};
    int created, freed, kind, collapsed;
    if (json_unpack(row, "{si si si si sI sI sI sb}", "creation_point", &created, "free_point",
                    &freed, "kind", &kind, "content", &set.content, "blocks", &set.blocks,
                    "most_live_blocks", &set.most_live_blocks, "largest_block", &set.largest_block,
                    "collapsed", &collapsed) ||
        kind < 0 || kind >= SET_KINDS)
        return false;
    set.kind = kind;
    set.is_collapsed = collapsed;
    set.creation_point = value_at(tables, created, creators[kind]);
    set.free_point = value_at(tables, freed, 1 << SITE_FREE | 1 << SITE_CALL);
    if (kind != SET_FOREIGN && !set.creation_point)
        return false;
    set.name = describe_set(&set);
    struct abstract_memory_set *kept = g_memdup2(&set, sizeof set);
    g_ptr_array_add(tables->extraction->sets, kept);
    return g_hash_table_insert(tables->sets, GINT_TO_POINTER(created), kept);
}

static bool read_hot_path(const struct tables *tables, json_t *row)
{
    struct hot_path *path = g_new0(struct hot_path, 1);
    path->keys = g_ptr_array_new();
    g_ptr_array_add(tables->extraction->paths, path);
    json_t *keys = NULL;
    if (json_unpack(row, "{so sF}", "keys", &keys, "share", &path->share))
        return false;
    for (size_t i = 0; i < json_array_size(keys); i++)
        g_ptr_array_add(path->keys, block_at(tables, json_array_get(keys, i)));
    return path->keys->len && !g_ptr_array_find(path->keys, NULL, NULL);
}

static void clear_shape(void *shape)
{
    g_array_unref(((struct shape *)shape)->outcomes);
}

static struct measured_thread *new_thread(const struct program_site *scope)
{
    struct measured_thread *measured = g_new0(struct measured_thread, 1);
    struct candidate_thread *thread = &measured->thread;
    thread->entry = LLVMValueAsBasicBlock(scope->value);
    thread->function = LLVMGetBasicBlockParent(thread->entry);
    thread->is_loop = scope->preheader;
    thread->location = scope->location;
    thread->paths = g_ptr_array_new();
    thread->blocks = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    thread->bases = g_ptr_array_new_with_free_func(g_free);
    thread->references = g_array_new(false, false, sizeof(struct abstract_reference));
    measured->shapes = g_array_new(false, true, sizeof(struct shape));
    g_array_set_clear_func(measured->shapes, clear_shape);
    return measured;
}

static bool read_thread(const struct tables *tables, json_t *row)
{
    int number, given_up;
    json_int_t activations, instructions, distances;
    if (json_unpack(row, "{si sI sI sI sb}", "scope", &number, "activations", &activations,
                    "instructions", &instructions, "distances", &distances, "given_up", &given_up))
        return false;
    const struct program_site *scope = site_at(tables, number, 1 << SITE_SCOPE);
    if (!scope || activations < 1 || instructions < 1 || distances < 0 ||
        (uint64_t)instructions > tables->extraction->instructions)
        return false;
    struct measured_thread *measured = new_thread(scope);
    measured->is_given_up = given_up;
    measured->thread.activations = activations;
    measured->thread.instructions = instructions;
    measured->thread.coverage = (double)instructions / tables->extraction->instructions;
    measured->thread.mean_distance = (double)distances / MAX(activations - 1, 1);
    g_ptr_array_add(tables->extraction->candidates, measured);
    return g_hash_table_insert(tables->threads, GINT_TO_POINTER(number), measured);
}

static struct measured_thread *thread_of(const struct tables *tables, json_t *row)
{
    int scope = NO_SITE;
    json_unpack(row, "{si}", "scope", &scope);
    return g_hash_table_lookup(tables->threads, GINT_TO_POINTER(scope));
}

static const struct base *base_at(const struct measured_thread *measured, int index)
{
    const GPtrArray *bases = measured->thread.bases;
    return index >= 0 && (guint)index < bases->len ? bases->pdata[index] : NULL;
}

static bool read_base(const struct tables *tables, json_t *row)
{
    struct measured_thread *measured = thread_of(tables, row);
    struct base base = {0};
    int kind, site, holder;
    if (!measured || measured->thread.bases->len == MOST_BASES ||
        json_unpack(row, "{si si si sI sI sI}", "kind", &kind, "site", &site, "holder", &holder,
                    "offset", &base.offset, "overlaps", &base.overlaps, "overlapped",
                    &base.overlapped) ||
        kind < 0 || kind >= BASE_KINDS)
        return false;
    base.kind = kind;
    base.index = measured->thread.bases->len;
    base.value = value_at(tables, site, 1 << (kind == BASE_GLOBAL ? SITE_GLOBAL : SITE_LIVE_IN));
    base.holder = base_at(measured, holder);
    g_ptr_array_add(measured->thread.bases, g_memdup2(&base, sizeof base));
    return kind == BASE_SCALAR_POINTER ? base.holder != NULL : kind < BASE_LIVE_IN || base.value;
}

static bool read_visits(const struct tables *tables, json_t *row)
{
    struct measured_thread *measured = thread_of(tables, row);
    struct traced_block block = {.block = block_at(tables, json_object_get(row, "block"))};
    return measured && block.block &&
           !json_unpack(row, "{sI sI sI}", "count", &block.count, "activations", &block.activations,
                        "instructions", &block.instructions) &&
           g_hash_table_insert(measured->thread.blocks, block.block,
                               g_memdup2(&block, sizeof block));
}

static bool read_offsets(json_t *row, const char *name, struct offsets *offsets)
{
    return !json_unpack(json_object_get(row, name), "[II]", &offsets->least, &offsets->end);
}

static bool read_extent(const struct tables *tables, const struct measured_thread *measured,
                        json_t *row, struct mapping_table *table)
{
    struct extent extent;
    int base, set;
    if (json_unpack(row, "{si si sI sI sI sI sI sI sI}", "base", &base, "set", &set, "activations",
                    &extent.activations, "most_bytes", &extent.most_bytes, "bytes", &extent.bytes,
                    "bytes_in", &extent.bytes_in, "bytes_out", &extent.bytes_out, "advance",
                    &extent.advance, "lag", &extent.lag) ||
        !base_at(measured, base) || !read_offsets(row, "touched", &extent.touched) ||
        !read_offsets(row, "read_first", &extent.read_first) ||
        !read_offsets(row, "written", &extent.written) ||
        !read_offsets(row, "block", &extent.block))
        return false;
    extent.set = set_at(tables, set);
    table->extents[base] = extent;
    return true;
}

static bool read_outcomes(const struct tables *tables, json_t *row, bool outcome, GArray *outcomes)
{
    json_t *numbers = json_object_get(row, outcome ? "true" : "false");
    for (size_t i = 0; i < json_array_size(numbers); i++) {
        const struct program_site *site =
            site_at(tables, json_integer_value(json_array_get(numbers, i)),
                    1 << SITE_BRANCH | 1 << SITE_CALL);
        if (!site || (site->site.kind == SITE_CALL && !(site->site.flags & SITE_IS_HISTORY)))
            return false;
        g_array_append_vals(outcomes, &(struct known_outcome){site->value, outcome}, 1);
    }
    return json_is_array(numbers);
}

static bool read_shape(const struct tables *tables, json_t *row)
{
    struct measured_thread *measured = thread_of(tables, row);
    if (!measured || measured->shapes->len == MOST_SHAPES)
        return false;
    g_array_set_size(measured->shapes, measured->shapes->len + 1);
    struct shape *shape = &g_array_index(measured->shapes, struct shape, measured->shapes->len - 1);
    shape->outcomes = g_array_new(false, false, sizeof(struct known_outcome));
    json_t *extents = NULL;
    if (json_unpack(row, "{sI so}", "activations", &shape->table.activations, "extents", &extents))
        return false;
    for (size_t i = 0; i < json_array_size(extents); i++)
        if (!read_extent(tables, measured, json_array_get(extents, i), &shape->table))
            return false;
    return read_outcomes(tables, row, true, shape->outcomes) &&
           read_outcomes(tables, row, false, shape->outcomes);
}

static bool read_reference(const struct tables *tables, json_t *row)
{
    struct measured_thread *measured = thread_of(tables, row);
    struct abstract_reference reference = {0};
    int number, base, set;
    if (!measured || json_unpack(row, "{si si si sI}", "site", &number, "base", &base, "set", &set,
                                 "count", &reference.count))
        return false;
    const struct program_site *site = site_at(tables, number, 1 << SITE_ACCESS);
    reference.base = base_at(measured, base);
    reference.set = set_at(tables, set);
    if (!site || !reference.base || !reference.set ||
        !read_offsets(row, "in_block", &reference.in_block) ||
        !read_offsets(row, "from_base", &reference.from_base))
        return false;
    reference.access = site->value;
    reference.operand = site->operand;
    reference.mode = site->site.flags & (MODE_READ | MODE_WRITE);
    g_array_append_val(measured->thread.references, reference);
    return true;
}

/* Each needs those before it. */
static const struct section {
    const char *name;
    bool (*read_row)(const struct tables *tables, json_t *row);
} sections[] = {
    {"memory_sets", read_set},      {"hot_paths", read_hot_path}, {"threads", read_thread},
    {"bases", read_base},           {"visits", read_visits},      {"shapes", read_shape},
    {"references", read_reference},
};

static bool match_sites(const struct sites *sites, const struct profile *profile, GError **error)
{
    json_t *rows = NULL;
    if (!profile_find_rows(profile->sections, "sites", &rows, error))
        return false;
    if (!rows)
        return COMPILER_FAIL(error, "it has no trace; " TRAIN_AGAIN);
    const char *checksum = json_string_value(json_object_get(json_array_get(rows, 0), "checksum"));
    return g_strcmp0(checksum, sites->checksum) == 0 ||
           COMPILER_FAIL(error, "its trace does not match the source; " TRAIN_AGAIN);
}

bool rows_read(struct extraction *extraction, const struct sites *sites,
               const struct profile *profile, GError **error)
{
    if (!match_sites(sites, profile, error))
        return false;
    g_autoptr(GHashTable) sets = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) threads = g_hash_table_new(NULL, NULL);
    struct tables tables = {extraction, sites, sets, threads};
    for (const struct section *section = sections; section < sections + G_N_ELEMENTS(sections);
         section++) {
        json_t *rows = NULL;
        if (!profile_find_rows(profile->sections, section->name, &rows, error))
            return false;
        for (size_t i = 0; i < json_array_size(rows); i++)
            if (!section->read_row(&tables, json_array_get(rows, i)))
                return COMPILER_FAIL(error,
                                     "damaged: row %zu of section '%s' lacks a field, or names "
                                     "something that the program does not have",
                                     i + 1, section->name);
    }
    return true;
}
