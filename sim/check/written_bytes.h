/* A set of guest bytes, by granule. */
#pragma once

#include "mem/cache.h"

#include <glib.h>

struct written_granule {
    uint64_t address;
    uint64_t bytes; /* a bit for each */
};

enum { WRITTEN_RECENT = 256 };

struct written_bytes {
    GArray *granules;                /* of struct written_granule */
    GHashTable *index;               /* from an address to its place among them, plus one */
    unsigned recent[WRITTEN_RECENT]; /* places, which may be out of date */
};

void written_bytes_init(struct written_bytes *set);
void written_bytes_destroy(struct written_bytes *set);
void written_bytes_clear(struct written_bytes *set);

/* `address` is that of a granule. */
void written_bytes_add_mask(struct written_bytes *set, uint64_t address, uint64_t bytes);

/* Up to 8 bytes, anywhere. */
void written_bytes_add(struct written_bytes *set, uint64_t address, unsigned size);
