#include "compiler-support/profile/profile.h"

#include "compiler-support/error.h"
#include "compiler-support/profile/reader.h"

#include <errno.h>
#include <jansson.h>
#include <stdio.h>

#define TRAIN_AGAIN "profile the program again, with the same sources and options"

static bool read_block_count(const struct reader *reader, struct profiled_block *block)
{
    return reader_get_count(reader, "count", &block->count);
}

static bool read_call(const struct reader *reader, struct profiled_block *block)
{
    struct profiled_call call;
    if (!reader_get_count(reader, "call", &call.place) ||
        !reader_get_count(reader, "calls", &call.calls) ||
        !reader_get_count(reader, "instructions", &call.instructions))
        return false;
    g_array_append_val(block->calls, call);
    return true;
}

static bool read_loop_fields(const struct reader *reader, struct profiled_block *block)
{
    for (size_t i = 0; i < G_N_ELEMENTS(profile_fields); i++) {
        const struct profile_field *field = &profile_fields[i];
        const json_t *value = json_object_get(reader->row, field->name);
        for (unsigned k = 0; g_str_equal(field->section, reader->section) && k < field->count; k++)
            if (!reader_count(reader, field->count > 1 ? json_array_get(value, k) : value,
                              field->name, profile_field_of(&block->loop, i) + k))
                return false;
    }
    if (block->loop.instructions > reader->profile->instructions)
        return COMPILER_FAIL(reader->error, "the loop is longer than the run");
    return block->loop.predictable <= block->loop.compared ||
           COMPILER_FAIL(reader->error, "more invocations are predictable than were compared");
}

static bool read_nesting(const struct reader *reader, struct profiled_block *block)
{
    struct profiled_nesting nesting;
    if (!reader_get_block(reader, "outer", &nesting.outer) ||
        !reader_get_count(reader, "instructions", &nesting.instructions))
        return false;
    g_array_append_val(block->nestings, nesting);
    return true;
}

static bool read_dependence(const struct reader *reader, struct profiled_block *block)
{
    struct profiled_dependence dependence = {
        .is_system_call = json_is_true(json_object_get(reader->row, "system_call"))};
    if (!reader_get_block(reader, "store", &dependence.store) ||
        !reader_get_block(reader, "load", &dependence.load) ||
        !reader_get_text(reader, "store_place", &dependence.store_place) ||
        !reader_get_text(reader, "load_place", &dependence.load_place) ||
        !reader_get_count(reader, "reads", &dependence.reads) ||
        !reader_get_count(reader, "near_reads", &dependence.near_reads))
        return false;
    g_array_append_val(block->dependences, dependence);
    return true;
}

/* Sections of other names are for other readers. */
static const struct section {
    const char *name;
    bool (*read_row)(const struct reader *reader, struct profiled_block *block);
} sections[] = {
    {"blocks", read_block_count},
    {"calls", read_call},
    {"trips", read_loop_fields},
    {"nesting", read_nesting},
    {"values", read_loop_fields},
    {"chunks", read_loop_fields},
    {"dependences", read_dependence},
    {"edges", reader_edge_row},
    {"call_lengths", reader_call_lengths_row},
    {"scopes", reader_scope_row},
    {"flows", reader_flow_row},
};

bool profile_find_rows(json_t *all, const char *name, json_t **rows, GError **error)
{
    json_t *section = json_object_get(all, name);
    json_int_t version = 0;
    *rows = NULL;
    if (!section)
        return true;
    if (json_unpack(section, "{sI so}", "version", &version, "rows", rows) || !json_is_array(*rows))
        return COMPILER_FAIL(error, "damaged: section '%s' lacks its version or its rows", name);
    return version == PROFILE_SECTION_VERSION ||
           COMPILER_FAIL(error,
                         "section '%s' has version %" JSON_INTEGER_FORMAT
                         ", and this spmtcc reads %d; " TRAIN_AGAIN,
                         name, version, PROFILE_SECTION_VERSION);
}

static bool read_section(struct reader *reader, json_t *all, const struct section *section)
{
    json_t *rows = NULL;
    if (!profile_find_rows(all, section->name, &rows, reader->error))
        return false;
    reader->section = section->name;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        LLVMBasicBlockRef block = NULL;
        reader->row = json_array_get(rows, i);
        if (!reader_get_block(reader, "block", &block) ||
            !section->read_row(reader, profile_of(reader->profile, block))) {
            g_prefix_error(reader->error, "damaged: row %zu of section '%s': ", i + 1,
                           section->name);
            return false;
        }
    }
    return true;
}

static bool refuse_function(GError **error, const char *name, const char *problem)
{
    g_autofree char *printable = g_strescape(name, NULL);
    return COMPILER_FAIL(error, "it does not match the source: function %s %s; " TRAIN_AGAIN,
                         printable, problem);
}

static bool match_functions(const struct reader *reader, json_t *all)
{
    json_t *rows = NULL;
    if (!profile_find_rows(all, "functions", &rows, reader->error))
        return false;
    if (!rows)
        return COMPILER_FAIL(reader->error, "damaged: it has no section 'functions'");
    g_autoptr(GHashTable) hashes = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    const char *gone = NULL;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        char *hash, *name;
        if (json_unpack(json_array_get(rows, i), "{ss ss}", "hash", &hash, "name", &name))
            return COMPILER_FAIL(reader->error,
                                 "damaged: row %zu of section 'functions' lacks a hash or a name",
                                 i + 1);
        g_hash_table_add(hashes, hash);
        g_hash_table_add(names, name);
        if (!g_hash_table_contains(reader->functions, hash))
            gone = name;
    }
    for (guint i = 0; i < reader->keys->functions->len; i++) {
        const struct function_key *key =
            &g_array_index(reader->keys->functions, struct function_key, i);
        if (!g_hash_table_contains(hashes, key->hash))
            return refuse_function(reader->error, key->name,
                                   g_hash_table_contains(names, key->name)
                                       ? "has changed, or one that is inlined in it has"
                                       : "is not in the profile");
    }
    return !gone || refuse_function(reader->error, gone, "is not in the program");
}

static bool read_document(struct reader *reader, json_t *document)
{
    json_int_t format = 0;
    if (json_unpack(document, "{sI}", "profile", &format))
        return COMPILER_FAIL(reader->error, "it is not a profile; spmtsim writes one when it runs "
                                            "a program built with --profile-generate");
    if (format != PROFILE_FORMAT)
        return COMPILER_FAIL(reader->error,
                             "it has format %" JSON_INTEGER_FORMAT
                             ", and this spmtcc reads %d; " TRAIN_AGAIN,
                             format, PROFILE_FORMAT);
    reader->row = document;
    if (!reader_get_count(reader, "instructions", &reader->profile->instructions)) {
        g_prefix_error(reader->error, "damaged: ");
        return false;
    }
    json_t *all = json_object_get(document, "sections");
    reader->profile->sections = json_incref(all);
    bool read = match_functions(reader, all);
    for (size_t i = 0; read && i < G_N_ELEMENTS(sections); i++)
        read = read_section(reader, all, &sections[i]);
    return read;
}

static json_t *load(const char *path, GError **error)
{
    FILE *file = fopen(path, "re");
    json_error_t problem;
    json_t *document = file ? json_loadf(file, JSON_REJECT_DUPLICATES, &problem) : NULL;
    if (!file || ferror(file))
        g_set_error_literal(error, COMPILER_ERROR, 0, g_strerror(errno));
    else if (!document && json_error_code(&problem) == json_error_premature_end_of_input)
        g_set_error(error, COMPILER_ERROR, 0, "damaged: it is cut short at line %d", problem.line);
    else if (!document)
        g_set_error(error, COMPILER_ERROR, 0,
                    "damaged, or not a profile: line %d is not valid JSON", problem.line);
    if (file)
        fclose(file);
    return document;
}

static void free_block(void *pointer)
{
    struct profiled_block *block = pointer;
    g_array_unref(block->calls);
    g_array_unref(block->nestings);
    g_array_unref(block->dependences);
    g_array_unref(block->edges);
    g_array_unref(block->call_lengths);
    g_array_unref(block->flows);
    g_free(block->scope);
    g_free(block);
}

static struct profile *profile_new(const struct keys *keys)
{
    struct profile *profile = g_new0(struct profile, 1);
    profile->blocks = g_hash_table_new_full(NULL, NULL, NULL, free_block);
    profile->places = g_string_chunk_new(256);
    for (guint i = 0; i < keys->blocks->len; i++) {
        struct profiled_block *block = g_new0(struct profiled_block, 1);
        block->calls = g_array_new(false, false, sizeof(struct profiled_call));
        block->nestings = g_array_new(false, false, sizeof(struct profiled_nesting));
        block->dependences = g_array_new(false, false, sizeof(struct profiled_dependence));
        block->edges = g_array_new(false, false, sizeof(struct profiled_edge));
        block->call_lengths = g_array_new(false, false, sizeof(struct profiled_lengths));
        block->flows = g_array_new(false, false, sizeof(struct profiled_flow));
        g_hash_table_insert(profile->blocks, keys->blocks->pdata[i], block);
    }
    return profile;
}

struct profile *profile_read(const char *path, LLVMModuleRef module, GError **error)
{
    g_autoptr(Keys) keys = keys_new(module);
    struct profile *profile = profile_new(keys);
    profile->path = g_string_chunk_insert(profile->places, path);
    g_autoptr(GHashTable) functions = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < keys->functions->len; i++) {
        struct function_key *key = &g_array_index(keys->functions, struct function_key, i);
        g_hash_table_insert(functions, key->hash, key);
    }
    struct reader reader = {profile, keys, functions, .error = error};
    json_auto_t *document = load(path, error);
    if (document && read_document(&reader, document))
        return profile;
    profile_free(profile);
    g_prefix_error(error, "profile %s: ", path);
    return NULL;
}

void profile_free(struct profile *profile)
{
    g_hash_table_unref(profile->blocks);
    g_string_chunk_free(profile->places);
    json_decref(profile->sections);
    g_free(profile);
}

const char *profile_predictability(const struct loop_profile *loop)
{
    static const char *const bins[] = {"low", "average", "good", "high"};
    if (loop->predictable == 0)
        return "none";
    size_t bin = 0;
    while (bin + 1 < G_N_ELEMENTS(bins) &&
           (double)loop->predictable / loop->compared > (bin + 1.0) / G_N_ELEMENTS(bins))
        bin++;
    return bins[bin];
}
