#include "compiler-support/profile/reader.h"

#include "compiler-support/error.h"

bool reader_count(const struct reader *reader, const json_t *value, const char *name,
                  uint64_t *count)
{
    *count = json_integer_value(value);
    return (json_is_integer(value) && json_integer_value(value) >= 0) ||
           COMPILER_FAIL(reader->error, "'%s' is missing or is not a count", name);
}

bool reader_get_count(const struct reader *reader, const char *name, uint64_t *count)
{
    return reader_count(reader, json_object_get(reader->row, name), name, count);
}

bool reader_get_text(const struct reader *reader, const char *name, const char **text)
{
    const char *value = json_string_value(json_object_get(reader->row, name));
    *text = g_string_chunk_insert_const(reader->profile->places, value ? value : "");
    return value || COMPILER_FAIL(reader->error, "'%s' is missing or is not text", name);
}

bool reader_get_block(const struct reader *reader, const char *name, LLVMBasicBlockRef *block)
{
    const char *hash = "";
    json_int_t index = -1;
    json_unpack(json_object_get(reader->row, name), "[sI]", &hash, &index);
    const struct function_key *key = g_hash_table_lookup(reader->functions, hash);
    if (!key || index < 0 || index >= key->block_count)
        return COMPILER_FAIL(reader->error, "'%s' names no block of the program", name);
    *block = reader->keys->blocks->pdata[key->first_block + index];
    return true;
}
