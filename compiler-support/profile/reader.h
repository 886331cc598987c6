/* Reads the rows of a profile. Each function sets the reader's error if it returns false. */
#pragma once

#include "compiler-support/profile/keys.h"
#include "compiler-support/profile/profile.h"

#include <jansson.h>

struct reader {
    struct profile *profile;
    const struct keys *keys;
    GHashTable *functions; /* from a hash to its key */
    const char *section;
    json_t *row;
    GError **error;
};

bool reader_count(const struct reader *reader, const json_t *value, const char *name,
                  uint64_t *count);
/* These read a field of the row. */
bool reader_get_count(const struct reader *reader, const char *name, uint64_t *count);
bool reader_get_text(const struct reader *reader, const char *name, const char **text);
bool reader_get_block(const struct reader *reader, const char *name, LLVMBasicBlockRef *block);

/* These add the row to the block that it names. */
bool reader_edge_row(const struct reader *reader, struct profiled_block *block);
bool reader_call_lengths_row(const struct reader *reader, struct profiled_block *block);
bool reader_scope_row(const struct reader *reader, struct profiled_block *block);
bool reader_flow_row(const struct reader *reader, struct profiled_block *block);
