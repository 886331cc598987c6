/* What the writers of a profile's sections share. */
#pragma once

#include "sim/profile/records.h"

struct block_key {
    json_t *function; /* its hash */
    uint32_t index;
};

struct writer {
    struct profiler *profiler;
    struct block_key *keys; /* of each block */
    json_t *sections;       /* the rows of each */
    uint64_t instructions;
};

json_t *writer_block_name(const struct writer *writer, uint32_t block);
/* FILE:LINE, or for code without lines, such as the C library's, the function's name. */
json_t *writer_place(const struct writer *writer, uint32_t pc);
json_t *writer_add_row(const struct writer *writer, const char *section, uint32_t block);
void writer_set_count(json_t *row, const char *name, uint64_t count);

/* The sections that SpMT adds to those of Spice. */
void writer_add_scopes(const struct writer *writer);
