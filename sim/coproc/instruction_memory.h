/* The coprocessor's instruction memory holds whole threads, and replaces the least recently used.
 */
#pragma once

#include "sim/code/code_cache.h"

struct chip;

/* A range of the program, bundled for the coprocessor. */
struct code_image {
    struct code_subset subset;
    uint64_t bytes; /* of its bundles */
    bool is_resident;
    struct code_cache cache;
};

struct instruction_memory {
    GQueue images; /* the last used first; the host keeps a few that are not resident */
    bool is_stale; /* the program's code has changed */
};

struct code_image *code_image_new(struct chip *chip, struct address_range range);
void code_image_free(struct code_image *image);

/* Where its bundles lie for the bus: above the data, and above the code of the cores. */
uint64_t code_image_address(const struct code_image *image);

void instruction_memory_clear(struct instruction_memory *memory);

/* The image lasts until the next call. */
struct code_image *instruction_memory_find(struct instruction_memory *memory, struct chip *chip,
                                           struct address_range range);

/* Makes room for the image last found, which fits `capacity` by itself. */
void instruction_memory_load(struct instruction_memory *memory, uint64_t capacity);
