/* Reads the edges, the lengths of calls and scopes, and the flows. */
#include "compiler-support/error.h"
#include "compiler-support/profile/reader.h"

bool reader_edge_row(const struct reader *reader, struct profiled_block *block)
{
    struct profiled_edge edge;
    if (!reader_get_block(reader, "to", &edge.to) ||
        !reader_get_count(reader, "count", &edge.count))
        return false;
    g_array_append_val(block->edges, edge);
    return true;
}

static bool get_lengths(const struct reader *reader, struct length_profile *lengths)
{
    const json_t *classes = json_object_get(reader->row, "classes");
    bool has_runs = false;
    for (size_t i = 0; i < MIN(json_array_size(classes), PROFILE_LENGTH_CLASSES); i++) {
        if (!reader_count(reader, json_array_get(classes, i), "classes", &lengths->classes[i]))
            return false;
        has_runs |= lengths->classes[i] > 0;
    }
    return has_runs ? reader_get_count(reader, "instructions", &lengths->instructions)
                    : COMPILER_FAIL(reader->error, "'classes' is missing or counts no run");
}

bool reader_call_lengths_row(const struct reader *reader, struct profiled_block *block)
{
    struct profiled_lengths call = {0};
    if (!reader_get_count(reader, "call", &call.place) || !get_lengths(reader, &call.lengths))
        return false;
    g_array_append_val(block->call_lengths, call);
    return true;
}

bool reader_scope_row(const struct reader *reader, struct profiled_block *block)
{
    g_free(block->scope);
    struct scope_profile *scope = block->scope = g_new0(struct scope_profile, 1);
    return get_lengths(reader, &scope->lengths) &&
           reader_get_count(reader, "outermost_runs", &scope->outermost_runs) &&
           reader_get_count(reader, "outermost_instructions", &scope->outermost_instructions) &&
           (!json_object_get(reader->row, "squared_trips") ||
            reader_get_count(reader, "squared_trips", &scope->squared_trips)) &&
           reader_get_count(reader, "watched", &scope->watched);
}

/* A step that is null or left out is STEP_NONE. */
static bool get_step(const struct reader *reader, const char *name, struct profiled_step *step)
{
    struct reader inner = *reader;
    inner.row = json_object_get(reader->row, name);
    *step = (struct profiled_step){.kind = STEP_NONE};
    if (!inner.row || json_is_null(inner.row))
        return true;
    const char *kind = json_string_value(json_object_get(inner.row, "kind"));
    for (unsigned i = 0; i < STEP_NONE; i++)
        if (g_strcmp0(kind, step_kind_names[i]) == 0)
            step->kind = i;
    if (step->kind == STEP_NONE)
        return COMPILER_FAIL(reader->error, "'%s' is no kind of step", name);
    return reader_get_block(&inner, "block", &step->block) &&
           reader_get_count(&inner, "index", &step->index);
}

bool reader_flow_row(const struct reader *reader, struct profiled_block *block)
{
    struct profiled_flow flow;
    if (!get_step(reader, "producer", &flow.producer) ||
        !get_step(reader, "consumer", &flow.consumer) ||
        !get_step(reader, "sole_load", &flow.sole_load) ||
        !reader_get_text(reader, "store_place", &flow.store_place) ||
        !reader_get_text(reader, "load_place", &flow.load_place))
        return false;
#define COUNT(name)                                                                                \
    if (!reader_get_count(reader, #name, &flow.sums.name))                                         \
        return false;
#include "isa/flow_profile.def"
    if (!flow.sums.runs || flow.consumer.kind == STEP_NONE)
        return COMPILER_FAIL(reader->error, "the flow has no runs or no consumer");
    g_array_append_val(block->flows, flow);
    return true;
}
