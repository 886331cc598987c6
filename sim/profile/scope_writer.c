/* Writes the edges, the lengths of calls and scopes, and the flows. */
#include "sim/profile/writer.h"

#include <string.h>

/* The flows of a scope are written if it takes more than one part in so many of the run. */
enum { WARM_SHARE = 10000 };

static bool has_flows(const struct writer *writer, const struct scope_record *scope)
{
    return writer->profiler->numbers_steps &&
           scope->profile.outermost_instructions > writer->instructions / WARM_SHARE;
}

static void write_edges(const struct writer *writer)
{
    g_autoptr(GList) all = edges_list(&writer->profiler->edges);
    for (const GList *link = all; link; link = link->next) {
        const struct edge_count *edge = link->data;
        uint32_t from = edge->ends >> 32, to = (uint32_t)edge->ends;
        if (writer->keys[from].function != writer->keys[to].function)
            continue;
        json_t *row = writer_add_row(writer, "edges", from);
        json_object_set_new(row, "to", writer_block_name(writer, to));
        writer_set_count(row, "count", edge->count);
    }
}

static void set_lengths(json_t *row, const struct length_profile *lengths)
{
    unsigned count = PROFILE_LENGTH_CLASSES;
    while (count && !lengths->classes[count - 1])
        count--;
    json_t *classes = json_array();
    for (unsigned i = 0; i < count; i++)
        json_array_append_new(classes, json_integer(lengths->classes[i]));
    writer_set_count(row, "instructions", lengths->instructions);
    json_object_set_new(row, "classes", classes);
}

static void write_lengths(const struct writer *writer, uint32_t block)
{
    const struct block_record *record = &writer->profiler->blocks[block];
    for (guint i = 0; record->calls && i < record->calls->len; i++) {
        const struct call_record *call = &g_array_index(record->calls, struct call_record, i);
        if (!call->calls)
            continue;
        json_t *row = writer_add_row(writer, "call_lengths", block);
        writer_set_count(row, "call", i);
        set_lengths(row, &call->lengths);
    }
    if (!record->scope || !record->scope->runs)
        return;
    const struct scope_profile *scope = &record->scope->profile;
    json_t *row = writer_add_row(writer, "scopes", block);
    set_lengths(row, &scope->lengths);
    writer_set_count(row, "outermost_runs", scope->outermost_runs);
    writer_set_count(row, "outermost_instructions", scope->outermost_instructions);
    writer_set_count(row, "squared_trips", scope->squared_trips);
    writer_set_count(row, "watched", has_flows(writer, record->scope) ? scope->watched : 0);
}

static unsigned index_of(const struct writer *writer, struct step_name step)
{
    return step.kind == STEP_ACCESS
               ? program_source_line(writer->profiler->chip->program, step.index).column
               : step.index;
}

/* Within a library that has no probe before it, such as the one that main returns to. */
static bool is_foreign(const struct writer *writer, struct step_name step)
{
    return step.kind == STEP_ACCESS && !index_of(writer, step);
}

static json_t *step_name(const struct writer *writer, struct step_name step)
{
    if (step.kind == STEP_NONE)
        return json_null();
    return json_pack("{ss so sI}", "kind", step_kind_names[step.kind], "block",
                     writer_block_name(writer, step.block), "index",
                     (json_int_t)index_of(writer, step));
}

static int compare_flows(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct flow_key));
}

static void write_flow(const struct writer *writer, const struct flow *flow)
{
    json_t *row = writer_add_row(writer, "flows", flow->key.scope);
    json_object_set_new(row, "producer", step_name(writer, flow->key.producer));
    json_object_set_new(row, "consumer", step_name(writer, flow->key.consumer));
#define COUNT(name) writer_set_count(row, #name, flow->profile.name);
#include "isa/flow_profile.def"
    json_object_set_new(row, "store_place", writer_place(writer, flow->store.pc));
    json_object_set_new(row, "load_place", writer_place(writer, flow->load.pc));
    struct step_name load = {STEP_ACCESS, flow->load.block, flow->load.pc};
    if (flow->address)
        json_object_set_new(row, "sole_load", step_name(writer, load));
}

void writer_add_scopes(const struct writer *writer)
{
    const struct profiler *profiler = writer->profiler;
    write_edges(writer);
    for (uint32_t block = 0; block < profiler->block_count; block++)
        write_lengths(writer, block);
    g_autoptr(GList) all =
        g_list_sort(g_hash_table_get_keys(profiler->scopes.flows.found), compare_flows);
    for (const GList *link = all; link; link = link->next) {
        const struct flow *flow = link->data;
        if (has_flows(writer, profiler->blocks[flow->key.scope].scope) &&
            !(is_foreign(writer, flow->key.producer) && is_foreign(writer, flow->key.consumer)))
            write_flow(writer, flow);
    }
}
