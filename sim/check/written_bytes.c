#include "sim/check/written_bytes.h"

void written_bytes_init(struct written_bytes *set)
{
    *set = (struct written_bytes){
        .granules = g_array_new(false, false, sizeof(struct written_granule)),
        .index = g_hash_table_new(NULL, NULL),
    };
}

void written_bytes_destroy(struct written_bytes *set)
{
    g_array_unref(set->granules);
    g_hash_table_unref(set->index);
}

void written_bytes_clear(struct written_bytes *set)
{
    g_array_set_size(set->granules, 0);
    g_hash_table_remove_all(set->index);
}

static struct written_granule *granule_at(const struct written_bytes *set, unsigned place)
{
    return &g_array_index(set->granules, struct written_granule, place);
}

void written_bytes_add_mask(struct written_bytes *set, uint64_t address, uint64_t bytes)
{
    unsigned *place = &set->recent[(address >> GRANULE_SHIFT) % WRITTEN_RECENT];
    if (*place >= set->granules->len || granule_at(set, *place)->address != address) {
        void *key = GSIZE_TO_POINTER(address >> GRANULE_SHIFT);
        unsigned found = GPOINTER_TO_UINT(g_hash_table_lookup(set->index, key));
        if (!found) {
            found =
                g_array_append_vals(set->granules, &(struct written_granule){address, 0}, 1)->len;
            g_hash_table_insert(set->index, key, GUINT_TO_POINTER(found));
        }
        *place = found - 1;
    }
    granule_at(set, *place)->bytes |= bytes;
}

void written_bytes_add(struct written_bytes *set, uint64_t address, unsigned size)
{
    unsigned offset = address % GRANULE_BYTES;
    uint64_t bytes = (UINT64_C(1) << size) - 1;
    written_bytes_add_mask(set, address - offset, bytes << offset);
    if (offset + size > GRANULE_BYTES)
        written_bytes_add_mask(set, address - offset + GRANULE_BYTES,
                               bytes >> (GRANULE_BYTES - offset));
}
