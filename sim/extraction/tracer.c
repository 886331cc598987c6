/* Reads the table of sites, and hands each probe to the part that it concerns. */
#include "sim/extraction/records.h"

static bool is_site(const struct tracer *tracer, json_int_t number)
{
    return number >= NO_SITE && number < tracer->site_count;
}

static bool read_site(struct tracer *tracer, json_t *row, struct site_record *record)
{
    json_int_t kind, owner, origin, flags, number;
    if (json_unpack(row, "[IIIII!]", &kind, &owner, &origin, &flags, &number) || kind < 0 ||
        kind >= SITE_KINDS || !is_site(tracer, owner) || !is_site(tracer, origin) || number < 0)
        return false;
    record->site = (struct site){kind, owner, origin, flags, number};
    if ((kind == SITE_SCOPE || kind == SITE_KEY) && number >= tracer->profiler->block_count)
        return false;
    if (kind == SITE_KEY)
        tracer->blocks[number].key = record;
    if (kind != SITE_LIVE_IN && kind != SITE_ARGUMENT)
        return true;
    struct site_record *holder = site_numbered(tracer, owner);
    if (!holder)
        return false;
    if (!holder->members)
        holder->members = g_ptr_array_new();
    g_ptr_array_add(holder->members, record);
    return true;
}

static struct tracer *tracer_new(struct profiler *profiler, const char *checksum, size_t site_count)
{
    struct tracer *tracer = g_new(struct tracer, 1);
    *tracer = (struct tracer){
        .profiler = profiler,
        .checksum = g_strdup(checksum),
        .sites = g_new0(struct site_record, site_count),
        .site_count = site_count,
        .blocks = g_new0(struct traced_block_record, profiler->block_count),
        .variables = g_array_new(false, false, sizeof(struct stack_variable)),
        .branches = g_ptr_array_new(),
    };
    working_set_init(&tracer->working_set);
    trace_init(&tracer->trace);
    return tracer;
}

void tracer_free(struct tracer *tracer)
{
    for (uint32_t i = 0; i < tracer->site_count; i++) {
        g_clear_pointer(&tracer->sites[i].members, g_ptr_array_unref);
        g_clear_pointer(&tracer->sites[i].scope, activations_free_scope);
        g_free(tracer->sites[i].references);
    }
    g_free(tracer->checksum);
    g_free(tracer->sites);
    g_free(tracer->blocks);
    g_free(tracer->levels);
    g_array_unref(tracer->variables);
    g_ptr_array_unref(tracer->branches);
    working_set_destroy(&tracer->working_set);
    trace_destroy(&tracer->trace);
    g_free(tracer);
}

bool tracer_attach(struct profiler *profiler, GError **error)
{
    size_t size = 0;
    const char *text = program_section(profiler->chip->program, SITE_SECTION, &size);
    if (!text)
        return true;
    json_auto_t *table = json_loadb(text, size, 0, NULL);
    int format = 0;
    const char *checksum = NULL;
    json_t *rows = NULL;
    bool is_sound = !json_unpack(table, "{si ss so}", "format", &format, "checksum", &checksum,
                                 "sites", &rows) &&
                    format == SITE_FORMAT && json_array_size(rows) <= PROBE_MAX_BLOCKS;
    if (is_sound)
        profiler->tracer = tracer_new(profiler, checksum, json_array_size(rows));
    for (size_t i = 0; is_sound && i < json_array_size(rows); i++)
        is_sound =
            read_site(profiler->tracer, json_array_get(rows, i), &profiler->tracer->sites[i]);
    if (is_sound)
        return true;
    g_clear_pointer(&profiler->tracer, tracer_free);
    g_set_error(error, g_quark_from_static_string("tracer"), 0,
                "the program's table of sites is damaged, or not of format %d; build it again with "
                "spmtcc --tls=coproc --profile-generate",
                SITE_FORMAT);
    return false;
}

/* The site itself, or the call of the outermost wrapper around it. */
static int32_t outside_wrappers(const struct tracer *tracer, const struct site_record *site,
                                enum site_flag wraps)
{
    for (unsigned depth = tracer->depth; depth--;) {
        const struct level *level = &tracer->levels[depth];
        uint32_t flags = level->scope->site->site.flags;
        if (flags & SITE_IS_LOOP)
            continue;
        if (!(flags & wraps) || !level->call || level->scope->depth > 1)
            break;
        site = level->call;
    }
    return site_number(tracer, site);
}

static uint64_t bytes_of(const struct tracer *tracer, const struct site_record *site)
{
    return site->site.number ? site->site.number : tracer->length;
}

static void create_block(struct tracer *tracer, enum set_kind kind, int32_t creation_point,
                         uint64_t address, uint64_t bytes)
{
    working_set_create(&tracer->working_set, kind, creation_point,
                       (struct memory_block){address, address + bytes, .birth = tracer->time});
}

/* An array of variable length in a loop takes the place of the one from the trip before. */
static struct stack_variable *earlier_variable(const struct tracer *tracer,
                                               const struct site_record *site)
{
    unsigned depth = tracer->depth;
    while (depth && tracer->levels[depth - 1].scope->site->site.flags & SITE_IS_LOOP)
        depth--;
    for (guint i = depth ? tracer->levels[depth - 1].first_variable : 0; i < tracer->variables->len;
         i++)
        if (g_array_index(tracer->variables, struct stack_variable, i).site == site)
            return &g_array_index(tracer->variables, struct stack_variable, i);
    return NULL;
}

static void create_variable(struct tracer *tracer, const struct site_record *site, uint64_t address)
{
    struct stack_variable *earlier = earlier_variable(tracer, site);
    if (earlier) {
        working_set_free(&tracer->working_set, SET_STACK, NO_SITE, earlier->address);
        earlier->address = address;
    } else {
        g_array_append_vals(tracer->variables, &(struct stack_variable){site, address}, 1);
    }
    create_block(tracer, SET_STACK, site_number(tracer, site), address, bytes_of(tracer, site));
}

/* One that the program has called ends with that call, behind its epilogue. */
static void return_to_library(struct tracer *tracer, const struct site_record *site)
{
    const struct level *level = tracer->depth ? &tracer->levels[tracer->depth - 1] : NULL;
    if (level && !level->call && level->scope->site == site_numbered(tracer, site->site.owner))
        activations_end_innermost(tracer);
}

static void handle_site(struct tracer *tracer, struct site_record *site, uint64_t value)
{
    switch (site->site.kind) {
    case SITE_SCOPE:
        activations_begin(tracer, site);
        break;
    case SITE_LIVE_IN:
        site->value = value;
        break;
    case SITE_LENGTH:
        tracer->length = value;
        break;
    case SITE_ACCESS:
        references_access(tracer, site, value, bytes_of(tracer, site));
        break;
    case SITE_CALL:
        tracer->call = site;
        shapes_set_outcome(tracer, site, site->site.flags & SITE_IS_HISTORY);
        break;
    case SITE_RETURN:
        return_to_library(tracer, site);
        break;
    case SITE_BRANCH:
        shapes_set_outcome(tracer, site, value & 1);
        break;
    case SITE_GLOBAL:
        if (!site->value)
            create_block(tracer, SET_GLOBAL, site_number(tracer, site), value, site->site.number);
        site->value = value;
        break;
    case SITE_VARIABLE:
        create_variable(tracer, site, value);
        break;
    case SITE_ALLOCATE:
        create_block(tracer, SET_HEAP, outside_wrappers(tracer, site, SITE_WRAPS_ALLOCATE), value,
                     tracer->length);
        break;
    case SITE_FREE:
        working_set_free(&tracer->working_set, SET_HEAP,
                         outside_wrappers(tracer, site, SITE_WRAPS_FREE), value);
        break;
    default:
        break;
    }
}

/* The count of a program that jumps into the middle of probes could run backwards. */
static void read_clock(struct tracer *tracer, const struct core *core)
{
    uint64_t probes = tracer->profiler->probe_instructions;
    tracer->time = MAX(tracer->time + probes, core_instructions_so_far(core) + 1) - probes;
}

void tracer_handle_probe(void *context, struct core *core, uint64_t tag, uint64_t value)
{
    struct profiler *profiler = context;
    struct tracer *tracer = profiler->tracer;
    enum probe_kind kind = tag % (1 << PROBE_BLOCK_SHIFT);
    uint32_t number = (uint32_t)tag >> PROBE_BLOCK_SHIFT;
    if (kind == PROBE_SITE) {
        profiler->probe_instructions += probe_instructions(kind);
        read_clock(tracer, core);
        if (number < tracer->site_count)
            handle_site(tracer, &tracer->sites[number], value);
        return;
    }
    probes_handle(profiler, core, tag, value);
    read_clock(tracer, core);
    while (tracer->depth &&
           tracer->levels[tracer->depth - 1].profiler_depth > profiler->activations->len)
        activations_end_innermost(tracer);
    if (kind == PROBE_RETURN)
        tracer->call = NULL;
    if (kind > PROBE_TRIP || number >= profiler->block_count)
        return;
    if (kind == PROBE_TRIP && tracer->depth)
        tracer->levels[tracer->depth - 1].trip++;
    activations_visit(tracer, number);
    const struct site_record *key = tracer->blocks[number].key;
    if (key)
        trace_add(&tracer->trace, number, key->site.flags & SITE_IS_LOOP, tracer->time);
}
