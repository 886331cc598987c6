/* Turns the profiler's records into the sections of a profile. */
#include "sim/profile/writer.h"

#include "sim/extraction/tracer.h"

#include <string.h>

static struct block_key *key_blocks(const struct profiler *profiler)
{
    struct block_key *keys = g_new0(struct block_key, profiler->block_count), *key = keys;
    for (size_t i = 0; i < json_array_size(profiler->functions); i++) {
        const json_t *function = json_array_get(profiler->functions, i);
        uint32_t blocks = json_integer_value(json_object_get(function, "blocks"));
        for (uint32_t index = 0; index < blocks; index++)
            *key++ = (struct block_key){json_object_get(function, "hash"), index};
    }
    return keys;
}

json_t *writer_block_name(const struct writer *writer, uint32_t block)
{
    return json_pack("[Oi]", writer->keys[block].function, (int)writer->keys[block].index);
}

json_t *writer_add_row(const struct writer *writer, const char *section, uint32_t block)
{
    json_t *row = json_pack("{so}", "block", writer_block_name(writer, block));
    if (!json_object_get(writer->sections, section))
        json_object_set_new(writer->sections, section, json_array());
    json_array_append_new(json_object_get(writer->sections, section), row);
    return row;
}

void writer_set_count(json_t *row, const char *name, uint64_t count)
{
    json_object_set_new(row, name, json_integer(count));
}

static bool is_hot(const struct writer *writer, const struct loop_record *loop)
{
    return loop->profile.instructions > writer->instructions / PROFILE_HOT_SHARE;
}

static void write_loop_section(const struct writer *writer, struct loop_record *loop,
                               const char *section)
{
    json_t *row = writer_add_row(writer, section, loop->header);
    for (size_t i = 0; i < G_N_ELEMENTS(profile_fields); i++) {
        const struct profile_field *field = &profile_fields[i];
        const uint64_t *counts = profile_field_of(&loop->profile, i);
        if (!g_str_equal(field->section, section))
            continue;
        json_t *value = field->count == 1 ? json_integer(*counts) : json_array();
        for (unsigned k = 0; field->count > 1 && k < field->count; k++)
            json_array_append_new(value, json_integer(counts[k]));
        json_object_set_new(row, field->name, value);
    }
}

static void write_loop(const struct writer *writer, struct loop_record *loop)
{
    write_loop_section(writer, loop, "trips");
    for (guint i = 0; i < loop->nestings->len; i++) {
        const struct nesting *nesting = &g_array_index(loop->nestings, struct nesting, i);
        json_t *row = writer_add_row(writer, "nesting", loop->header);
        json_object_set_new(row, "outer", writer_block_name(writer, nesting->outer->header));
        writer_set_count(row, "instructions", nesting->instructions);
    }
    if (!loop->analyzer || !is_hot(writer, loop))
        return;
    if (loop->profile.predicts)
        write_loop_section(writer, loop, "values");
    write_loop_section(writer, loop, "chunks");
}

static void write_block(const struct writer *writer, uint32_t block)
{
    const struct block_record *record = &writer->profiler->blocks[block];
    if (record->count)
        writer_set_count(writer_add_row(writer, "blocks", block), "count", record->count);
    for (guint i = 0; record->calls && i < record->calls->len; i++) {
        const struct call_record *call = &g_array_index(record->calls, struct call_record, i);
        if (!call->calls)
            continue;
        json_t *row = writer_add_row(writer, "calls", block);
        writer_set_count(row, "call", i);
        writer_set_count(row, "calls", call->calls);
        writer_set_count(row, "instructions", call->lengths.instructions);
    }
    if (record->loop)
        write_loop(writer, record->loop);
}

json_t *writer_place(const struct writer *writer, uint32_t pc)
{
    struct program *program = writer->profiler->chip->program;
    struct source_line source = program_source_line(program, pc);
    const struct function_symbol *function = program_function_at(program, pc);
    g_autofree char *place = source.file && source.line
                                 ? g_strdup_printf("%s:%u", source.file, source.line)
                                 : g_strdup(function ? function->name : "unknown code");
    g_autofree char *valid = g_utf8_make_valid(place, -1);
    return json_string(valid);
}

static int compare_dependences(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct dependence_key));
}

static void write_dependences(const struct writer *writer)
{
    const struct profiler *profiler = writer->profiler;
    g_autoptr(GList) all =
        g_list_sort(g_hash_table_get_keys(profiler->dependences), compare_dependences);
    for (const GList *link = all; link; link = link->next) {
        const struct dependence *dependence = link->data;
        const struct dependence_key *key = &dependence->key;
        if (!is_hot(writer, profiler->blocks[key->header].loop))
            continue;
        json_object_update_new(
            writer_add_row(writer, "dependences", key->header),
            json_pack("{sb so so so so sI sI}", "system_call", (int)key->is_system_call, "store",
                      writer_block_name(writer, key->store.block), "store_place",
                      writer_place(writer, key->store.pc), "load",
                      writer_block_name(writer, key->load.block), "load_place",
                      writer_place(writer, key->load.pc), "reads", (json_int_t)dependence->reads,
                      "near_reads", (json_int_t)dependence->near_reads));
    }
}

/* One row to a line, so that the file can be searched and compared. */
static char *lay_out(const struct writer *writer)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text,
                    "{\"profile\": %d, \"instructions\": %" G_GUINT64_FORMAT ", \"sections\": {",
                    PROFILE_FORMAT, writer->instructions);
    const char *name, *separator = "";
    json_t *rows;
    json_object_foreach(writer->sections, name, rows)
    {
        g_string_append_printf(text, "%s\n\"%s\": {\"version\": %d, \"rows\": [", separator, name,
                               PROFILE_SECTION_VERSION);
        for (size_t i = 0; i < json_array_size(rows); i++) {
            g_autofree char *row = json_dumps(json_array_get(rows, i), 0);
            g_string_append_printf(text, "%s\n  %s", i ? "," : "", row);
        }
        g_string_append(text, "]}");
        separator = ",";
    }
    return g_string_free(g_string_append(text, "}}\n"), false);
}

char *writer_text(struct profiler *profiler, uint64_t instructions)
{
    g_autofree struct block_key *keys = key_blocks(profiler);
    json_auto_t *sections = json_pack("{sO}", "functions", profiler->functions);
    struct writer writer = {profiler, keys, sections, instructions};
    for (uint32_t block = 0; block < profiler->block_count; block++)
        write_block(&writer, block);
    write_dependences(&writer);
    writer_add_scopes(&writer);
    if (profiler->tracer)
        tracer_write_sections(profiler->tracer, &writer);
    return lay_out(&writer);
}
